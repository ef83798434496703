// What `init` does to the settings that the real agent programs already have, and where its hooks run.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";

import { AGENTS } from "./agents.js";
import { Machine } from "./machine.js";
import { serve } from "./model.js";

const DONE = { say: "Done." };
const EVERY_AGENT = "claude,codex,gemini,cursor,copilot,opencode";
const EVERY_SCOPE = [
  ["--agent", EVERY_AGENT],
  ["--agent", "claude,copilot", "--local"],
  ["--agent", EVERY_AGENT, "--user"],
];

// Each of the user's servers and hooks has a name that starts with `mine_`.
const servers = (name) => ({ [`mine_${name}`]: { command: "true", args: [] } });
const note = (name) => `echo mine_${name} >> "$HOME/ran"`;
const grouped = (name) => ({ SessionStart: [{ hooks: [{ type: "command", command: note(name) }] }] });
const flat = (name) => ({ sessionStart: [{ type: "command", bash: note(name) }] });
const tomlServer = (name) => `\n[mcp_servers.mine_${name}]\ncommand = "true"\n`;
const tomlHook = (name) => `\n[[hooks.SessionStart]]\n[[hooks.SessionStart.hooks]]\ntype = "command"\ncommand = '${note(name)}'\n`;
const plugin = (name) => `export const Mine = async ({ $ }) => (await $\`sh -c \${'${note(name)}'}\`, {});\n`;
const opencodeServer = (name) => ({ mcp: { [`mine_${name}`]: { type: "local", command: ["true"] } } });

/** Every place and shape that each agent reads. `~/` is the home folder. */
const LAYOUTS = [
  ["claude", "all its files", (project) => ({
    ".mcp.json": { mcpServers: servers("project_server") },
    "~/.claude.json": { mcpServers: servers("user_server"), projects: { [project]: { mcpServers: servers("local_server") } } },
    ".claude/settings.json": { hooks: grouped("project_hook") },
    ".claude/settings.local.json": { enableAllProjectMcpServers: true, hooks: grouped("local_hook") },
    "~/.claude/settings.json": { hooks: grouped("user_hook") },
  })],
  ["codex", "hooks in JSON", () => ({
    ".codex/config.toml": tomlServer("project_server"),
    "~/.codex/config.toml": tomlServer("user_server"),
    ".codex/hooks.json": { hooks: grouped("project_hook") },
    "~/.codex/hooks.json": { hooks: grouped("user_hook") },
  })],
  ["codex", "hooks in TOML, and servers only at home", () => ({
    ".codex/config.toml": tomlHook("project_hook"),
    "~/.codex/config.toml": tomlServer("user_server") + tomlHook("user_hook"),
  })],
  ["gemini", "both its files", () => ({
    ".gemini/settings.json": { mcpServers: servers("project_server"), hooks: grouped("project_hook") },
    "~/.gemini/settings.json": { mcpServers: servers("user_server"), hooks: grouped("user_hook") },
  })],
  ["gemini", "settings only at home", () => ({
    "~/.gemini/settings.json": { mcpServers: servers("user_server"), hooks: grouped("user_hook") },
  })],
  ["copilot", "all its files", () => ({
    ".mcp.json": { mcpServers: servers("project_server") },
    "~/.copilot/mcp-config.json": { mcpServers: servers("user_server") },
    ".github/hooks/mine.json": { version: 1, hooks: flat("project_hook") },
    ".github/copilot/settings.json": { hooks: flat("project_inline_hook") },
    "~/.copilot/hooks/mine.json": { version: 1, hooks: flat("user_hook") },
    "~/.copilot/settings.json": { hooks: flat("user_inline_hook") },
  })],
  ["copilot", "a bare .mcp.json", () => ({ ".mcp.json": servers("project_server") })],
  ["copilot", ".github/mcp.json", () => ({ ".github/mcp.json": { mcpServers: servers("project_server") } })],
  ["copilot", "a bare .github/mcp.json", () => ({ ".github/mcp.json": servers("project_server") })],
  ["opencode", "all its files", () => ({
    "opencode.json": opencodeServer("project_server"),
    ".opencode/opencode.jsonc": opencodeServer("folder_server"),
    "~/.config/opencode/opencode.json": opencodeServer("user_server"),
    ".opencode/plugin/mine.js": plugin("project_hook"),
    "~/.config/opencode/plugins/mine.js": plugin("user_hook"),
  })],
];

const names = (text) => [...new Set(text.match(/mine_\w+/g))].sort();

