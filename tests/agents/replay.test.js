// Replays of the real programs' sessions, message for message against what the model was sent.

import assert from "node:assert/strict";
import { test } from "node:test";

import { AGENTS } from "./agents.js";
import { Machine } from "./machine.js";

const DONE = { say: "Done." };
const { codex, copilot, opencode } = AGENTS;

/** The same agent, with another prompt in its last session. */
function resumed(agent, prompt) {
  const start = (...where) => {
    const { args, ...rest } = agent.start(...where);
    return { ...rest, args: agent === copilot ? ["--continue", ...args] : [...args, "--continue"] };
  };
  return { ...agent, start, prompt };
}

/** Each block of an Anthropic request, after its role, without what only concerns caching. */
function blocks({ messages }) {
  return messages.flatMap(({ role, content }) =>
    (typeof content === "string" ? [{ text: content }] : content).map(({ text, name, input, content }) => [role, text ?? content ?? { name, input }]),
  );
}

function replay(machine, ...words) {
  machine.ctl("config", "set", "replay.enabled", "true");
  const { id, bubbles, warnings } = machine.ctl("replay", "open", ...words);
  const { payload } = machine.ctl("replay", "payload", id);
  return { payload, bubbles, codes: warnings.map(({ code }) => code) };
}

const prompts = (machine, ...file) => machine.ctl("replay", "turns", ...file).turns.map(({ prompt }) => prompt);

/** A project in which a comment waits, and a move that sends another. */
function reviewed(t, name) {
  const machine = new Machine(t);
  machine.write("app.py", "print()\n");
  machine.ctl("init", "--agent", name);
  machine.commit();
  const send = (text) => machine.ctl("review", "comment", "app.py:1", text) && machine.ctl("review", "send");
  send("Sent before");
  return { machine, doneAfterComment: () => send("Sent meanwhile") && DONE };
}

test("copilot: a session with hooks and a skill replays as it was sent, also once resumed and compacted", async (t) => {
  const { machine, doneAfterComment } = reviewed(t, "copilot");
  const skill = { tool: "skill", input: { skill: "debrief" } };
  const first = await machine.converse(copilot, null, [skill, copilot.shell("seq 3 | tee new.txt"), doneAfterComment, DONE]);
  const second = await machine.converse(resumed(copilot, "Go on."), null, [skill, copilot.shell("false"), DONE]);
  for (const [words, heard] of [[["--turn", "1"], first], [[], second]]) {
    const { payload, codes } = replay(machine, ...words);
    const sent = JSON.parse(heard.at(-1));
    assert.deepEqual([blocks(payload), codes], [blocks(sent), ["reconstructed"]]);
    for (const { text } of sent.system) assert.ok(payload.system.includes(text.trim()));
  }

  await machine.converse(resumed(copilot, "/compact"), null, [{ say: "It was counted." }]);
  const [third] = await machine.converse(resumed(copilot, "And now?"), null, [DONE]);
  const { payload, codes } = replay(machine);
  const summarised = blocks(JSON.parse(third)).map(([role, text]) => [role, /<summary>\n(.*)\n/.exec(text)?.[1] ?? text]);
  assert.deepEqual([blocks(payload), codes], [summarised, ["reconstructed", "trimmed"]]);
  assert.deepEqual(prompts(machine), ["Do the work.", "Go on.", "And now?"]);
});

test("opencode: a session with hooks and a subagent replays as it was sent, also once compacted or exported", async (t) => {
  const { machine, doneAfterComment } = reviewed(t, "opencode");
  const task = { tool: "task", input: { description: "Help", prompt: "Write it.", subagent_type: "general" } };
  const failing = opencode.replace(machine.path("absent.py"), "a", "b");
  const script = [task, opencode.shell("seq 3 | tee new.txt"), { say: "Written." }, failing, doneAfterComment, DONE];
  const first = await machine.converse(opencode, null, script);
  assert.deepEqual(blocks(replay(machine).payload), blocks(JSON.parse(first.at(-1))));
  const turns = machine.ctl("turns").turns.filter(({ agent }) => agent);
  assert.deepEqual(turns.map(({ prompt, files }) => [prompt, files.map(({ path }) => path)]), [["Do the work.", ["new.txt"]]]);
  assert.doesNotMatch(first.at(-1), /from earlier with no answer/);

  const overflowing = { ...opencode.shell("seq 4"), tokens: 2_000_000 };
  const second = await machine.converse(resumed(opencode, "Go on."), null, [overflowing, opencode.shell("seq 5"), DONE]);
  const sent = blocks(JSON.parse(second.at(-1)));
  const { payload, codes } = replay(machine);
  assert.deepEqual([blocks(payload), codes], [sent, ["reconstructed", "trimmed"]]);

  const { sessionId } = machine.ctl("replay", "turns");
  const exported = await machine.install(opencode, "http://127.0.0.1:9")(["export", sessionId]);
  machine.write("../export.json", exported.slice(0, exported.lastIndexOf("}") + 1));
  assert.deepEqual(blocks(replay(machine, "../export.json").payload), sent);
  assert.deepEqual(prompts(machine, "../export.json"), prompts(machine, "../home/.local/share/opencode/opencode.db"));
});

for (const [model, options] of [["its default model", []], ["an older model", ["--model", "gpt-5.5"]]]) {
  test(`codex: on ${model}, a replay has each item that was sent, once`, async (t) => {
    const machine = new Machine(t);
    const start = (...where) => {
      const { args, ...rest } = codex.start(...where);
      return { ...rest, args: [...args, ...options] };
    };
    const [heard] = await machine.converse({ ...codex, start }, ["--agent", "codex"], [DONE]);
    // A rollout does not say in which of its two places a system prompt was sent.
    const outline = ({ instructions, input }) => [instructions, ...input.map(({ type, content }) => content?.[0].text ?? type)].flatMap((text) => text?.slice(0, 40) ?? []);
    const { payload, bubbles, codes } = replay(machine);
    assert.deepEqual([outline(payload), codes], [outline(JSON.parse(heard)), ["reconstructed"]]);
    assert.ok(bubbles.every(({ kind }) => kind !== "other"));
  });
}
