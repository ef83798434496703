//! Where each agent keeps its settings, and what Debrief puts in them.

use std::env;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use debrief_proto::{Error, ErrorKind};
use serde_json::{Value, json};

use super::file::{self, Edited};
use super::{ignore, json, launcher, skill, toml};
use crate::Result;
use crate::cli::agents::{Agent, Event};

pub(super) struct Layout {
    /// The project's root; `None` for the user's own settings.
    pub(super) project: Option<PathBuf>,
    home: Option<PathBuf>,
}

/// One thing that Debrief keeps in one file.
#[derive(PartialEq)]
pub(super) struct Part {
    pub(super) path: PathBuf,
    content: Content,
}

#[derive(PartialEq)]
enum Content {
    Hooks(Agent),
    Server(Value),
    TomlServer,
    Skill,
    Ignore,
}

impl Layout {
    pub(super) fn for_project(root: PathBuf) -> Self {
        Self { project: Some(root), home: env::home_dir() }
    }

    pub(super) fn for_user() -> Result<Self> {
        let home = env::home_dir().ok_or_else(|| {
            Error::new(ErrorKind::NotFound, "this user has no home folder").hint("Set HOME.")
        })?;
        Ok(Self { project: None, home: Some(home) })
    }

    /// The hooks come first.
    pub(super) fn parts(&self, agent: Agent) -> Vec<Part> {
        let user = self.project.is_none();
        let base = self.project.clone().unwrap_or_else(|| self.home_of(agent));
        let folder = self.folder(agent);
        let hooks = folder.join(match agent {
            Agent::Claude | Agent::Gemini => "settings.json",
            Agent::Codex | Agent::Cursor => "hooks.json",
            Agent::Copilot => "hooks/debrief.json",
        });
        let plain = || Content::Server(server(&[]));
        let (servers, server) = match agent {
            Agent::Claude if user => (
                folder_from_env("CLAUDE_CONFIG_DIR").unwrap_or(base.clone()).join(".claude.json"),
                plain(),
            ),
            Agent::Copilot if user => (folder.join("mcp-config.json"), plain()),
            Agent::Claude | Agent::Copilot => (base.join(".mcp.json"), plain()),
            Agent::Codex => (folder.join("config.toml"), Content::TomlServer),
            Agent::Gemini => (hooks.clone(), plain()),
            // Cursor does not start a server in the project's folder.
            Agent::Cursor => (
                folder.join("mcp.json"),
                Content::Server(server(&["sh", "-C", "${workspaceFolder}"])),
            ),
        };
        let skills = if agent == Agent::Claude { folder } else { base.join(".agents") };
        let mut parts = vec![
            Part { path: hooks, content: Content::Hooks(agent) },
            Part { path: servers, content: server },
            Part { path: skills.join("skills/debrief/SKILL.md"), content: Content::Skill },
        ];
        if !user {
            parts.push(Part { path: base.join(".gitignore"), content: Content::Ignore });
        }
        parts
    }

    pub(super) fn hooks(&self, agent: Agent) -> Part {
        self.parts(agent).swap_remove(0)
    }

    pub(super) fn is_set_up(&self, agent: Agent) -> bool {
        let hooks = file::read(&self.hooks(agent).path);
        hooks.is_ok_and(|text| text.is_some_and(|text| text.contains(launcher::HOOK)))
    }

    pub(super) fn shows_use_of(&self, agent: Agent) -> bool {
        let marks: &[&str] = match agent {
            Agent::Claude => &[".claude", "CLAUDE.md"],
            Agent::Codex => &[".codex"],
            Agent::Gemini => &[".gemini", "GEMINI.md"],
            Agent::Cursor => &[".cursor", ".cursorrules"],
            Agent::Copilot => &[".github/hooks", ".github/copilot-instructions.md"],
        };
        let in_project = |root: &PathBuf| marks.iter().any(|mark| root.join(mark).exists());
        self.project.as_ref().is_some_and(in_project)
            || (self.home.is_some() && self.user_folder(agent).exists())
    }

    /// What the agent asks of its user before it uses the new settings.
    pub(super) fn approval(&self, agent: Agent) -> Option<String> {
        let what = match (agent, self.project.is_some()) {
            (Agent::Codex, true) => {
                "trust this project, then the hooks in /hooks; until then they are skipped"
            }
            (Agent::Codex, false) => "trust the hooks in /hooks; until then they are skipped",
            (Agent::Claude, true) => "trust this folder, and accept the MCP server `debrief`",
            (Agent::Gemini, true) => "trust this folder; it then warns once of the new hooks",
            (Agent::Cursor, true) => "trust this workspace, and enable the MCP server `debrief`",
            (Agent::Copilot, true) => "trust this folder",
            (_, false) => return None,
        };
        Some(format!("{}: {what}", agent.product()))
    }

    /// Whether a folder lies strictly inside the project, or for user settings the home folder.
    pub(super) fn holds(&self, folder: &Path) -> bool {
        let base = self.project.as_ref().or(self.home.as_ref());
        base.is_some_and(|base| folder != base && folder.starts_with(base))
    }

