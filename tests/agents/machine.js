// One user's machine in a scratch folder: a home, a repository, and nothing of the real environment.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { env, execPath } from "node:process";
import { promisify } from "node:util";

import { serve } from "./model.js";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this through .ci/suites/agents");

export class Machine {
  constructor(test) {
    const root = realpathSync(mkdtempSync(join(tmpdir(), "debrief-agents-")));
    this.project = join(root, "project");
    // Debrief is not on this PATH.
    this.env = { HOME: join(root, "home"), PATH: `${dirname(execPath)}:/usr/bin:/bin` };
    for (const folder of [this.project, this.env.HOME]) mkdirSync(folder);
    this.run("git", ["init", "--quiet"]);
    test.after(() => {
      this.ctl("daemon", "stop");
      rmSync(root, { recursive: true, maxRetries: 5 });
    });
  }

  path(file) {
    return resolve(this.project, file);
  }

  read(file) {
    return readFileSync(this.path(file), "utf8");
  }

  write(file, text) {
    mkdirSync(dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), text);
  }

  run(program, args, input = "") {
    return execFileSync(program, args, { cwd: this.project, env: this.env, encoding: "utf8", input, stdio: "pipe" });
  }

  commit() {
    this.run("git", ["add", "--all"]);
    this.run("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=Start"]);
  }

  /** What `debriefctl` prints for a pipe. */
  print(...args) {
    return this.run(join(env.DEBRIEF_BIN, "debriefctl"), args);
  }

  ctl(...args) {
    return JSON.parse(this.print("--json", ...args));
  }

  /** Points an agent at a model. Gives a function that runs it, with other arguments if need be. */
  install(agent, url) {
    const { args, env, files = {} } = agent.start(url, this.project, this.path(agent.checkout ?? "."));
    for (const [file, text] of Object.entries(files)) this.write(resolve(this.env.HOME, file), text);
    const program = join(import.meta.dirname, "node_modules", agent.program);
    const cwd = resolve(this.project, agent.checkout ?? ".", agent.folder ?? ".");
    const prompt = agent.prompt ?? "Do the work.";
    return async (words = [...args, ...(agent.words?.(prompt) ?? [prompt])]) => {
      const running = promisify(execFile)(program, words, { cwd, env: { ...this.env, ...env }, timeout: 180_000 });
      running.child.stdin.end();
      const { stdout, stderr } = await running;
      return stdout + stderr;
    };
  }

  /** Runs `init` unless it is null, then the agent, whose hooks must start the daemon. Gives what the model heard. */
  async converse(agent, init, script, afterInit = () => {}) {
    const model = await serve(script);
    try {
      const run = this.install(agent, model.url);
      if (init) this.ctl("init", ...init);
      this.ctl("daemon", "stop");
      afterInit();
      const output = await run();
      assert.equal(model.heard.length, script.length, output);
      return model.heard;
    } finally {
      model.close();
    }
  }
}
