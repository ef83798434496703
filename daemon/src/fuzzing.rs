//! What must hold of each reader, whatever its input. `fuzz/` looks for inputs that break it.

use std::path::{Component, Path};

use debrief_model::path::{RelPath, Root};
use debrief_model::text::Text;
use debrief_model::tour::{Tour, pattern};
use debrief_model::trace::{Reference, TraceFile, narration};

use crate::server::Envelope;

/// Panics if a reader mishandles the bytes, and gives whether it made anything of them.
pub type Check = fn(&[u8]) -> bool;

/// Each has a folder of inputs in `fuzz/inputs/`.
pub const READERS: [(&str, Check); 6] = [
    ("trace", trace),
    ("ref", reference),
    ("path", path),
    ("chat", |bytes| debrief_chat::exercise(bytes).is_ok()),
    ("tour", tour),
    ("request", request),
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
