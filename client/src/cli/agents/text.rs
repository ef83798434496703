//! Comments and excerpts as people and models read them.

use std::io::{self, Write};

use debrief_proto::agent::{Excerpt, RecordedStep, Thread};

use crate::cli::style::{self, HEADING, NAME, QUIET, block, line, paint};

/// How many lines of a recorded step are echoed from each end.
const ECHOED: usize = 2;

pub(super) fn thread(out: &mut dyn Write, thread: &Thread) -> io::Result<()> {
    let step = thread.step.as_deref().map_or_else(
        || "a step that has left the trace".to_owned(),
        |step| format!("step {}", line(step)),
    );
    let state = if thread.done { " (done)" } else { "" };
    let (name, title) = (paint(NAME, line(&thread.name)), paint(HEADING, line(&thread.title)));
    writeln!(out, "{name} {}{state}, on {step}: {title}", paint(NAME, line(&thread.id)))?;
    labelled(out, "Comment:  ", &thread.text)?;
    thread.replies.iter().try_for_each(|reply| labelled(out, "Reply:    ", reply))?;
    if !thread.narration.is_empty() {
        labelled(out, "Narration:", &thread.narration)?;
    }
    let Some(code) = &thread.code else { return Ok(()) };
    labelled(out, "Code:     ", &format!("{}, as the step showed it", place(code)))?;
    numbered(code).try_for_each(|row| writeln!(out, "{row}"))?;
    style::warnings(out, &code.warnings)
}

pub(super) fn recorded(out: &mut dyn Write, step: &RecordedStep) -> io::Result<()> {
    let id = paint(NAME, line(&step.id));
    let Some(code) = &step.code else { return writeln!(out, "Recorded {id}") };
    writeln!(out, "Recorded {id} on {}", line(&place(code)))?;
    let mut rows: Vec<String> = numbered(code).collect();
    if rows.len() > 2 * ECHOED + 1 {
        rows.splice(ECHOED..rows.len() - ECHOED, [paint(QUIET, "     …")]);
    }
    rows.iter().try_for_each(|row| writeln!(out, "{row}"))?;
    style::warnings(out, &code.warnings)
}

fn place(code: &Excerpt) -> String {
    match code.range {
        None => code.path.clone(),
        Some(range) if range.start_line == range.end_line => {
            format!("{}:{}", code.path, range.start_line)
        }
        Some(range) => format!("{}:{}-{}", code.path, range.start_line, range.end_line),
    }
}

fn numbered(code: &Excerpt) -> impl Iterator<Item = String> {
    let first = code.range.map_or(1, |range| u64::from(range.start_line));
    (first..)
        .zip(&code.lines)
        .map(|(number, text)| format!("{} {}", paint(QUIET, format!("{number:>6} |")), line(text)))
}

fn labelled(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    let indent = format!("\n  {} ", " ".repeat(label.len()));
    writeln!(out, "  {} {}", paint(QUIET, label), block(text).replace('\n', &indent))
}
