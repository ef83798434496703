// Committed hooks in PowerShell, wrapped as each agent wraps them on Windows.

import assert from "node:assert/strict";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { env } from "node:process";
import { test } from "node:test";

import { Machine } from "./machine.js";

/** For each agent, its file and how it makes a script of that file's hook for a prompt. */
const SCRIPTS = {
  claude: [".claude/settings.json", ({ UserPromptSubmit }) => UserPromptSubmit[0].hooks[0].command],
  codex: [".codex/hooks.json", ({ UserPromptSubmit }) => UserPromptSubmit[0].hooks[0].commandWindows],
  gemini: [".gemini/settings.json", ({ BeforeAgent }) => `${BeforeAgent[0].hooks[0].command}; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }`],
  cursor: [".cursor/hooks.json", ({ beforeSubmitPrompt }, payload) => `@'\n${payload}\n'@ | & ${beforeSubmitPrompt[0].command}`],
  copilot: [".github/hooks/debrief.json", ({ userPromptSubmitted }) => userPromptSubmitted[0].powershell],
};

for (const [name, [file, scriptOf]] of Object.entries(SCRIPTS)) {
  test(`${name}: its hook runs in PowerShell, and is silent there without Debrief`, (t) => {
    const machine = new Machine(t);
    machine.ctl("init", "--agent", name);
    machine.commit();
    const payload = JSON.stringify({ session_id: "s", cwd: machine.project, prompt: "Add it" });
    // Windows PowerShell passes arguments in this older way.
    const script = `$PSNativeCommandArgumentPassing = 'Legacy'; ${scriptOf(JSON.parse(machine.read(file)).hooks, payload)}`;
    const run = () => machine.run(env.POWERSHELL, ["-NoProfile", "-Command", script], name === "cursor" ? "" : payload);

    rmSync(join(machine.env.HOME, ".local/state/debrief/bin"), { recursive: true });
    assert.equal(run(), "");
    const links = join(machine.env.HOME, "AppData/Local/debrief/bin");
    mkdirSync(links, { recursive: true });
    symlinkSync(join(env.DEBRIEF_BIN, "debriefctl"), join(links, "debriefctl"));
    assert.equal(run(), "{}\n");
    machine.write("new.txt", "New\n");
    machine.run(join(links, "debriefctl"), ["hook", name, "turn-end"], payload);
    const [{ agent, prompt }] = machine.ctl("turns").turns;
    assert.deepEqual([agent, prompt], [name, "Add it"]);
  });
}
