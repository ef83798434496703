// The real agent programs, set up by `init` alone, against a scripted model.

import assert from "node:assert/strict";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { AGENTS } from "./agents.js";
import { Machine } from "./machine.js";

const TRACE = ".debrief/replay/demo/demo.jsonl";
const CODE = "import os\n\ndef greet():\n    return 'hello'\n";
const DONE = { say: "Done." };

function step(id, startLine, endLine) {
  const range = { startLine, startCol: 0, endLine, endCol: 0 };
  return JSON.stringify({ id, type: "highlightRange", title: id, narration: "Look.", filePath: "app.py", range });
}

function assertExact(machine, trace, id, lines) {
  const { content, range, confidence } = machine.ctl("resolve", trace, id);
  const highlighted = content.split("\n").slice(range.startLine - 1, range.endLine);
  assert.deepEqual({ highlighted, confidence }, { highlighted: lines, confidence: "exact" });
}

/** Checks the replay of a session's only turn against the script and the last request it made. */
function assertReplays(machine, trace, script, request) {
  machine.ctl("config", "set", "replay.enabled", "true");
  const latest = machine.ctl("replay", "open");
  const { id, bubbles, warnings } = machine.ctl("replay", "open", "--trace", trace);
  const found = {
    id,
    warnings: warnings.filter(({ code }) => code !== "reconstructed"),
    // Copilot puts the time before a prompt.
    prompts: textsOf(bubbles, "user").map((text) => text.split("\n").at(-1)),
    results: textsOf(bubbles, "tool").length,
    answer: bubbles.at(-1).text,
    unsent: unsent(bubbles, request),
  };
  const results = script.filter((move) => move.tool).length;
  assert.deepEqual(found, { id: latest.id, warnings: [], prompts: ["Do the work."], results, answer: DONE.say, unsent: [] });
}

/** The lines before a replay's answer that are not in the request that the model got. */
function unsent(bubbles, request) {
  const strings = (value) => (value && typeof value === "object" ? Object.values(value).flatMap(strings) : [value]);
  const sent = strings(JSON.parse(request)).join("\n");
  // Codex leaves out some lines of the system prompt that it records, and its tools are shown as JSON.
  const chat = bubbles.slice(0, -1).filter(({ kind }) => kind !== "system" && kind !== "metadata");
  const lines = chat.flatMap(({ text }) => text.split("\n"));
  return lines.filter((line) => !sent.includes(line));
}

const textsOf = (bubbles, kind) => bubbles.filter((bubble) => bubble.kind === kind).map(({ text }) => text);
const occurrences = (text, part) => text.split(part).length - 1;

