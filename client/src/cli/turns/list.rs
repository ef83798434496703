//! `debriefctl turns`.

use std::io::{self, Write};

use debrief_proto::Level;
use debrief_proto::turn::{AgentTurn, AgentTurnList, FileStatus, ListAgentTurns, TurnFile};

use crate::Result;
use crate::cli::style::{self, count, line, paint};
use crate::cli::{Context, Outcome, traces};

/// How many turns are listed for people, and how many files of each.
const TURN_LIMIT: usize = 10;
const FILE_LIMIT: usize = 8;

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// List at most this many [default: 10, or 100 with --json]
    #[arg(long, short = 'n', value_name = "NUMBER")]
    limit: Option<usize>,
    /// List every file of each turn, and not only the first 8
    #[arg(long)]
    files: bool,
}

pub(super) fn run(context: &mut Context, arguments: &Arguments) -> Result<Outcome> {
    let limit = arguments.limit.or((!context.json).then_some(TURN_LIMIT));
    let list = context.call(&ListAgentTurns { workspace: context.workspace(), limit })?;
    context.emit(&list, |out| print(out, &list, arguments.files))
}

fn print(out: &mut dyn Write, list: &AgentTurnList, all_files: bool) -> io::Result<()> {
    for turn in &list.turns {
        print_turn(out, turn, all_files)?;
        writeln!(out)?;
    }
    let mut hints = Vec::new();
    if let Some(AgentTurn { id, .. }) = list.turns.first() {
        hints.push(format!("`debriefctl review --turn {}` shows a turn's lines.", line(id)));
    } else if !list.more && list.warnings.iter().all(|warning| warning.code != "no-turns") {
        writeln!(out, "No turn has changed anything in this worktree.")?;
        hints.push("`debriefctl init` sets up the hooks that keep turns; `debriefctl checkpoint` ends one by hand.".to_owned());
    }
    if let Some(AgentTurn { id, .. }) = list.turns.iter().find(|turn| turn.replayable) {
        hints.push(format!("`debriefctl replay open --agent-turn {}` shows its prompt.", line(id)));
    }
    hints.extend(list.more.then(|| "There are older turns: raise `--limit`.".to_owned()));
    hints.iter().try_for_each(|hint| writeln!(out, "{}", paint(style::QUIET, hint)))?;
    style::warnings(out, &list.warnings)
}

pub(super) fn print_turn(out: &mut dyn Write, turn: &AgentTurn, all_files: bool) -> io::Result<()> {
    let who = turn.agent.as_deref().map_or_else(
        || paint(style::QUIET, "between turns"),
        |agent| paint(style::HEADING, line(agent)),
    );
    let (id, age) = (paint(style::NAME, line(&turn.id)), traces::list::age(&turn.ended));
    let size = format!("{}{}", count(turn.files.len(), "file"), lines(turn.added, turn.removed));
    writeln!(out, "{id}  {who}  {age}  {size}")?;
    if let Some(prompt) = &turn.prompt {
        style::paragraph(out, "  > ", anstyle::Style::new(), prompt)?;
    }
    let shown = if all_files { turn.files.len() } else { FILE_LIMIT.min(turn.files.len()) };
    turn.files[..shown].iter().try_for_each(|file| print_file(out, file))?;
    if shown < turn.files.len() {
        let more = format!("and {} more; `--files` lists them", turn.files.len() - shown);
        writeln!(out, "    {}", paint(style::QUIET, more))?;
    }
    for trace in &turn.traces {
        writeln!(out, "  {} {}", paint(style::QUIET, "trace"), line(trace))?;
    }
    for warning in &turn.warnings {
        let (lead, look) = match warning.level {
            Level::Note => (paint(style::QUIET, "  note: "), style::QUIET),
            _ => (paint(style::DOUBT, "  warning: "), anstyle::Style::new()),
        };
        style::paragraph(out, &lead, look, &warning.message)?;
    }
    Ok(())
}

fn print_file(out: &mut dyn Write, file: &TurnFile) -> io::Result<()> {
    let letter = match file.status {
        FileStatus::Added => paint(style::GOOD, "A"),
        FileStatus::Deleted => paint(style::REMOVED, "D"),
        FileStatus::Renamed => paint(style::DOUBT, "R"),
        _ => paint(style::DOUBT, "M"),
    };
    let from = file.old_path.as_deref().map_or(String::new(), |old| format!("{} → ", line(old)));
    let [added, removed] = [file.added, file.removed].map(|it| it.map_or(0, u64::from));
    let modes = file.old_mode.as_ref().zip(file.new_mode.as_ref()).filter(|(old, new)| old != new);
    let modes = modes.map(|(old, new)| format!("mode {old} → {new}"));
    let note =
        file.note.as_ref().map(|it| it.message.strip_prefix(&file.path).unwrap_or(&it.message));
    let remarks = modes.as_deref().into_iter().chain(note);
    let remarks: String =
        remarks.map(|it| format!("  {}", paint(style::QUIET, line(it.trim_start())))).collect();
    writeln!(out, "  {letter} {from}{}{}{remarks}", line(&file.path), lines(added, removed))
}

fn lines(added: u64, removed: u64) -> String {
    let counts = [(added, '+', style::GOOD), (removed, '-', style::REMOVED)];
    let present = counts.into_iter().filter(|(number, ..)| *number > 0);
    present
        .map(|(number, sign, look)| format!(" {}", paint(look, format!("{sign}{number}"))))
        .collect()
}
