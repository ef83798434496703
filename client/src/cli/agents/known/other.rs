//! Any agent that Debrief does not know. It gets the skill, and its user wires the rest.

use std::path::PathBuf;

use super::{Agent, plain_answer};
use crate::cli::agents::init::{Part, Place, Scope};

pub(super) static AGENT: Agent = Agent {
    name: "other",
    product: "any other agent",
    programs: &[],
    marks: &[],
    shell_variable: "DEBRIEF_AGENT",
    user_folder: |_| PathBuf::new(),
    parts,
    approval: |_| Some("tell it to read .agents/skills/debrief/SKILL.md"),
    scope_for_subfolders: None,
    borrows_hook: |_, _| false,
    saves_late: |_| false,
    answer: plain_answer,
};

fn parts(place: &Place, scope: Scope) -> Vec<Part> {
    vec![Part::shared_skill(if scope == Scope::User { &place.home } else { &place.root })]
}
