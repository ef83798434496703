// How each agent program is pointed at the mock, and how a model calls its tools.

import { arch, platform } from "node:process";

const KEY = "dummy";

const patch = (header, lines) => ({
  tool: "apply_patch",
  input: ["*** Begin Patch", header, ...lines, "*** End Patch", ""].join("\n"),
});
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
        ".codex/config.toml": `model = "gpt-5.5"
model_provider = "mock"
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
    shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
    mcp: (name, input) => ({ tool: name, namespace: "mcp__debrief", input }),
  },
  gemini: {
    program: ".bin/gemini",
    start: (url) => ({
      args: ["--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt"],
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
};
