//! Differences in the form that `git apply` takes.

use super::{BOM, ChangedRun, Hunk, between, origin, raw_lines, split_ending, with_context};

/// One side of a patch.
pub struct File<'a> {
    /// From the root of the work tree.
    pub path: String,
    /// `None` if the file is absent.
    pub content: Option<&'a str>,
}

/// A patch that applies to the left side's very bytes. Empty when nothing differs.
pub fn write(left: &File<'_>, right: &File<'_>, changes: &[ChangedRun]) -> String {
    if changes.is_empty() && left.content.is_some() == right.content.is_some() {
        return String::new();
    }
    let old = left.content.unwrap_or_default();
    let new = match (left.content, right.content) {
        (Some(old), Some(new)) => in_style_of(old, new, changes),
        (_, new) => new.unwrap_or_default().to_owned(),
    };
    let [old, new] = [old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let exact = between(old.iter().copied(), new.iter().copied());
    of_lines(left, right, &with_context(&old, &new, &exact))
}

/// A patch of hunks whose files are not known whole. It touches no line that they lack.
pub fn of_hunks(left: &File<'_>, right: &File<'_>, hunks: &[Hunk]) -> String {
    let changing = hunks.iter().filter(|hunk| hunk.lines.iter().any(|line| !line.starts_with(' ')));
    let ended = |hunk: &Hunk| Hunk {
        lines: hunk.lines.iter().map(|line| format!("{line}\n")).collect(),
        ..*hunk
    };
    of_lines(left, right, &changing.map(ended).collect::<Vec<_>>())
}

/// The lines of these hunks have their endings.
fn of_lines(left: &File<'_>, right: &File<'_>, hunks: &[Hunk]) -> String {
    let (left_path, right_path, event) = match (left.content, right.content) {
        (None, Some(_)) => (&right.path, &right.path, "new file mode 100644\n"),
        (Some(_), None) => (&left.path, &left.path, "deleted file mode 100644\n"),
        _ if hunks.is_empty() => return String::new(),
        _ => (&left.path, &right.path, ""),
    };
    let (old_name, new_name) = (quoted("a/", left_path), quoted("b/", right_path));
    let mut patch = format!("diff --git {old_name} {new_name}\n{event}");
    if !hunks.is_empty() {
        patch += &file_line("---", left.content.map(|_| &*old_name));
        patch += &file_line("+++", right.content.map(|_| &*new_name));
    }
    for hunk in hunks {
        patch += &format!(
            "@@ -{},{} +{},{} @@\n",
            hunk.left_start, hunk.left_lines, hunk.right_start, hunk.right_lines
        );
        for line in &hunk.lines {
            patch += line;
            if !line.ends_with('\n') {
                patch += "\n\\ No newline at end of file\n";
            }
        }
    }
    patch
}

/// The new text with the old one's BOM and line endings, so that only real changes are left.
fn in_style_of(old: &str, new: &str, changes: &[ChangedRun]) -> String {
    let first_ending =
        |text| raw_lines(text).map(|line| split_ending(line).1).find(|end| !end.is_empty());
    let restyled = first_ending(old).filter(|ending| Some(*ending) != first_ending(new));
    let old_lines: Vec<_> = raw_lines(old).collect();
    let mut text = String::from(if old.starts_with(BOM) { BOM } else { "" });
    for (position, line) in raw_lines(new).enumerate() {
        match (origin(changes, position), split_ending(line), restyled) {
            (Some(at), ..) => text += old_lines[at],
            (None, (bare, "\n" | "\r\n"), Some(ending)) => text.extend([bare, ending]),
            _ => text += line,
        }
    }
    text
}

/// A tab ends a name that has a space in it.
fn file_line(mark: &str, name: Option<&str>) -> String {
    let name = name.unwrap_or("/dev/null");
    format!("{mark} {name}{}\n", if name.contains(' ') { "\t" } else { "" })
}

/// A name as git writes it under `core.quotePath=false`.
fn quoted(prefix: &str, path: &str) -> String {
    let is_special =
        |character: char| character.is_ascii_control() || matches!(character, '"' | '\\');
    if !path.contains(is_special) {
        return format!("{prefix}{path}");
    }
    let escape = |character| match character {
        _ if is_special(character) => format!("\\{:03o}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("\"{prefix}{}\"", path.chars().map(escape).collect::<String>())
}
