//! Changes that a reader seldom wants to read line by line. They start folded, and still count.

use super::{ChangedFile, HunkLines};
use crate::checkpoint::FilePath;
use crate::diff::within_lines;
use crate::warning::{Code, Warning};

const LOCK_FILES: [&str; 24] = [
    ".terraform.lock.hcl",
    "Cargo.lock",
    "Gemfile.lock",
    "MODULE.bazel.lock",
    "Package.resolved",
    "Pipfile.lock",
    "Podfile.lock",
    "bun.lock",
    "composer.lock",
    "deno.lock",
    "flake.lock",
    "go.sum",
    "go.work.sum",
    "gradle.lockfile",
    "mix.lock",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "pdm.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pubspec.lock",
    "uv.lock",
    "yarn.lock",
];
const GENERATED_ENDINGS: [&str; 10] = [
    ".css.map", ".g.dart", ".js.map", ".min.css", ".min.js", ".pb.cc", ".pb.go", ".pb.h", "_pb2.py",
    "_pb2_grpc.py",
];
/// In these, a line's indentation is part of its meaning.
const INDENTED_ENDINGS: [&str; 15] = [
    ".coffee", ".elm", ".fs", ".gd", ".hs", ".mk", ".nim", ".pug", ".py", ".pyi", ".sass", ".scala",
    ".yaml", ".yml", "akefile",
];
/// How far into a file a generator's notice is looked for.
const NOTICE_LINES: usize = 5;

/// Why a file starts folded. `is_generated` is what its git attributes say, if anything.
pub fn of_file(file: &ChangedFile, hunks: &[HunkLines], is_generated: Option<bool>) -> Option<Warning> {
    let path = &file.change.path;
    // A notice that comes with the change must not fold an edit to a file that had none.
    let has_notices = || {
        let sides = [&file.change.before, &file.change.after].into_iter().zip(file.contents());
        sides.filter(|(version, _)| version.is_some()).all(|(_, text)| has_notice(text))
    };
    let (code, predicate) = if LOCK_FILES.iter().any(|name| name.as_bytes() == path.file_name()) {
        (Code::LockFile, "is a lock file")
    } else if is_generated.unwrap_or_else(|| ends_in(path, &GENERATED_ENDINGS) || has_notices()) {
        (Code::Generated, "is generated")
    } else if !hunks.is_empty() && hunks.iter().all(|hunk| hunk.is_white_space) {
        (Code::WhiteSpace, "changed only in white space")
    } else {
        return None;
    };
    Some(Warning::new(code, format!("{path} {predicate}.")))
}

/// Whether two runs of lines have the same words, and where it matters the same indentation.
pub(super) fn is_white_space(path: &FilePath, removed: &[&str], added: &[&str]) -> bool {
    fn visible<'a>(lines: &[&'a str], is_indented: bool) -> impl Iterator<Item = &'a str> {
        lines.iter().filter(|line| !line.trim().is_empty()).flat_map(move |line| {
            let indentation = is_indented.then(|| &line[..line.len() - line.trim_start().len()]);
            let words = within_lines::words(line).into_iter();
            indentation.into_iter().chain(words.filter(|word| !word.trim().is_empty()))
        })
    }
    let is_indented = ends_in(path, &INDENTED_ENDINGS);
    visible(removed, is_indented).eq(visible(added, is_indented))
}

fn ends_in(path: &FilePath, endings: &[&str]) -> bool {
    endings.iter().any(|ending| path.bytes().ends_with(ending.as_bytes()))
}

fn has_notice(text: &str) -> bool {
    text.lines().take(NOTICE_LINES).any(|line| {
        line.contains(concat!("@", "generated"))
            || (line.contains("DO NOT EDIT") && line.to_lowercase().contains("generated"))
    })
}
