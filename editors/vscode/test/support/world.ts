// One user's machine in a temporary folder.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createConnection } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

export const BIN = process.env.DEBRIEF_BIN ?? resolve(__dirname, "../../../../target/debug");

export class World {
  readonly root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "debrief-")));
  readonly home = join(this.root, "home");
  /** `PATH` does not lead to Debrief, as in an editor started from a desktop. */
  readonly env = {
    PATH: process.env.PATH,
    HOME: this.home,
    DEBRIEF_HOME: join(this.root, "state"),
    GIT_CONFIG_NOSYSTEM: "1",
  };

  constructor(installed = ["debriefctl", "debriefd"]) {
    fs.mkdirSync(join(this.home, ".cargo/bin"), { recursive: true });
    for (const name of installed) {
      fs.symlinkSync(fs.realpathSync(join(BIN, name)), join(this.home, ".cargo/bin", name));
    }
    const identity = "[user]\nname = Test\nemail = test@example.com\n";
    fs.writeFileSync(join(this.home, ".gitconfig"), identity);
  }

  /** A new repository with one commit. */
  project(name) {
    const project = new Project(this, join(this.root, name));
    project.write("README.md", `# ${name}\n`);
    project.git("init", "-q", "-b", "main");
    project.commit();
    return project;
  }

  run(cwd, program, ...words) {
    return execFileSync(program, words, { cwd, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  end() {
    this.run(this.root, join(BIN, "debriefctl"), "daemon", "stop");
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

export class Project {
  constructor(
    readonly world,
    readonly dir,
  ) {}

  path(file) {
    return join(this.dir, file);
  }

  read(file) {
    return fs.readFileSync(this.path(file), "utf8");
  }

  write(file, text) {
    fs.mkdirSync(dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), text);
  }

  /** Writes a trace, and returns once the daemon has seen it. */
  async trace(name, steps, file = traceFile(name)) {
    await this.writeTrace(file, steps);
    this.ctl("capture", file);
  }

  /** Writes a trace as an agent would, without a word to the daemon. */
  async writeTrace(file, steps) {
    await tick();
    this.write(file, jsonl(steps));
  }

  async append(name, steps) {
    await tick();
    fs.appendFileSync(this.path(traceFile(name)), jsonl(steps));
  }

  /** Each step's comment, as the trace file has it. */
  comments(name) {
    const lines = this.read(traceFile(name)).trim().split("\n");
    return lines.map((line) => JSON.parse(line).comment);
  }

  git(...words) {
    return this.world.run(this.dir, "git", ...words).trim();
  }

  /** Commits everything but traces, and gives the short id. */
  commit() {
    this.git("add", "--all", "--", ".", ":!.debrief");
    this.git("commit", "-q", "--allow-empty", "-m", "Work");
    return this.git("rev-parse", "--short=7", "HEAD");
  }

  /** Makes one request of the daemon, as another client would. */
  async call(method, params) {
    const socket = createConnection(this.ctl("daemon", "start").socket);
    const request = { jsonrpc: "2.0", id: 1, method, params: { workspace: this.dir, ...params } };
    socket.write(`${JSON.stringify(request)}\n`);
    const replies = createInterface({ input: socket });
    for await (const reply of replies) {
      const { id, error } = JSON.parse(reply);
      if (id !== request.id) continue;
      socket.destroy();
      if (error) throw new Error(error.message);
      return;
    }
  }

  ctl(...words) {
    return JSON.parse(this.world.run(this.dir, join(BIN, "debriefctl"), "--json", ...words));
  }
}

export function traceFile(name) {
  return `.debrief/replay/${name}/${name}.jsonl`;
}

/** A source whose every line says which version and line it is. */
export function source(version, lines = 12) {
  return linesOf(version, 1, lines).join("\n") + "\n";
}

export function linesOf(version, first, last) {
  return Array.from({ length: last - first + 1 }, (_, n) => `const ${version}${first + n} = 0;`);
}

export function highlight(id, filePath, startLine, endLine, more = {}) {
  const words = { title: `Title ${id}`, narration: `About ${filePath} in ${id}.` };
  return { id, type: "highlightRange", filePath, range: { startLine, endLine }, ...words, ...more };
}

export function say(id, narration) {
  return { id, type: "say", title: `Title ${id}`, narration };
}

function jsonl(steps) {
  return steps
    .map((step) => `${typeof step === "string" ? step : JSON.stringify(step)}\n`)
    .join("");
}

/** File clocks are coarse, and a source stamped in the same tick as its trace proves nothing. */
function tick() {
  return sleep(25);
}
