//! `debriefctl review` as a patch, or as JSON.

use std::io::{self, IsTerminal, Write};

use debrief_proto::review::{GetReview, Review, ReviewProgress, ReviewScope};

use super::reader;
use crate::Result;
use crate::cli::context::print_verbatim;
use crate::cli::style::{self, count, paint};
use crate::cli::{Context, Outcome};

pub(super) fn run(context: &mut Context, scope: ReviewScope) -> Result<Outcome> {
    let review = context.call(&GetReview {
        workspace: context.workspace(),
        scope,
        reader: Some(reader()),
        patch: !context.json,
        ..GetReview::default()
    })?;
    let patch = review.patch.as_deref().unwrap_or_default();
    if !context.json {
        // The patch is what was asked for, so a closed standard error must not hold it back.
        let _ = remarks(&mut anstream::stderr(), &review);
    }
    if context.json || io::stdout().is_terminal() {
        return context.emit(&review, |out| {
            patch.lines().try_for_each(|line| writeln!(out, "{}", style::line(line)))
        });
    }
    print_verbatim(patch.as_bytes())?;
    Ok(Outcome::Done)
}

/// What is compared, and what the patch cannot show.
fn remarks(out: &mut dyn Write, review: &Review) -> io::Result<()> {
    let Review { title, progress, .. } = review;
    let title = paint(style::HEADING, style::line(title));
    write!(out, "{title}. {}.", unread_in_words(progress))?;
    if let Some(trace) = &review.trace {
        let lines = count(progress.lines as usize, "line");
        write!(out, " {} explains {} of {lines}.", style::line(trace), progress.explained_lines)?;
    }
    writeln!(out)?;
    style::warnings(out, &review.warnings)?;
    review.files.iter().try_for_each(|file| style::warnings(out, &file.notes))
}

/// `Unread: 12 lines in 2 files`.
pub(super) fn unread_in_words(progress: &ReviewProgress) -> String {
    let amount = |lines: u64, files| {
        format!("{} in {}", count(lines as usize, "line"), count(files, "file"))
    };
    match progress {
        ReviewProgress { files: 0, unread_files: 0, .. } => "Nothing has changed".to_owned(),
        ReviewProgress { unread_files: 0, .. } => {
            format!("All is read: {}", amount(progress.lines, progress.files))
        }
        _ => format!("Unread: {}", amount(progress.unread_lines, progress.unread_files)),
    }
}
