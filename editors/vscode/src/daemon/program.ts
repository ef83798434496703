// Finding `debriefctl`, which alone knows where the socket is and how to start the daemon.

import { execFile } from "node:child_process";
import { access, constants } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, parse } from "node:path";
import type * as wire from "../protocol";
import * as settings from "../settings";
import { Failure } from "./failure";

const PROGRAM = process.platform === "win32" ? "debriefctl.exe" : "debriefctl";
/** A package for one platform has both programs here. This code runs from `dist/`. */
export const BUNDLED_FOLDER = join(__dirname, "../bin");
const START_LIMIT_MS = 60_000;
/** The first to have reviews. */
const OLDEST_DAEMON = "0.2.0";

export class NotInstalled extends Failure {
  constructor(cause: string) {
    const hint =
      'Install the Debrief package, or run "cargo install --locked --path ." in its source folder.';
    super({ kind: "unavailable", cause, hint });
  }
}

/** Starts the daemon unless it is running, and gives the path of its socket. */
export async function startDaemon(): Promise<string> {
  const program = await findProgram();
  const options = { cwd: homedir(), timeout: START_LIMIT_MS, windowsHide: true };
  // Each version of the extension has its own folder, and agents' hooks must follow it.
  const words = ["daemon", "start", "--json", ...(isBundled(program) ? ["--relink"] : [])];
  return new Promise((resolve, reject) => {
    execFile(program, words, options, (error, stdout, stderr) => {
      const reply = parseReply<wire.Greeting>(stdout);
      if (reply?.socket) {
        const { socket, version = "0" } = reply;
        if (version.localeCompare(OLDEST_DAEMON, "en", { numeric: true }) >= 0) resolve(socket);
        else reject(tooOld(version));
        return;
      }
      const cause = `${program} did not start the daemon: ${stderr.trim() || (error?.message ?? "it named no socket")}`;
      reject(new Failure(reply?.error ?? { kind: "unavailable", cause }));
    });
  });
}

export function isBundled(program: string): boolean {
  return program === join(BUNDLED_FOLDER, PROGRAM);
}

function tooOld(version: string): Failure {
  const cause = `version ${version} is installed, and this extension needs ${OLDEST_DAEMON} or later`;
  return new Failure({ kind: "unavailable", cause, hint: "Upgrade Debrief." });
}

/** `PATH`, then the usual install folders: an editor started from a desktop lacks the shell's. */
export function programFolders(): string[] {
  const home = homedir();
  return [
    ...(process.env.PATH ?? "").split(delimiter),
    join(process.env.CARGO_HOME ?? join(home, ".cargo"), "bin"),
    join(home, ".local/bin"),
    join(home, "AppData/Local/Programs/debrief/bin"),
    join(home, ".nix-profile/bin"),
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
    "/usr/bin",
  ].filter(isWhole);
}

/** On Windows, a path without a drive leads where any user can write. */
function isWhole(path: string): boolean {
  return isAbsolute(path) && (process.platform !== "win32" || parse(path).root.length > 1);
}

export async function findProgram(): Promise<string> {
  const chosen = settings.programPath().replace(/^~(?=[/\\])/, homedir);
  if (chosen) {
    if (isAbsolute(chosen) && (await isRunnable(chosen))) return chosen;
    throw new NotInstalled(`debrief.programPath is not the absolute path of a program: ${chosen}`);
  }
  for (const folder of [BUNDLED_FOLDER, ...programFolders()]) {
    const program = join(folder, PROGRAM);
    if (await isRunnable(program)) return program;
  }
  throw new NotInstalled("debriefctl is not installed on this machine");
}

function isRunnable(file: string): Promise<boolean> {
  return access(file, constants.X_OK).then(
    () => true,
    () => false,
  );
}

type Reply<T> = Partial<T> & { error?: wire.Error };

/** What `debriefctl` printed under `--json`. */
export function parseReply<T = unknown>(output: string): Reply<T> | undefined {
  try {
    return JSON.parse(output) as Reply<T>;
  } catch {
    return undefined;
  }
}
