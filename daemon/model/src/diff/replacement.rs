//! Proposing the lines that stand in the place of changed ones. No highlight moves by this alone.

use super::{ChangedRun, between};
use crate::text::{Range, Text};

/// How many lines are added on one side to take in the rest of a statement.
const STATEMENT_LIMIT: usize = 200;

type Lines = std::ops::Range<usize>;

/// The lines of `new` that replace a range of `old`. `None` if it was deleted, or the whole
/// file was written anew.
pub fn replacement(old: &Text, range: Range, new: &Text) -> Option<Range> {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let own = range.start_line.checked_sub(1)? as usize..range.end_line as usize;
    let own_lines = old.get(own.clone()).filter(|lines| !lines.is_empty())?;
    let changes = between(old.iter().copied(), new.iter().copied());
    let wide = span_of(&changes, own.start).start..span_of(&changes, own.end - 1).end;
    let found = with_same_words(own_lines, &new, &wide).unwrap_or(wide);
    let is_rewritten = found.len() == new.len() && own.len() < old.len();
    let found = Some(found).filter(|found| !found.is_empty() && !is_rewritten)?;
    let whole = balanced(&new, found.clone(), unmatched(own_lines)).unwrap_or(found);
    Some(Range::lines(whole.start as u32 + 1, whole.end as u32))
}

/// Where a line of the left side is on the right: itself, or all of the change that it is in.
fn span_of(changes: &[ChangedRun], line: usize) -> Lines {
    match changes[..changes.partition_point(|change| change.left.start <= line)].last() {
        Some(change) if change.left.contains(&line) => change.right.clone(),
        Some(change) => {
            let at = change.right.end + (line - change.left.end);
            at..at + 1
        }
        None => line..line + 1,
    }
}

/// A formatter changes many lines at once, but no word. Gives the one place near `wide` that has
/// the same words, since a diff may pair a line with the wrong one of several alike.
fn with_same_words(own: &[&str], new: &[&str], wide: &Lines) -> Option<Lines> {
    let words = |line: &&str| -> String {
        let words = line.split(|character: char| !character.is_alphanumeric() && character != '_');
        words.filter(|word| !word.is_empty()).flat_map(|word| [word, " "]).collect()
    };
    let wanted: String = [" ".to_owned()].into_iter().chain(own.iter().map(words)).collect();
    let near = wide.start.saturating_sub(own.len())..new.len().min(wide.end + own.len());
    let (mut all, mut ends) = (" ".to_owned(), Vec::new());
    for line in &new[near.clone()] {
        all += &words(line);
        ends.push(all.len());
    }
    let at = all.find(&wanted).filter(|at| wanted.len() > 1 && all.rfind(&wanted) == Some(*at))?;
    let line_of = |offset| near.start + ends.partition_point(|end| *end <= offset);
    Some(line_of(at + 1)..line_of(at + wanted.len() - 1) + 1)
}

/// Widens lines until they leave no more brackets unmatched than the old ones did.
fn balanced(lines: &[&str], mut found: Lines, allowed: (usize, usize)) -> Option<Lines> {
    let mut counts = unmatched(&lines[found.clone()]);
    for _ in 0..STATEMENT_LIMIT {
        if counts.0 > allowed.0 {
            found.start = found.start.checked_sub(1)?;
            counts = joined(unmatched(&lines[found.start..=found.start]), counts);
        } else if counts.1 > allowed.1 {
            counts = joined(counts, unmatched(lines.get(found.end..=found.end)?));
            found.end += 1;
        } else {
            return Some(found);
        }
    }
    None
}

/// How many brackets the lines close without opening, and open without closing.
fn unmatched(lines: &[&str]) -> (usize, usize) {
    lines.iter().flat_map(|line| line.bytes()).fold((0, 0), |counts, byte| match byte {
        b'(' | b'[' | b'{' => joined(counts, (0, 1)),
        b')' | b']' | b'}' => joined(counts, (1, 0)),
        _ => counts,
    })
}

fn joined(first: (usize, usize), second: (usize, usize)) -> (usize, usize) {
    let matched = first.1.min(second.0);
    (first.0 + second.0 - matched, first.1 + second.1 - matched)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lines are separated by `|`.
    fn proposed(old: &str, first: u32, last: u32, new: &str) -> Option<String> {
        let [old, new] = [old, new].map(|text| Text::new(text.replace('|', "\n")));
        let range = replacement(&old, Range::lines(first, last), &new)?;
        Some(new.highlighted(Some(range)).collect::<Vec<_>>().join("|"))
    }

    #[test]
    fn a_statement_that_was_split_or_joined_is_proposed_whole() {
        let (joined, split) =
            ("a|x = f(p,q)|y = g(r,s)|b", "top|a|x = f(|  p,|  q,|)|y = g(|  r,|  s,|)|b");
        assert_eq!(proposed(joined, 2, 2, split).unwrap(), "x = f(|  p,|  q,|)");
        assert_eq!(proposed(joined, 3, 4, split).unwrap(), "y = g(|  r,|  s,|)|b");
        assert_eq!(proposed(split, 4, 4, joined).unwrap(), "x = f(p,q)");
    }

    #[test]
    fn changed_words_take_the_whole_change_and_its_closing_bracket() {
        assert_eq!(proposed("a|f(p)|b", 2, 2, "new|a|f(|  q,|)|b").unwrap(), "f(|  q,|)");
        assert_eq!(proposed("g(|f(p)|)|b", 2, 2, "f(|q|)|b").unwrap(), "f(|q|)");
    }

    #[test]
    fn lines_added_inside_count_and_those_beside_do_not() {
        assert_eq!(proposed("a|b|c|d", 2, 3, "a|x|b|y|c|z|d").unwrap(), "b|y|c");
        assert_eq!(proposed("if a {|b|}", 1, 1, "if c {|b|}").unwrap(), "if c {");
    }

    #[test]
    fn nothing_replaces_deleted_lines() {
        assert_eq!(proposed("a|b|c", 2, 2, "a|c"), None);
        assert_eq!(proposed("a", 2, 2, "a|c"), None);
        assert_eq!(proposed("a|b|c", 2, 2, "x|y|z"), None);
    }
}
