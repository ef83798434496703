//! A walkthrough for a pull request.

use debrief_proto::exchange::{Exported, ExportedStep};
use debrief_proto::{Level, Warning};

use super::escape;
use crate::cli::reading::outline::{self, CodeLine, Mark};
use crate::cli::reading::syntax;
use crate::cli::traces::{badge, code};

pub(super) fn document(export: &Exported) -> String {
    let mut blocks = vec![format!("# {}", escape::words(&export.info.name))];
    blocks.push(escape::words(&super::facts(export)));
    blocks.extend(super::faults(export).iter().map(|fault| quote("Warning", fault)));
    blocks.extend(export.summary.as_deref().map(escape::prose));
    let mut stops = 0;
    for entry in &export.steps {
        let step = &entry.step;
        let heading = "#".repeat((step.depth + 2).min(6));
        let title = escape::words(&outline::label(step));
        if step.stop {
            stops += 1;
            blocks.extend([format!("{heading} {stops}. {title}"), escape::prose(&step.text)]);
            blocks.extend(code_blocks(entry));
            blocks.extend(remarks(entry));
        } else if outline::opens_section(step) {
            blocks.push(format!("{heading} {title}"));
        }
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

/// A step's place, badge, warnings and code.
pub(super) fn code_blocks(entry: &ExportedStep) -> Vec<String> {
    let (Some(path), Some((label, confidence))) = (&entry.step.path, super::origin(entry)) else {
        return Vec::new();
    };
    let mut place = escape::code(&code::location(path, entry.step.range));
    if let Some(address) = &entry.permalink {
        place = escape::link(&place, address);
    }
    let word = badge::confidence(confidence).0;
    let mut blocks = vec![format!("{place} · {} · {word}", escape::words(&label))];
    blocks.extend(super::warnings(entry).map(warning));
    let lines = super::code_lines(entry);
    match &entry.diff {
        Some(_) if lines.is_empty() => blocks.push(code::NO_DIFFERENCE.to_owned()),
        Some(_) => blocks.push(escape::fence("diff", &listing(&lines))),
        None if lines.is_empty() => {}
        None => blocks.push(escape::fence(syntax::language(path).unwrap_or(""), &listing(&lines))),
    }
    blocks
}

pub(super) fn warning(warning: &Warning) -> String {
    match warning.level {
        Level::Note => format!("*{}*", escape::words(&warning.message)),
        _ => quote("Warning", &warning.message),
    }
}

/// What the author flagged, and what the reviewer asked for.
pub(super) fn remarks(entry: &ExportedStep) -> impl Iterator<Item = String> {
    let risks = entry.step.risks.iter().map(|risk| quote("Risk", &outline::risk(risk)));
    risks.chain(entry.step.comment.iter().map(|comment| quote("Comment", comment)))
}

fn quote(label: &str, text: &str) -> String {
    format!("> **{label}:** {}", escape::words(text))
}

fn listing(lines: &[CodeLine<'_>]) -> String {
    let last = lines.iter().filter_map(|line| line.number).max();
    let digits = last.unwrap_or(0).to_string().len();
    let rows = lines.iter().map(|line| {
        let sign = match line.mark {
            Mark::Context => ' ',
            Mark::Highlight => '>',
            Mark::Added => '+',
            Mark::Removed => '-',
            Mark::Gap => return format!("  {:digits$} ┆", ""),
        };
        let space = if line.text.is_empty() { "" } else { " " };
        format!("{sign} {:digits$} │{space}{}", line.number.unwrap_or(0), line.text)
    });
    rows.collect::<Vec<_>>().join("\n")
}