for (const [name, agent] of Object.entries(AGENTS)) {
  test(`${name}: with project settings, steps are exact and a bad range reaches the model`, async (t) => {
    const machine = new Machine(t);
    const [app, trace] = [machine.path("app.py"), machine.path(TRACE)];
    const script = [
      agent.create(app, CODE),
      agent.shell("mkdir -p .debrief/replay/demo"),
      agent.create(trace, `${step("e1", 3, 4)}\n${step("e2", 40, 41)}\n`),
      agent.replace(app, "    return 'hello'", "    return 'goodbye'"),
      agent.replace(trace, step("e2", 40, 41), step("e2", 4, 4)),
      agent.replace(app, "import os", "import os\nimport sys"),
      DONE,
    ];
    // Copilot also runs the hooks in Claude Code's settings.
    const heard = await machine.converse(agent, ["--agent", `${name},claude`], script);
    assert.match(heard[0], /debrief\/SKILL\.md|Record a walkthrough/);
    assert.match(heard[3], /e1 app\.py:3 \| def greet\(\):/);
    assert.match(heard[3], /- e2: [^\\]*4 lines/);
    assert.equal(occurrences(heard.at(-1), "- e2: "), 1);
    assert.match(machine.read("app.py"), /import sys/);
    assertExact(machine, "demo", "e1", ["def greet():", "    return 'hello'"]);
    assertExact(machine, "demo", "e2", ["    return 'goodbye'"]);
    const { info, session } = machine.ctl("show", "demo");
    assert.deepEqual([info.suspect, session.agent, session.witnessed], [0, name, true]);
    assertReplays(machine, "demo", script, heard.at(-1));
  });

  test(`${name}: a command that writes a trace and then fails gets its feedback`, async (t) => {
    const machine = new Machine(t);
    machine.write("app.py", CODE);
    const write = `mkdir -p .debrief/replay/demo && echo '${step("e1", 40, 41)}' | tee ${TRACE} && exit 3`;
    const heard = await machine.converse(agent, ["--agent", name], [agent.shell(write), DONE]);
    assert.match(heard[1], /- e1: [^\\]*4 lines/);
  });

  test(`${name}: with user settings, it records over MCP, acts on a comment and is sent back`, async (t) => {
    const machine = new Machine(t);
    const app = machine.path("app.py");
    const review = () => machine.ctl("comment", "live", "e1", "Be less cheerful");
    const heard = await machine.converse(
      agent,
      ["--user", "--agent", name],
      [
        agent.create(app, CODE),
        agent.mcp("record_start", { name: "live" }),
        agent.mcp("record_step", { trace: "live", title: "Greeting", path: "app.py", quote: "return 'hello'" }),
        () => review() && agent.mcp("comments", {}),
        agent.replace(app, "    return 'hello'", "    return 'goodbye'"),
        agent.mcp("comment_reply", { trace: "live", comment: "c1", done: true }),
        // No hook can tell that this command writes a trace, so it falls to the end of the turn.
        agent.shell(`echo '${step("e1", 70, 71)}' | tee .debrief/replay/hidden.json""l`),
        DONE,
        DONE,
      ],
    );
    assert.match(heard[4], /Be less cheerful/);
    assert.doesNotMatch(heard[7], /- e1: /);
    assert.match(heard[8], /hidden\.jsonl.*- e1: [^\\]*4 lines/);
    assertExact(machine, "live", "e1", ["    return 'hello'"]);
    assert.deepEqual(machine.ctl("comments").comments, []);
    const witnessed = (trace) => machine.ctl("show", trace).session.witnessed;
    assert.deepEqual([witnessed("live"), witnessed("hidden")], [true, false]);
  });

  test(`${name}: a teammate without Debrief is not held up`, async (t) => {
    const machine = new Machine(t);
    const uninstall = () => rmSync(join(machine.env.HOME, ".local/state/debrief"), { recursive: true });
    const script = [agent.create(machine.path("app.py"), CODE), DONE];
    const heard = await machine.converse(agent, ["--agent", name], script, uninstall);
    assert.equal(machine.read("app.py"), CODE);
    assert.doesNotMatch(heard[1], /debriefctl hook/);
  });
}

test("gemini: a session that was resumed and compacted replays as it was sent", async (t) => {
  const machine = new Machine(t);
  const { gemini } = AGENTS;
  const start = (url) => {
    const { args, env, files } = gemini.start(url);
    const settings = { ...JSON.parse(files[".gemini/settings.json"]), model: { compressionThreshold: 0.0001 } };
    return { args: ["--resume", "latest", ...args], env, files: { ".gemini/settings.json": JSON.stringify(settings) } };
  };
  const init = ["--agent", "gemini"];
  await machine.converse(gemini, init, [gemini.shell("seq 2000"), DONE]);
  const heard = await machine.converse({ ...gemini, start, prompt: "Go on." }, init, [DONE]);
  machine.ctl("config", "set", "replay.enabled", "true");
  assert.deepEqual(machine.ctl("replay", "turns").turns.map(({ prompt }) => prompt), ["Do the work.", "Go on."]);
  const { bubbles, warnings } = machine.ctl("replay", "open");
  assert.deepEqual(warnings.map(({ code }) => code), ["reconstructed", "trimmed"]);
  assert.deepEqual(unsent(bubbles, heard[0]), []);
});

const { claude } = AGENTS;
const ENTER = { tool: "EnterWorktree", input: { name: "feature" } };
const DELEGATE = {
  tool: "Agent",
  input: { description: "Work", prompt: "Do it.", subagent_type: "general-purpose", isolation: "worktree", run_in_background: false },
};
const EDIT = claude.shell("sed -i s/hello/goodbye/ app.py");
const START = claude.mcp("record_start", { name: "live" });
const recordStep = (more) => claude.mcp("record_step", { trace: "live", title: "Greeting", path: "app.py", startLine: 4, ...more });

