//! Finding a tour step's lines in one version of its file.

use regex::RegexBuilder;

use super::Anchor;
use crate::text::{Range, Text};

/// The lines to highlight; `None` for a whole file. A failure gives its cause.
pub fn locate(anchor: &Anchor, text: &Text) -> Result<Option<Range>, String> {
    let (pattern, what) = match anchor {
        Anchor::Lines(range) => return Ok(Some(*range)),
        Anchor::WholeFile => return Ok(None),
        Anchor::Pattern(pattern) => (translate(pattern), format!("the pattern `{pattern}`")),
        Anchor::Marker(word) => {
            (format!(r"{}\b", regex::escape(word)), format!("the marker `{word}`"))
        }
    };
    // This engine never backtracks, so a stranger's pattern cannot hang the daemon.
    let regex = RegexBuilder::new(&pattern).multi_line(true).build().map_err(|cause| {
        let cause = cause.to_string();
        format!("{what} cannot be used: {}", cause.rsplit("error: ").next().unwrap_or_default())
    })?;
    let body = text.lines().flat_map(|line| [line, "\n"]).collect::<String>();
    let found = regex.find(&body).ok_or_else(|| format!("{what} matches nothing"))?;
    let line_at = |at: usize| memchr::memchr_iter(b'\n', &body.as_bytes()[..at]).count() as u32 + 1;
    let last_byte = found.end().saturating_sub(1).max(found.start());
    Ok(Some(Range {
        start_line: line_at(found.start()),
        end_line: line_at(last_byte),
        ..Range::default()
    }))
}

/// Rewrites what JavaScript takes literally, or as ASCII, and `regex` does not.
fn translate(pattern: &str) -> String {
    let (mut out, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(character) = rest.chars().next() {
        let after = &rest[character.len_utf8()..];
        let mut taken = character.len_utf8();
        match (character, after.chars().next()) {
            ('\\', Some(next)) => {
                taken += next.len_utf8();
                match next {
                    'd' => out += "[0-9]",
                    'D' => out += "[^0-9]",
                    'w' => out += "[0-9A-Za-z_]",
                    'W' => out += "[^0-9A-Za-z_]",
                    'b' | 'B' => out += &format!(r"(?-u:\{next})"),
                    's' | 'S' | 'f' | 'n' | 'r' | 't' | 'v' | 'x' | 'u' | 'c' | 'k' | '0'..='9' => {
                        out += &rest[..taken];
                    }
                    _ => out += &regex::escape(&rest[1..taken]),
                }
            }
            ('{', _) if !in_class && let Some(length) = count_length(after) => {
                taken += length;
                out += &rest[..taken];
            }
            ('{' | '}', _) => out.extend(['\\', character]),
            ('[' | '&' | '~', _) if in_class => out.extend(['\\', character]),
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                out.push(character);
            }
        }
        rest = &rest[taken..];
    }
    out
}

/// The length of `2}`, `2,}` or `2,3}` at the start of the text.
fn count_length(text: &str) -> Option<usize> {
    let end = text.find(|character: char| !character.is_ascii_digit() && character != ',')?;
    let is_count =
        text.starts_with(|first: char| first.is_ascii_digit()) && text[end..].starts_with('}');
    is_count.then_some(end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_javascript() {
        let text = Text::new("\u{feff}é1 Vec\r\nfn a() {\r\n  Vec<T> [x] aa\r\n}\r\n".to_owned());
        for (pattern, lines) in [
            (r"^é", (1, 1)),
            (r"a\(\) {$", (2, 2)),
            (r"Vec\<T\>", (3, 3)),
            (r"[[]x]", (3, 3)),
            (r"a{2}", (3, 3)),
            (r"^\w\w ", (2, 2)),
            (r"^[\w]+ ", (2, 2)),
            (r"^fn[\s\S]*?^}\n", (2, 4)),
        ] {
            let range = locate(&Anchor::Pattern(pattern.to_owned()), &text).unwrap().unwrap();
            assert_eq!((range.start_line, range.end_line), lines, "{pattern}");
        }
    }
}
