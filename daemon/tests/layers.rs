//! The layers that the compiler cannot keep: no circle of modules, and what a crate must not know.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

const CRATES: [&str; 6] = ["model", "system", "repo", "chat", ".", "../client"];

/// Each file's path below `src/`, and its code.
fn sources(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join("src");
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    let files = WalkDir::new(&root).into_iter().map(Result::unwrap);
    let files = files.filter_map(|file| {
        let path = file.path().strip_prefix(&root).ok()?.to_str()?.strip_suffix(".rs")?;
        let code = comment.replace_all(&fs::read_to_string(file.path()).unwrap(), "").into_owned();
        (!path.contains("tests") && path != "testing").then(|| (path.to_owned(), code))
    });
    files.collect()
}

/// The names that follow `prefix` in paths, as in `prefix::a` or `prefix::{a, b}`.
fn named_after(prefix: &str, code: &str) -> BTreeSet<String> {
    let path = Regex::new(&format!(r"(?:^|[^:\w]){prefix}::(?:\{{([^;]*)\}};|(\w+))")).unwrap();
    let lists =
        path.captures_iter(code).map(|found| found.get(1).or(found.get(2)).unwrap().as_str());
    let names =
        lists.flat_map(|list| list.split(',')).filter_map(|name| name.trim().split("::").next());
    names.map(str::to_owned).collect()
}

/// The top-level modules that are left when those that depend on no other are taken away in turn.
fn modules_in_circles(sources: &[(String, String)]) -> Vec<String> {
    let root = &sources.iter().find(|(path, _)| path == "lib").unwrap().1;
    let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
    for (path, code) in sources.iter().filter(|(path, _)| path != "lib") {
        let depth = path.trim_end_matches("/mod").split('/').count();
        // An inline test module's `super` is only its own file.
        let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let upwards = vec!["super"; depth].join("::");
        let names = named_after("crate", code).into_iter().chain(named_after(&upwards, code));
        uses.entry(path.split('/').next().unwrap()).or_default().extend(names);
    }
    let modules: Vec<_> = uses.keys().map(|module| (*module, named_after(module, root))).collect();
    let mut left: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (module, names) in &uses {
        let is_used = |(other, exported): &&(&str, BTreeSet<_>)| {
            other != module && (names.contains(*other) || !names.is_disjoint(exported))
        };
        left.insert(*module, modules.iter().filter(is_used).map(|(other, _)| *other).collect());
    }
    while let Some(free) =
        left.iter().find(|(_, used)| !used.iter().any(|it| left.contains_key(it)))
    {
        left.remove(*free.0);
    }
    left.into_iter().map(|(module, used)| format!("{module} uses {}", used.join(" "))).collect()
}

#[test]
fn no_crates_modules_form_a_circle() {
    for folder in CRATES {
        assert_eq!(modules_in_circles(&sources(folder)), [""; 0], "in {folder}");
    }
}

#[test]
fn a_circle_is_found_however_it_is_spelled() {
    let circles = |back: &str| {
        let files = [("lib", "pub use a::Item;"), ("a", "use crate::b::Thing;"), ("b/inner", back)];
        modules_in_circles(&files.map(|(path, code)| (path.to_owned(), code.to_owned()))).len()
    };
    assert_eq!(circles("use super::a; use crate::c;"), 0);
    for back in ["use crate::{c, a::X};", "crate::a::f()", "use super::super::a;", "crate::Item"] {
        assert_eq!(circles(back), 2, "{back}");
    }
}

#[test]
fn the_model_knows_no_disk_clock_or_thread() {
    let outside = Regex::new(concat!(
        r"\b(fs|io|env|net|process|thread)::|\b(Instant|SystemTime)\b|::now\(",
        r"|\.(canonicalize|exists|try_exists|is_dir|is_file|is_symlink|metadata|read_dir)\(",
    ));
    for (path, code) in sources("model") {
        assert_eq!(outside.as_ref().unwrap().find(&code), None, "in {path}");
    }
}

#[test]
fn chat_takes_nothing_about_traces_from_the_model() {
    let code: String = sources("chat").into_iter().map(|(_, code)| code).collect();
    assert_eq!(
        Vec::from_iter(named_after("debrief_model", &code)),
        ["dating", "diff", "digest", "error", "words"]
    );
}
