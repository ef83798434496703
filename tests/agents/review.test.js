// Turns and rounds of review, with the real agent programs against a scripted model.

import assert from "node:assert/strict";
import { test } from "node:test";

import { AGENTS } from "./agents.js";
import { Machine } from "./machine.js";

const FILES = {
  "app.py": "def greet():\n    return 'hello'\n",
  "limits.py": "RETRIES = 3\nVERIFY = True\n",
  "notes.txt": "To do\n",
  "old.txt": "Unused\n",
};
const DONE = { say: "Done." };
const HOOK_FILES = {
  claude: ".claude/settings.json",
  codex: ".codex/hooks.json",
  gemini: ".gemini/settings.json",
  copilot: ".github/hooks/debrief.json",
  opencode: ".opencode/plugins/debrief.js",
};

/** A repository whose one commit has `FILES` and the settings for an agent. */
function project(t, name) {
  const machine = new Machine(t);
  for (const [file, text] of Object.entries(FILES)) machine.write(file, text);
  machine.ctl("init", "--agent", name);
  machine.commit();
  return machine;
}

/** Each changed line that a review shows, after its file and the steps that explain it. */
function changedLines({ files }) {
  return files.flatMap(({ path, hunks }) =>
    hunks.flatMap(({ steps, lines }) => lines.filter((line) => line[0] !== " ").map((line) => `${path} [${steps}] ${line}`)),
  );
}

const occurrences = (text, part) => text.split(part).length - 1;

for (const [name, agent] of Object.entries(AGENTS)) {
  const init = ["--agent", name];
  const edit = (path, before, after) => [agent.read?.(path), agent.replace(path, before, after)].filter(Boolean);

  test(`${name}: a turn's patch is its tool's edit and its shell's, and nothing else`, async (t) => {
    const machine = project(t, name);
    machine.write("notes.txt", "The user's own edit\n");
    const script = [
      ...edit(machine.path("app.py"), "    return 'hello'", "    return 'goodbye'"),
      agent.shell("sed -i s/3/4/ limits.py && unlink old.txt && echo new > new.txt && chmod +x new.txt"),
      DONE,
    ];
    await machine.converse(agent, init, script);
    machine.write("notes.txt", "The user's later edit\n");

    const [turn, ...others] = machine.ctl("turns").turns.filter(({ agent }) => agent);
    assert.deepEqual(
      { agent: turn.agent, prompt: turn.prompt, warnings: turn.warnings, others },
      { agent: name, prompt: "Do the work.", warnings: [], others: [] },
    );
    const patch = machine.print("review", "--turn", "last", "--all");
    machine.run("git", ["add", "--all"]);
    const expected = machine.run("git", ["diff", "--cached", "--no-renames", "--", ":!notes.txt"]);
    // Git adds object ids, and leaves out a count of one.
    const plain = (text) => text.replaceAll(/^index .*\n|(?<=^@@ .*),1(?= )/gm, "");
    assert.equal(plain(patch), plain(expected));
    assert.deepEqual(turn.files.map(({ path }) => path), ["app.py", "limits.py", "new.txt", "old.txt"]);
    machine.run("git", ["apply", "--reverse"], patch);
    machine.run("git", ["add", "--all"]);
    assert.equal(machine.run("git", ["diff", "--cached", "--name-only"]), "notes.txt\n");
  });

  test(`${name}: in the second round, the reviewer sees only the fix and a change that was slipped in`, async (t) => {
    const machine = project(t, name);
    const app = machine.path("app.py");
    const step = (more) => agent.mcp("record_step", { trace: "farewell", path: "app.py", ...more });
    await machine.converse(agent, init, [
      ...edit(app, "    return 'hello'", "    name = 'world'\n    return 'goodbye ' + name"),
      agent.shell("sed -i s/3/4/ limits.py"),
      agent.mcp("record_start", { name: "farewell", title: "Say goodbye" }),
      step({ title: "Farewell", quote: "name = 'world'\n    return 'goodbye ' + name" }),
      agent.mcp("record_end", { trace: "farewell" }),
      DONE,
    ]);
    assert.deepEqual(changedLines(machine.ctl("review")), [
      "app.py [e1] -    return 'hello'",
      "app.py [e1] +    name = 'world'",
      "app.py [e1] +    return 'goodbye ' + name",
      "limits.py [] -RETRIES = 3",
      "limits.py [] +RETRIES = 4",
    ]);
    machine.ctl("review", "mark");
    const { thread } = machine.ctl("review", "comment", "app.py:2", "Greet everyone instead");
    machine.ctl("review", "send");

    let second;
    const approve = () => {
      second = machine.ctl("review");
      machine.ctl("review", "send", "--approve");
      return agent.mcp("review_wait", {});
    };
    const heard = await machine.converse({ ...agent, prompt: "Go on." }, init, [
      ...edit(app, "    name = 'world'", "    name = 'everyone'"),
      agent.shell("sed -i s/True/False/ limits.py"),
      step({ replace: "e1", quote: "name = 'everyone'\n    return 'goodbye ' + name" }),
      agent.mcp("comment_reply", { comment: thread, text: "It is everyone now", done: true }),
      approve,
      DONE,
    ]);
    assert.match(heard[0], /t1, on app\.py:2\\n {2}2 \| {5}name = 'world'\\nUser: Greet everyone instead/);
    assert.equal(occurrences(heard.at(-1), "User: Greet everyone instead"), 1);
    assert.match(heard.at(-1), /verdict\\*":\\*"approved/);
    assert.deepEqual(changedLines(second), [
      "app.py [e1] -    name = 'world'",
      "app.py [e1] +    name = 'everyone'",
      "limits.py [] -VERIFY = True",
      "limits.py [] +VERIFY = False",
    ]);
    const [{ code, now, replies, done }] = machine.ctl("comments", "--all").comments;
    assert.deepEqual([code.lines, now.lines, replies, done], [["    name = 'world'"], ["    name = 'everyone'"], ["It is everyone now"], true]);
  });

  test(`${name}: comments arrive with a prompt or at a stop, and its shell is known for an agent's`, async (t) => {
    const machine = project(t, name);
    const send = (text) => machine.ctl("review", "comment", "limits.py:1", text) && machine.ctl("review", "send");
    send("Sent before the prompt");
    // The session is taken to have begun earlier.
    const skipStart = () => machine.write(HOOK_FILES[name], machine.read(HOOK_FILES[name]).replace("session-start", "before-tool"));
    const variables = agent.shell("env | grep -cE '^(CLAUDECODE|CODEX_THREAD_ID|COPILOT_CLI|GEMINI_CLI|OPENCODE)=' | sed s/^/variables:/");
    const heard = await machine.converse(agent, init, [() => send("Sent during the turn") && variables, DONE, DONE], skipStart);
    const arrival = (text) => heard.findIndex((request) => request.includes(text));
    // Copilot drops what its prompt hook answers.
    assert.deepEqual([arrival("Sent before the prompt"), arrival("Sent during the turn")], [name === "copilot" ? 2 : 0, 2]);
    assert.deepEqual(machine.ctl("comments").comments.map(({ state }) => state), ["delivered", "delivered"]);
    assert.match(heard[1], /variables:1/);
  });
}
