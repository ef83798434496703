// Debrief's plugin for opencode. It runs `debriefctl hook opencode EVENT` at each moment of a
// session, and offers Debrief's MCP server. Where Debrief is not installed, it does nothing.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { env, platform } from "node:process";

const HOOK_LIMIT_MS = 10_000;
const WRITING_TOOLS = /^(write|edit|multiedit|apply_patch|bash|debrief_record_step)$/;

// opencode calls the plugin anew for a prompt that comes while it is leaving, so these are outside.
/**
 * The user's own sessions. `prompt` is the message that a turn began with, until that turn ends.
 * @type {Map<string, {directory: string, prompt?: {agent: string, model: {providerID: string, modelID: string}}, sentBack?: string, continued?: boolean, failed?: boolean}>}
 */
const sessions = new Map();
/** The session that started each subagent's. @type {Map<string, string>} */
const parents = new Map();
/** @type {Promise<unknown>} */
let ending = Promise.resolve();

/** @returns {string | undefined} */
function findProgram() {
  const folders = [
    ...(env.PATH ?? "").split(delimiter),
    env.DEBRIEF_HOME ? join(env.DEBRIEF_HOME, "bin") : "",
    join(homedir(), ".local/state/debrief/bin"),
    join(homedir(), "Library/Application Support/debrief/bin"),
    join(homedir(), "AppData/Local/debrief/bin"),
    join(homedir(), ".cargo/bin"),
    "/usr/local/bin",
  ];
  const name = platform === "win32" ? "debriefctl.exe" : "debriefctl";
  return folders
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, name))
    .find((program) => existsSync(program));
}

/**
 * Gives the text for the model, if there is any. It never fails.
 * @param {string} program
 * @param {string} event
 * @param {object} payload
 * @returns {Promise<string | undefined>}
 */
function runHook(program, event, payload) {
  return new Promise((resolve) => {
    const words = ["hook", "opencode", event];
    const child = execFile(program, words, { timeout: HOOK_LIMIT_MS, windowsHide: true }, (error, output) => {
      resolve(error ? "{}" : output);
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then((output) => JSON.parse(output).feedback)
    .catch(() => undefined);
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Debrief = async ({ client, directory }) => {
  const program = findProgram();
  if (!program) return {};

  /** @type {(event: string, id: string, more?: object) => Promise<string | undefined>} */
  const hook = (event, id, more) =>
    runHook(program, event, { cwd: directory, session_id: id, takes_feedback: true, ...more });
  /** @type {(id: string) => string} */
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id) ?? "") : id);

  /** opencode has no way to prolong a turn, so feedback becomes the next prompt. @param {string} id */
  async function endTurn(id) {
    const session = sessions.get(id);
    if (!session?.prompt) return;
    const { agent, model } = session.prompt;
    session.prompt = undefined;
    const status = session.failed ? "aborted" : "completed";
    const text = await hook("turn-end", id, { stop_hook_active: session.continued, status });
    if (!text) return;
    session.sentBack = text;
    await client.session.prompt({ path: { id }, body: { agent, model, parts: [{ type: "text", text }] } });
  }

  return {
    async config(config) {
      config.mcp = { debrief: { type: "local", command: [program, "mcp"] }, ...config.mcp };
    },

    async "chat.message"({ sessionID: id }, { message, parts }) {
      if (parents.has(id)) return;
      const known = sessions.get(id);
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
      const continued = prompt === known?.sentBack;
      sessions.set(id, { directory, prompt: message, continued });
      if (continued) return;
      const said = [known ? undefined : await hook("session-start", id), await hook("turn-start", id, { prompt })];
      const text = said.filter(Boolean).join("\n\n");
      // Parts are kept in the order of their ids.
      const last = parts.at(-1);
      if (text && last) {
        parts.push({ id: `${last.id}d`, sessionID: id, messageID: message.id, type: "text", text, synthetic: true });
      }
    },

    async "tool.execute.after"({ tool, sessionID: id, args }, output) {
      if (!WRITING_TOOLS.test(tool)) return;
      const subagent = parents.has(id) ? id : undefined;
      const text = await hook("after-write", rootOf(id), { tool_name: tool, tool_input: args, agent_id: subagent });
      if (!text) return;
      // An MCP tool's result is passed as the server gave it.
      if ("content" in output && Array.isArray(output.content)) output.content.push({ type: "text", text });
      else output.output += `\n\n${text}`;
    },

    async event({ event }) {
      if (event.type === "session.created" || event.type === "session.updated") {
        const { id, parentID } = event.properties.info;
        if (parentID) parents.set(id, parentID);
      } else if (event.type === "session.error") {
        const session = sessions.get(event.properties.sessionID ?? "");
        // A context that overflows is compacted, and the turn goes on.
        if (session && String(event.properties.error?.name) !== "ContextOverflowError") session.failed = true;
      } else if (event.type === "session.idle") {
        ending = Promise.allSettled([ending, endTurn(event.properties.sessionID)]);
      }
    },

    // `opencode run` leaves as soon as a turn is over, and waits only for this.
    async dispose() {
      for (let awaited; awaited !== ending; ) await (awaited = ending);
      for (const [id, session] of sessions) {
        if (session.directory === directory && sessions.delete(id)) await hook("session-end", id);
      }
    },
  };
};
