//! From quoted code to its lines. Only an exact match counts; near ones are offered, never taken.

use crate::error::{Error, ErrorKind, Result};
use crate::text::{Range, Text};
use crate::words::located_line;

/// How many matches are listed.
const MATCH_LIMIT: usize = 20;
const NEAR_LIMIT: usize = 5;
/// How alike two lines must be for one to be offered, from 0 to 1.
const LIKENESS: f64 = 0.5;

/// The lines of the one match of `quote` that starts `within` these lines, or anywhere.
pub fn find(text: &Text, path: &str, quote: &str, within: Option<Range>) -> Result<Range> {
    let quote = quote.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if quote.trim().is_empty() {
        return Err(Error::new(ErrorKind::BadInput, "the quote is blank"));
    }
    let lines: Vec<&str> = text.lines().collect();
    let core = quote.trim_matches('\n');
    // A final newline may be the author's, who means a line's end, or only the shell's.
    let mut starts = matches(&lines, quote.trim_start_matches('\n'), within);
    if starts.is_empty() {
        starts = matches(&lines, core, within);
    }
    let row = |index: usize| located_line(path, index + 1, lines[index]);
    match starts[..] {
        [start] => Ok(Range {
            start_line: start as u32 + 1,
            end_line: (start + core.split('\n').count()) as u32,
            ..Range::default()
        }),
        [] => {
            let (why, near) = near_misses(&lines, core);
            let place = within.map_or(String::new(), |_| " at those lines".to_owned());
            Err(Error::new(ErrorKind::NotFound, format!("the quote is not in {path}{place}{why}"))
                .details(near.into_iter().map(row))
                .hint("Read the file, and copy the code exactly."))
        }
        _ => {
            let more = if starts.len() > MATCH_LIMIT { "more than " } else { "" };
            starts.truncate(MATCH_LIMIT);
            let cause = format!("the quote is in {more}{} places in {path}", starts.len());
            Err(Error::new(ErrorKind::Ambiguous, cause)
                .details(starts.into_iter().map(row))
                .hint("Quote more of the code, or also give the line at which it starts."))
        }
    }
}

/// The lines, from 0, at which a match starts. Matches may overlap.
fn matches(lines: &[&str], quote: &str, within: Option<Range>) -> Vec<usize> {
    let (first, last) = within.map_or((1, u32::MAX), |range| (range.start_line, range.end_line));
    let mut line = first.saturating_sub(1) as usize;
    let body: String = lines.iter().skip(line).flat_map(|line| [line, "\n"]).collect();
    let (mut rest, mut starts) = (body.as_str(), Vec::new());
    while let Some(at) = rest.find(quote).filter(|_| starts.len() <= MATCH_LIMIT) {
        line += rest[..at].matches('\n').count();
        if line >= last as usize {
            break;
        }
        starts.push(line);
        rest = rest[at..].split_once('\n').map_or("", |(_, later)| later);
        line += 1;
    }
    starts
}

/// The lines that the author may have meant, and the words that introduce them.
fn near_misses(lines: &[&str], quote: &str) -> (&'static str, Vec<usize>) {
    let squeeze = |line: &str| line.split_whitespace().collect::<String>();
    let quoted: Vec<String> = quote.trim().lines().map(squeeze).collect();
    let squeezed: Vec<String> = lines.iter().copied().map(squeeze).collect();
    let loose =
        matches(&Vec::from_iter(squeezed.iter().map(String::as_str)), &quoted.join("\n"), None);
    if !loose.is_empty() {
        return ("; white space aside, it is here", loose.into_iter().take(NEAR_LIMIT).collect());
    }
    let opening: String = quoted[0].chars().take(200).collect();
    let likeness = |line: &String| strsim::sorensen_dice(line, &opening);
    let mut alike: Vec<(f64, usize)> = squeezed.iter().map(likeness).zip(0..).collect();
    alike.retain(|(likeness, _)| *likeness >= LIKENESS);
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    // Of each place, the line to show is the first that was misquoted.
    let misquoted = |start: usize| {
        let mut pairs = squeezed[start..].iter().zip(&quoted);
        start + pairs.position(|(line, quoted)| !line.contains(quoted)).unwrap_or(0)
    };
    let near: Vec<_> =
        alike.into_iter().take(NEAR_LIMIT).map(|(_, start)| misquoted(start)).collect();
    (if near.is_empty() { "" } else { "; these lines come nearest" }, near)
}
