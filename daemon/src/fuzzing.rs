//! What must hold of each reader, whatever its input. `fuzz/` looks for inputs that break it.

use std::path::{Component, Path};

use debrief_model::diff::{self, patch};
use debrief_model::document::Document;
use debrief_model::fingerprint_file::FingerprintFile;
use debrief_model::path::{RelPath, Root};
use debrief_model::pin_file::PinnedStep;
use debrief_model::review::MarkShard;
use debrief_model::text::Text;
use debrief_model::thread::Threads;
use debrief_model::tour::{Tour, pattern};
use debrief_model::trace::{Reference, TraceFile, narration};
use debrief_model::turn::Turn;

use crate::server::Envelope;

/// Panics if a reader mishandles the bytes, and gives whether it made anything of them.
pub type Check = fn(&[u8]) -> bool;

/// Each has a folder of inputs in `fuzz/inputs/`.
pub const READERS: [(&str, Check); 9] = [
    ("trace", trace),
    ("ref", reference),
    ("path", path),
    ("chat", |bytes| debrief_chat::exercise(bytes).is_ok()),
    ("tour", tour),
    ("request", request),
    ("fingerprints", fingerprints),
    ("change", change),
    ("document", document),
];

fn root() -> Root<'static> {
    Root::literal(Path::new("/workspace"))
}

fn trace(bytes: &[u8]) -> bool {
    let parse = |bytes: &[u8], earlier| TraceFile::parse(bytes.to_vec(), root(), earlier);
    let Ok(whole) = parse(bytes, None) else { return false };
    let steps = |file: &TraceFile| -> Vec<_> {
        file.events.iter().map(|event| (event.key, event.line, event.span.clone())).collect()
    };
    // A trace that was read while it grew is the same trace.
    let starts =
        [bytes.len() / 2, bytes.len().saturating_sub(2)].map(|end| parse(&bytes[..end], None));
    for start in starts.iter().flatten() {
        let resumed = parse(bytes, Some(start)).expect("it was read whole");
        assert_eq!(steps(&resumed), steps(&whole));
    }
    for event in whole.events.iter().take(3) {
        let (words, pointers) = narration::split(&event.narration);
        assert!(pointers.iter().all(|pointer| pointer.offset <= words.chars().count()));
        // A comment is read back, and changes no step.
        let comment = "a \"comment\"\n";
        if let Ok(edited) = whole.commented(event, Some(comment)) {
            let edited = parse(&edited, None).expect("it was read before");
            assert_eq!(edited.version(), whole.version());
            assert_eq!(edited.events[event.index - 1].comment.as_deref(), Some(comment));
        }
    }
    !whole.events.is_empty()
}

fn reference(bytes: &[u8]) -> bool {
    let reference = Reference::parse(&String::from_utf8_lossy(bytes), root());
    reference.path.inspect(stays_inside).is_some()
}

fn path(bytes: &[u8]) -> bool {
    let path = root().parse(&String::from_utf8_lossy(bytes));
    path.inspect(stays_inside).is_some()
}

fn stays_inside(path: &RelPath) {
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    assert!(Path::new(path.as_str()).components().all(is_plain), "{path}");
    // The store writes a path down and reads it again.
    assert_eq!(RelPath::parse(path.as_str()).as_ref(), Some(path));
}

fn tour(bytes: &[u8]) -> bool {
    let Ok(tour) = Tour::parse(bytes) else { return false };
    let text = Text::new("fn main() {\r\n    // CT1.1 é\n}\n".to_owned());
    for step in tour.steps.iter().take(3) {
        if let Ok(Some(range)) = pattern::locate(&step.anchor, &text) {
            assert!((1..=range.end_line).contains(&range.start_line), "{range:?}");
        }
    }
    true
}

fn request(bytes: &[u8]) -> bool {
    let Err(refusal) = Envelope::parse(bytes) else { return true };
    assert_eq!(memchr::memchr(b'\n', &refusal), Some(refusal.len() - 1));
    let refusal: serde_json::Value = serde_json::from_slice(&refusal).expect("a refusal is JSON");
    assert_eq!(refusal["error"]["data"]["kind"], "invalidRequest");
    false
}

/// A pin file's entries have the same form.
fn fingerprints(bytes: &[u8]) -> bool {
    let file = FingerprintFile::parse(&String::from_utf8_lossy(bytes));
    assert_eq!(FingerprintFile::parse(&file.to_text()).to_text(), file.to_text());
    let text = Text::new("one\n\ntwo\none\n".to_owned());
    for step in file.to_text().lines().flat_map(serde_json::from_str::<PinnedStep>) {
        let found = step.shown.fingerprint.and_then(|it| it.place_in(&text, &[0, 1, u32::MAX]));
        found.inspect(|placement| _ = text.highlighted(placement.range).count());
    }
    file.damage.is_none()
}

/// Two versions of a file, with a form feed between them. No changed line may be left out.
fn change(bytes: &[u8]) -> bool {
    let both = String::from_utf8_lossy(bytes);
    let Some((left, right)) = both.split_once('\u{c}') else { return false };
    let (mut lines, new) = (diff::exact_lines(left), diff::exact_lines(right));
    for run in diff::exact_changes(left, right).runs.into_iter().rev() {
        lines.splice(run.left, new[run.right].iter().copied());
    }
    assert_eq!(lines.concat(), right);
    let changes = diff::changes(left, right);
    let [old, new] =
        [left, right].map(|content| patch::File { path: "a".to_owned(), content: Some(content) });
    patch::write(&old, &new, &changes);
    !diff::hunks(left, right, &changes).is_empty()
}

/// The value of a stored turn, set of marks or set of threads.
fn document(bytes: &[u8]) -> bool {
    fn is_read<D: Document>(bytes: &[u8]) -> bool {
        let Ok(value) = serde_json::from_slice::<D>(bytes) else { return false };
        let written = serde_json::to_vec(&value).expect("what was read can be written");
        assert!(serde_json::from_slice::<D>(&written).is_ok());
        true
    }
    is_read::<Turn>(bytes) | is_read::<MarkShard>(bytes) | is_read::<Threads>(bytes)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn every_seed_is_read_and_every_find_is_handled() {
        for (name, check) in READERS {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/inputs").join(name);
            let files: Vec<_> = fs::read_dir(folder).unwrap().map(Result::unwrap).collect();
            assert!(!files.is_empty(), "{name}");
            for file in files {
                let is_find = file.file_name().to_string_lossy().starts_with("find-");
                assert!(check(&fs::read(file.path()).unwrap()) || is_find, "{file:?}");
            }
        }
    }
}
