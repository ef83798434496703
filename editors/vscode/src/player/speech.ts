import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { delimiter } from "node:path";
import { programFolders } from "../daemon/program";

const ERROR_OUTPUT_LIMIT = 300;

/** Runs the user's command, without a shell, with the text on its standard input. */
export function speak(command: string[], text: string, signal: AbortSignal): Promise<void> {
  const [program = "", ...words] = command;
  return new Promise((resolve, reject) => {
    const child = spawn(program, words, {
      cwd: homedir(),
      env: { ...process.env, PATH: programFolders().join(delimiter) },
      stdio: ["pipe", "ignore", "pipe"],
      // Its own process group, so that pausing also ends a pipeline's audio player.
      detached: true,
    });
    const silence = (): void => {
      try {
        if (child.pid) process.kill(-child.pid);
      } catch {
        // It has just ended by itself.
      }
    };
    signal.addEventListener("abort", silence);
    let errorOutput = "";
    child.stderr.setEncoding("utf8").on("data", (more: string) => {
      errorOutput = (errorOutput + more).slice(-ERROR_OUTPUT_LIMIT);
    });
    const fail = (cause: string): void => reject(new Error(`debrief.speechCommand: ${cause}`));
    child.on("error", (error) => fail(`cannot run ${program} (${error.message})`));
    child.on("close", (code, ending) => {
      signal.removeEventListener("abort", silence);
      if (code === 0) resolve();
      else fail(`${program} ended with ${code ?? String(ending)}. ${errorOutput.trim()}`);
    });
    // A program that does not read its input is judged by its exit code.
    child.stdin.on("error", () => undefined).end(`${text}\n`);
  });
}
