//! opencode. It has no hooks that run commands, so a plugin calls them, and adds the MCP server.

use std::path::{Path, PathBuf};

use super::{Agent, folder_from_env, plain_answer};
use crate::cli::agents::init::{Part, Place, Scope};

pub(super) static AGENT: Agent = Agent {
    name: "opencode",
    product: "opencode",
    programs: &["opencode"],
    marks: &[".opencode", "opencode.json", "opencode.jsonc"],
    shell_variable: "OPENCODE",
    user_folder,
    parts,
    approval: |_| None,
    scope_for_subfolders: None,
    borrows_hook: |_, _| false,
    saves_late: |_| false,
    answer: plain_answer,
};

fn user_folder(home: &Path) -> PathBuf {
    folder_from_env("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("opencode")
}

fn parts(place: &Place, scope: Scope) -> Vec<Part> {
    let (base, folder) = match scope {
        Scope::Project => (&place.root, place.root.join(".opencode")),
        Scope::User => (&place.home, user_folder(&place.home)),
        Scope::Local => return Vec::new(),
    };
    let plugin = Part::plugin(folder.join("plugins/debrief.js"), include_str!("opencode.js"));
    vec![plugin, Part::shared_skill(base)]
}