    /// A path as its user would write it.
    pub(super) fn show(&self, path: &Path) -> String {
        let below = |base: &Option<PathBuf>| path.strip_prefix(base.as_ref()?).ok();
        match (below(&self.project), below(&self.home)) {
            (Some(relative), _) => relative.display().to_string(),
            (None, Some(relative)) => format!("~/{}", relative.display()),
            (None, None) => path.display().to_string(),
        }
    }

    fn folder(&self, agent: Agent) -> PathBuf {
        match &self.project {
            Some(root) if agent == Agent::Copilot => root.join(".github"),
            Some(root) => root.join(format!(".{}", agent.name())),
            None => self.user_folder(agent),
        }
    }

    fn user_folder(&self, agent: Agent) -> PathBuf {
        let elsewhere = match agent {
            Agent::Claude => folder_from_env("CLAUDE_CONFIG_DIR"),
            Agent::Codex => folder_from_env("CODEX_HOME"),
            Agent::Copilot => folder_from_env("COPILOT_HOME"),
            Agent::Gemini | Agent::Cursor => None,
        };
        elsewhere.unwrap_or_else(|| self.home_of(agent).join(format!(".{}", agent.name())))
    }

    fn home_of(&self, agent: Agent) -> PathBuf {
        let own = folder_from_env("GEMINI_CLI_HOME").filter(|_| agent == Agent::Gemini);
        own.or(self.home.clone()).unwrap_or_default()
    }
}

impl Part {
    pub(super) fn name(&self) -> &'static str {
        match self.content {
            Content::Hooks(_) => "hooks",
            Content::Server(_) | Content::TomlServer => "MCP server",
            Content::Skill => "skill",
            Content::Ignore => "snapshots ignored",
        }
    }

    /// The file's text with this part in it. An absent file is an empty text.
    pub(super) fn add(&self, text: &str) -> Edited {
        match &self.content {
            Content::Hooks(agent) => {
                let hooks = Event::value_variants().iter().filter_map(|event| hook(*agent, *event));
                json::add_hooks(text, matches!(agent, Agent::Cursor | Agent::Copilot), hooks)
            }
            Content::Server(server) => json::add_server(text, server),
            Content::TomlServer => toml::add_server(text),
            Content::Skill => skill::add(text),
            Content::Ignore => Ok(ignore::add(&self.path, text)),
        }
    }

    /// The file's text without this part. An empty text deletes the file.
    pub(super) fn remove(&self, text: &str) -> Edited {
        match &self.content {
            Content::Hooks(_) => json::remove_hooks(text),
            Content::Server(_) => json::remove_server(text),
            Content::TomlServer => toml::remove_server(text),
            Content::Skill => skill::remove(text),
            Content::Ignore => Ok(ignore::remove(text)),
        }
    }
}

/// The agent's name for an event, and the entry to put in that event's list, if it needs one.
fn hook(agent: Agent, event: Event) -> Option<(&'static str, Value)> {
    let [start, prompt, write, turn, end] = match agent {
        Agent::Claude | Agent::Codex => {
            ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"]
        }
        Agent::Gemini => ["SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd"],
        Agent::Cursor => {
            ["sessionStart", "beforeSubmitPrompt", "postToolUse", "stop", "sessionEnd"]
        }
        Agent::Copilot => {
            ["sessionStart", "userPromptSubmitted", "postToolUse", "agentStop", "sessionEnd"]
        }
    };
    // Agents also write traces with shell commands, and through the MCP server.
    let tools = match agent {
        Agent::Claude => "Write|Edit|MultiEdit|Bash|mcp__debrief__record_step",
        Agent::Codex => "apply_patch|Bash|mcp__debrief__record_step",
        Agent::Gemini => "write_file|replace|run_shell_command|mcp_debrief_record_step",
        Agent::Cursor => "Write|Shell|MCP:record_step",
        Agent::Copilot => "create|edit|str_replace_editor|apply_patch|bash|debrief-record_step",
    };
    let (command, seconds) = (launcher::hook_command(agent, event), event.timeout_seconds());
    let mut entry = match agent {
        Agent::Claude | Agent::Codex => {
            json!({"hooks": [{"type": "command", "command": command, "timeout": seconds}]})
        }
        Agent::Gemini => json!({"hooks": [{
            "name": format!("debrief-{}", event.name()),
            "type": "command", "command": command, "timeout": seconds * 1000,
        }]}),
        Agent::Cursor => json!({"command": command, "timeout": seconds}),
        Agent::Copilot => json!({"type": "command", "bash": command, "timeoutSec": seconds}),
    };
    let name = match event {
        Event::SessionStart => start,
        Event::TurnStart => prompt,
        Event::BeforeTool if agent == Agent::Claude => {
            entry["matcher"] = "mcp__debrief__.*".into();
            "PreToolUse"
        }
        Event::BeforeTool => return None,
        Event::AfterWrite => {
            entry["matcher"] = tools.into();
            write
        }
        Event::TurnEnd => turn,
        Event::SessionEnd => end,
    };
    Some((name, entry))
}

fn server(shell_arguments: &[&str]) -> Value {
    let script = launcher::server_script();
    let arguments = [&["-c", &script], shell_arguments].concat();
    json!({"type": "stdio", "command": launcher::SHELL, "args": arguments})
}

fn folder_from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