/** A project with one commit, from which Claude Code can make worktrees. */
function committedProject(t) {
  const machine = new Machine(t);
  machine.write("app.py", CODE);
  machine.commit();
  return machine;
}

function worktreeOf(machine) {
  const folder = machine.path(".claude/worktrees");
  return join(folder, readdirSync(folder)[0]);
}

/** Leaves the hooks that the first release installed. */
function removeBeforeToolHook(machine) {
  const settings = JSON.parse(machine.read(".claude/settings.json"));
  delete settings.hooks.PreToolUse;
  writeFileSync(machine.path(".claude/settings.json"), JSON.stringify(settings));
}

function assertRecordedInWorktree(machine) {
  const worktree = { ctl: (...args) => machine.ctl("-C", worktreeOf(machine), ...args) };
  assertExact(worktree, "live", "e1", ["    return 'goodbye'"]);
  const { session, steps } = worktree.ctl("show", "live");
  assert.deepEqual([session.agent, session.witnessed, steps.map(({ path }) => path)], ["claude", true, ["app.py"]]);
  assert.deepEqual(machine.ctl("list").traces, []);
  machine.ctl("config", "set", "replay.enabled", "true");
  assert.deepEqual(textsOf(worktree.ctl("replay", "open", "--trace", "live").bubbles, "user"), ["Do the work."]);
}

test("claude: a recording goes along into a worktree, and is ended after leaving it", async (t) => {
  const machine = committedProject(t);
  const script = [
    START,
    ENTER,
    EDIT,
    claude.shell("mkdir docs && echo other > docs/app.py && cd docs"),
    recordStep({ path: machine.path("app.py") }),
    recordStep(),
    claude.mcp("resolve", { trace: "live", step: "e1" }),
    { tool: "ExitWorktree", input: { action: "keep" } },
    claude.mcp("record_end", { trace: "live", summary: "A farewell." }),
    DONE,
  ];
  const heard = await machine.converse(claude, ["--agent", "claude"], script);
  assert.match(heard[5], /is in another checkout/);
  assert.equal(occurrences(heard[7], "return 'goodbye'"), 2);
  assertRecordedInWorktree(machine);
  assert.equal(machine.ctl("-C", worktreeOf(machine), "show", "live").summary, "A farewell.\n");
});

test("claude: a subagent records in its own worktree", async (t) => {
  const machine = committedProject(t);
  await machine.converse(claude, ["--user", "--agent", "claude"], [DELEGATE, EDIT, START, recordStep(), DONE, DONE]);
  assertRecordedInWorktree(machine);
});

test("claude: with older hooks, a session is still followed into a worktree", async (t) => {
  const machine = committedProject(t);
  const script = [ENTER, EDIT, START, recordStep(), DONE];
  await machine.converse(claude, ["--agent", "claude"], script, () => removeBeforeToolHook(machine));
  assertRecordedInWorktree(machine);
});

test("claude: with older hooks, a subagent is asked which worktree it is in", async (t) => {
  const machine = committedProject(t);
  const script = [START, DELEGATE, EDIT, recordStep(), () => recordStep({ workspace: worktreeOf(machine) }), DONE, DONE];
  const heard = await machine.converse(claude, ["--agent", "claude"], script, () => removeBeforeToolHook(machine));
  assert.match(heard[4], /cannot tell which checkout you work in.*worktrees\/agent-/);
  assertRecordedInWorktree(machine);
});

test("claude: the hook that marks a call does not permit it", async (t) => {
  const machine = new Machine(t);
  const start = (url) => ({ ...claude.start(url), args: ["--permission-mode", "acceptEdits", "--print"] });
  const heard = await machine.converse({ ...claude, start }, ["--agent", "claude"], [START, DONE]);
  assert.match(heard[1], /requested permissions to use mcp__debrief__record_start/);
  assert.deepEqual(machine.ctl("list").traces, []);
});
