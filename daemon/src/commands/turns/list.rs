//! `turn.list`.

use debrief_model::checkpoint::FileChange;
use debrief_model::error::Result;
use debrief_model::turn::{Timeline, Turn};
use debrief_model::warning::{Code, Warning};
use debrief_proto::turn::{AgentTurn, AgentTurnList, ListAgentTurns, TurnFile};
use debrief_repo::root::find_root;
use jiff::Timestamp;

use crate::commands::{Call, Daemon, replay};
use crate::config::{REPLAY_ENABLED, TURNS_ENABLED, TURNS_PROMPTS};
use crate::wire::ToWire;

const DEFAULT_LIMIT: usize = 100;

pub(crate) fn list(call: &Call<'_>, request: ListAgentTurns) -> Result<AgentTurnList> {
    let daemon = call.daemon;
    let context = daemon.workspaces.context(&find_root(&request.workspace)?);
    if let Err(error) = daemon.checkpoints(&context) {
        let message = format!("There are no turns: {}", error.with_hint_appended());
        let warnings = vec![Warning::new(Code::NoTurns, message).to_wire()];
        return Ok(AgentTurnList { warnings, ..AgentTurnList::default() });
    }
    daemon.expiry.request(&context);
    let (timeline, describe) = (super::timeline(&context)?, describer(daemon));
    let mut warnings = standing_warnings(daemon, &timeline);
    warnings.extend(daemon.turns.warning(&context));
    let (mut turns, mut entries) = (Vec::new(), super::newest_first(&context, &timeline));
    for entry in entries.by_ref().take(request.limit.unwrap_or(DEFAULT_LIMIT)) {
        match entry {
            Ok(entry) => turns.push(describe(entry)),
            Err(error) => warnings.push(Warning::new(Code::Unreadable, error.with_hint_appended())),
        }
    }
    Ok(AgentTurnList { turns, more: entries.next().is_some(), warnings: warnings.to_wire() })
}

/// Why some changes are in no entry.
fn standing_warnings(daemon: &Daemon, timeline: &Timeline) -> Vec<Warning> {
    let off = match daemon.config.value(&TURNS_ENABLED) {
        Ok(value) if value == true => None,
        Ok(_) => Some("the setting `turns.enabled` is false.".to_owned()),
        Err(error) => Some(error.with_hint_appended()),
    };
    let off = off.map(|why| Warning::new(Code::NoTurns, format!("No new turns are kept: {why}")));
    let open = timeline.open_turns(Timestamp::now()).map(|(author, _)| {
        let message = format!(
            "A turn of {} has not ended. `debriefctl review` shows the files as they are now.",
            author.agent
        );
        Warning::new(Code::TurnOpen, message)
    });
    let left_out = timeline.last.as_ref().and_then(|last| last.checkpoint.left_out_warning());
    off.into_iter().chain(open).chain(left_out).collect()
}

pub(super) fn describer(daemon: &Daemon) -> impl Fn((u64, Turn)) -> AgentTurn {
    let [shows_prompts, replays] =
        [&TURNS_PROMPTS, &REPLAY_ENABLED].map(|it| daemon.config.is_on(it));
    move |(number, turn)| {
        let counts = turn.lines.iter().flatten();
        let author = turn.author.as_ref();
        AgentTurn {
            id: number.to_string(),
            agent: author.map(|author| author.agent.clone()),
            session: author.and_then(|author| author.session.clone()),
            prompt: author.filter(|_| shows_prompts).and_then(|author| author.prompt.clone()),
            started: turn.started.to_string(),
            ended: turn.ended.to_string(),
            added: counts.clone().map(|(added, _)| u64::from(*added)).sum(),
            removed: counts.map(|(_, removed)| u64::from(*removed)).sum(),
            files: turn.changes.iter().zip(&turn.lines).map(describe_file).collect(),
            replayable: replays && author.is_some_and(|author| replay::can_read(&author.agent)),
            traces: turn.traces,
            warnings: turn.warnings.to_wire(),
        }
    }
}

fn describe_file((change, lines): (&FileChange, &Option<(u32, u32)>)) -> TurnFile {
    let [old_mode, new_mode] =
        [&change.before, &change.after].map(|side| Some(side.as_ref()?.mode.octal().to_owned()));
    let (added, removed) = lines.unzip();
    TurnFile {
        path: change.path.to_string(),
        old_path: change.renamed_from.as_ref().map(ToString::to_string),
        status: change.status().to_wire(),
        old_mode,
        new_mode,
        added,
        removed,
        note: change.omission_note().to_wire(),
    }
}
