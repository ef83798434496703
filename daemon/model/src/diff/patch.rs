//! Differences in the form that `git apply` takes.

use super::{
    BOM, ChangedRun, Hunk, exact_changes, exact_lines, origin, raw_lines, split_ending,
    with_context,
};
use crate::checkpoint::{FileChange, FilePath};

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
    of_lines(left, right, &exact_hunks(old, &new, &exact_changes(old, &new).runs))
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
    let (old_name, new_name) =
        (FilePath::new(left_path).quoted("a/"), FilePath::new(right_path).quoted("b/"));
    let body = body(left.content.map(|_| &*old_name), right.content.map(|_| &*new_name), hunks);
    format!("diff --git {old_name} {new_name}\n{event}{body}")
}

/// A file's whole change, byte for byte, with its modes and its names. An absent side is empty.
/// `runs` are their [`exact_changes`].
pub fn of_change(change: &FileChange, before: &str, after: &str, runs: &[ChangedRun]) -> String {
    let (old, new) = (change.before.as_ref(), change.after.as_ref());
    let (old_name, new_name) = (change.old_path().quoted("a/"), change.path.quoted("b/"));
    let mut patch = format!("diff --git {old_name} {new_name}\n");
    match (old.map(|it| it.mode), new.map(|it| it.mode)) {
        // Git changes a file's type by deleting it and adding another.
        (Some(old), Some(new)) if old != new && !(old.is_regular() && new.is_regular()) => {
            let whole = FileChange { renamed_from: None, ..change.clone() };
            let deleted =
                FileChange { path: change.old_path().clone(), after: None, ..whole.clone() };
            let added = FileChange { before: None, ..whole };
            let sides = [(deleted, before, ""), (added, "", after)];
            let patches =
                sides.map(|(it, old, new)| of_change(&it, old, new, &exact_changes(old, new).runs));
            return patches.concat();
        }
        (Some(old), Some(new)) if old != new => {
            patch += &format!("old mode {}\nnew mode {}\n", old.octal(), new.octal());
        }
        (None, Some(new)) => patch += &format!("new file mode {}\n", new.octal()),
        (Some(old), None) => {
            patch += &format!("deleted file mode {}\n", old.octal());
            // Without this, git 2.47 undoes the deletion of a symlink or a script with a plain file.
            if !old.is_plain() {
                patch += &format!("new mode {}\n", old.octal());
            }
        }
        _ => {}
    }
    if let Some(from) = &change.renamed_from {
        patch +=
            &format!("rename from {}\nrename to {}\n", from.quoted(""), change.path.quoted(""));
    }
    let hunks = exact_hunks(before, after, runs);
    patch + &body(old.map(|_| &*old_name), new.map(|_| &*new_name), &hunks)
}

/// Hunks whose lines have their endings, and in which any byte counts.
fn exact_hunks(old: &str, new: &str, runs: &[ChangedRun]) -> Vec<Hunk> {
    with_context(&exact_lines(old), &exact_lines(new), runs)
}

/// What follows a file's header. An absent side has no name.
fn body(old_name: Option<&str>, new_name: Option<&str>, hunks: &[Hunk]) -> String {
    let mut patch = String::new();
    if !hunks.is_empty() {
        patch += &(file_line("---", old_name) + &file_line("+++", new_name));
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
