//! `debriefctl replay turns`.

use debrief_proto::replay::{ListTurns, Turn};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::timeline::format_name;
use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

pub(super) fn run(context: &mut Context, file: Option<String>) -> Result<Outcome> {
    let list =
        context.call(&ListTurns { workspace: context.workspace(), file, homes: super::homes() })?;
    context.emit(&list, |out| {
        if list.turns.is_empty() {
            writeln!(out, "Nothing to replay in {}", style::line(&list.file))?;
            return style::warnings(out, &list.warnings);
        }
        let (format, session) = (format_name(list.format), style::line(&list.session_id));
        writeln!(out, "{}, session {session}", paint(style::HEADING, format))?;
        writeln!(out, "{}\n", paint(style::QUIET, style::line(&list.file)))?;
        let mut rows =
            vec![["TURN", "TIME", "TOOLS", "PROMPT"].map(|word| paint(style::QUIET, word))];
        rows.extend(list.turns.iter().map(row));
        style::table(out, &rows)?;
        style::warnings(out, &list.warnings)
    })
}

fn row(turn: &Turn) -> [String; 4] {
    let time = turn.time.as_deref().and_then(|time| time.parse::<Timestamp>().ok());
    let local =
        |time: Timestamp| TimeZone::system().to_datetime(time).strftime("%F %R").to_string();
    let mark = if turn.live { String::new() } else { paint(style::DOUBT, "(rewound) ") };
    [
        paint(style::NAME, format!("{:4}", turn.index)),
        time.map_or_else(|| "-".to_owned(), local),
        format!("{:5}", turn.tool_calls),
        mark + &style::line(&turn.prompt),
    ]
}
