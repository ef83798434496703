// How each agent program is pointed at the mock, and how its default model calls its tools.

import { arch, platform } from "node:process";

const KEY = "dummy";

/** Codex's default model calls every tool from a script. */
const scripted = (tool, input) => ({ tool: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}));` });
const patch = (header, lines) => scripted("apply_patch", ["*** Begin Patch", header, ...lines, "*** End Patch", ""].join("\n"));
const marked = (mark, text) => text.replace(/\n$/, "").split("\n").map((line) => mark + line);

export const AGENTS = {
  claude: {
    // The package's own entry point needs its install script.
    program: `@anthropic-ai/claude-code-${platform}-${arch}/claude`,
    start: (url) => ({
      args: ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__debrief", "--print"],
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    }),
    create: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
    // It edits no file that it has not read.
    read: (file_path) => ({ tool: "Read", input: { file_path } }),
    replace: (file_path, old_string, new_string) => ({ tool: "Edit", input: { file_path, old_string, new_string } }),
    shell: (command) => ({ tool: "Bash", input: { command } }),
    mcp: (name, input) => ({ tool: `mcp__debrief__${name}`, input }),
  },
  codex: {
    program: ".bin/codex",
    start: (url, project) => ({
      args: ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"],
      env: { MOCK_KEY: KEY },
      files: {
        ".codex/config.toml": `model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
[projects."${project}"]
trust_level = "trusted"
`,
      },
    }),
    create: (path, content) => patch(`*** Add File: ${path}`, marked("+", content)),
    replace: (path, before, after) => patch(`*** Update File: ${path}`, ["@@", ...marked("-", before), ...marked("+", after)]),
    shell: (cmd) => scripted("exec_command", { cmd }),
    mcp: (name, input) => scripted(`mcp__debrief__${name}`, input),
  },
  gemini: {
    program: ".bin/gemini",
    start: (url) => ({
      args: ["--approval-mode", "yolo", "--prompt"],
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: "true" },
      files: {
        ".gemini/settings.json": JSON.stringify({
          security: { auth: { selectedType: "gemini-api-key" } },
          privacy: { usageStatisticsEnabled: false },
        }),
      },
    }),
    create: (file_path, content) => ({ tool: "write_file", input: { file_path, content } }),
    replace: (file_path, old_string, new_string) => ({
      tool: "replace",
      input: { file_path, old_string, new_string, instruction: "Replace it." },
    }),
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    mcp: (name, input) => ({ tool: `mcp_debrief_${name}`, input }),
  },
  copilot: {
    program: ".bin/copilot",
    start: (url) => ({
      args: ["--prompt"],
      env: {
        COPILOT_PROVIDER_TYPE: "anthropic",
        COPILOT_PROVIDER_BASE_URL: url,
        COPILOT_PROVIDER_API_KEY: KEY,
        // With a provider of one's own, it has no default.
        COPILOT_MODEL: "claude-sonnet-4",
        COPILOT_OFFLINE: "true",
        COPILOT_ALLOW_ALL: "true",
      },
    }),
    create: (path, file_text) => ({ tool: "create", input: { path, file_text } }),
    replace: (path, old_str, new_str) => ({ tool: "edit", input: { path, old_str, new_str } }),
    shell: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
    mcp: (name, input) => ({ tool: `debrief-${name}`, input }),
  },
  opencode: {
    program: `opencode-${platform}-${arch}/bin/opencode`,
    start: (url, project, checkout) => ({
      args: ["run"],
      env: { ANTHROPIC_API_KEY: KEY, OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" },
      files: {
        ".config/opencode/opencode.json": JSON.stringify({ provider: { anthropic: { options: { baseURL: `${url}/v1` } } } }),
        ...installed(".config/opencode"),
        ...installed(`${checkout}/.opencode`),
      },
    }),
    // It puts quotes around an argument that has a space.
    words: (prompt) => prompt.split(" "),
    create: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
    replace: (filePath, oldString, newString) => ({ tool: "edit", input: { filePath, oldString, newString } }),
    shell: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
    mcp: (name, input) => ({ tool: `debrief_${name}`, input }),
  },
};

/** opencode installs a package in each folder of settings, and without a network tries for a minute. */
function installed(folder) {
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  return {
    [`${folder}/package-lock.json`]: JSON.stringify(lock),
    [`${folder}/node_modules/.keep`]: "",
    [`${folder}/.gitignore`]: "node_modules\npackage-lock.json\n.gitignore\n",
  };
}