for (const [name, layout, files] of LAYOUTS) {
  test(`${name}: with ${layout}, it keeps its servers and hooks, and gets its bytes back`, async (t) => {
    const machine = new Machine(t);
    const model = await serve([]);
    t.after(model.close);
    const run = machine.install(AGENTS[name], model.url);
    const paths = Object.entries(files(machine.project)).map(([file, content]) => {
      const path = resolve(machine.project, file.replace("~", machine.env.HOME));
      const present = existsSync(path) ? machine.read(path) : "";
      const merged = () => JSON.stringify({ ...JSON.parse(present || "{}"), ...content });
      machine.write(path, typeof content === "string" ? present + content : merged());
      return path;
    });
    const ran = join(machine.env.HOME, "ran");
    const observe = async () => {
      machine.write(ran, "");
      await run();
      const listed = await run(["mcp", "list"]);
      return { mine: names(listed + machine.read(ran)), hasDebrief: /\bdebrief\b(?!-)/.test(listed) };
    };
    const mine = names(JSON.stringify(files("")));
    assert.deepEqual(await observe(), { mine, hasDebrief: false });

    const bytes = () => [paths.map((path) => readFileSync(path, "latin1")), machine.run("git", ["status", "--porcelain", "-uall"])];
    const before = bytes();
    for (const scope of EVERY_SCOPE) machine.ctl("init", ...scope);
    for (const scope of EVERY_SCOPE) machine.ctl("init", "--remove", ...scope);
    assert.deepEqual(bytes(), before);

    for (const scope of EVERY_SCOPE) machine.ctl("init", ...scope);
    assert.deepEqual(await observe(), { mine, hasDebrief: true });
  });
}

/** Whether a session that is started in `folder` leaves a turn in `checkout`. */
async function isCaptured(machine, name, checkout, folder) {
  const agent = { ...AGENTS[name], checkout, folder };
  const count = () => machine.ctl("-C", checkout, "turns").turns.filter((turn) => turn.agent === name).length;
  const before = count();
  await machine.converse(agent, null, [agent.shell("echo more | tee -a new.txt"), DONE]);
  return count() > before;
}

function committed(t, ...init) {
  const machine = new Machine(t);
  machine.write("src/app.py", "print()\n");
  const { notes } = machine.ctl("init", ...init);
  machine.commit();
  machine.run("git", ["worktree", "add", "--quiet", "../second"]);
  return { machine, notes, second: machine.path("../second") };
}

const hookNotes = (machine) => machine.ctl("doctor").checks.at(-1).notes.join("\n");

for (const name of Object.keys(AGENTS)) {
  test(`${name}: a session in a subfolder or a new worktree is captured, or init and doctor say how`, async (t) => {
    const { machine, notes, second } = committed(t, "--agent", name);
    assert.match(notes.at(-1), /only once they are committed/);
    assert.match(hookNotes(machine), /has never run its hooks here/);
    assert.doesNotMatch(hookNotes(machine), /committed/);
    assert.equal(await isCaptured(machine, name, second, "."), true);

    const [, advice] = /For sessions in subfolders, also run `debriefctl (.*?)`/.exec(notes.join()) ?? [];
    assert.equal(await isCaptured(machine, name, machine.project, "src"), !advice);
    if (advice) {
      assert.ok(hookNotes(machine).includes(advice));
      // The agent's own settings must be there first, as they are for a user.
      const agent = { ...AGENTS[name], folder: "src" };
      await machine.converse(agent, advice.split(" ").slice(1), [agent.shell("echo more | tee -a new.txt"), DONE]);
      assert.doesNotMatch(hookNotes(machine), /subfolders/);
    }
    assert.match(hookNotes(machine), /last ran its hooks here/);
    assert.deepEqual(machine.ctl("turns").turns[0].files.map(({ path }) => path), ["src/new.txt"]);
  });
}

test("claude: a local set-up commits nothing, and reaches subfolders and new worktrees", async (t) => {
  const { machine, notes, second } = committed(t, "--agent", "claude", "--local");
  assert.deepEqual([notes, machine.run("git", ["ls-files"])], [[], "src/app.py\n"]);
  assert.equal(await isCaptured(machine, "claude", machine.project, "src"), true);
  const agent = { ...AGENTS.claude, checkout: second, folder: "src" };
  await machine.converse(agent, null, [agent.mcp("record_start", { name: "live" }), DONE]);
  assert.deepEqual(machine.ctl("-C", second, "list").traces.map(({ name }) => name), ["live"]);
  assert.match(machine.ctl("-C", second, "doctor").checks.at(-1).notes[0], /last ran its hooks here/);
});

test("copilot: a local set-up commits nothing, and says that a new worktree needs its own", async (t) => {
  const { machine, notes, second } = committed(t, "--agent", "copilot", "--local");
  assert.equal(machine.run("git", ["ls-files"]), "src/app.py\n");
  assert.match(notes[0], /in this worktree only/);
  assert.equal(await isCaptured(machine, "copilot", machine.project, "src"), true);
  assert.equal(await isCaptured(machine, "copilot", second, "."), false);
  rmSync(join(second, "new.txt"));
  machine.ctl("-C", second, "init", "--agent", "copilot", "--local");
  assert.equal(await isCaptured(machine, "copilot", second, "."), true);
});
