// A repository in a home of its own, and the real programs working on it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";

export const HOSTILE = [
  "</script><script>window.owned = 1</script>",
  '<img src=x onerror="window.owned = 1">',
  "[click](javascript:window.owned=1)",
  "![pixel](pixel.png)",
  "</style></title></pre><!--",
];
export const ODD_NAME = '"><b id=owned>.js';

/** Launches the first of these programs that is on the path. */
export function launchOptions(...names) {
  const folders = process.env.PATH.split(delimiter);
  const found = names.flatMap((name) => folders.map((it) => join(it, name))).find(existsSync);
  return { executablePath: found ?? names[0] };
}

/** A step on some lines. */
export const at = (filePath, startLine, endLine, title) => ({
  title,
  narration: `About ${title}.`,
  filePath,
  range: { startLine, endLine },
});

export class Project {
  home = mkdtempSync(join(tmpdir(), "debrief-"));
  folder = join(this.home, "project");
  #servers = [];
  #options = {
    cwd: this.folder,
    env: { PATH: process.env.PATH, HOME: this.home, DEBRIEF_HOME: join(this.home, "state") },
    maxBuffer: 1 << 28,
    encoding: "utf8",
    stdio: "pipe",
  };
  #program = join(process.env.DEBRIEF_BIN, "debriefctl");

  constructor() {
    mkdirSync(this.folder);
    this.git("init", "-q", "-b", "main");
  }

  git(...words) {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    return execFileSync("git", [...identity, ...words], this.#options);
  }

  commit() {
    this.git("add", "-A");
    this.git("commit", "-qm", "Work");
  }

  ctl(...words) {
    return execFileSync(this.#program, words, this.#options);
  }

  json(...words) {
    return JSON.parse(this.ctl("--json", ...words));
  }

  /** `content` is a text, or its lines. */
  write(path, content) {
    const file = join(this.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, Array.isArray(content) ? `${content.join("\n")}\n` : content);
  }

  record(name, steps) {
    const lines = steps.map((step) => JSON.stringify(step));
    this.write(`.debrief/replay/${name}/${name}.jsonl`, lines);
    this.ctl("capture");
  }

  /** Starts `review --web`, and gives its address. */
  async serve(...options) {
    const words = ["review", "--web", "--no-open", "--json", ...options];
    const server = spawn(this.#program, words, {
      ...this.#options,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.#servers.push(server);
    for await (const line of createInterface(server.stdout)) return JSON.parse(line).url;
    throw new Error("the server gave no address");
  }

  async stopServing() {
    for (const server of this.#servers.splice(0)) if (server.kill()) await once(server, "exit");
  }

  async remove() {
    await this.stopServing();
    execFileSync(this.#program, ["daemon", "stop"], { ...this.#options, cwd: this.home });
    rmSync(this.home, { recursive: true });
  }
}
