use super::*;
use crate::digest::ContentId;
use crate::text::Text;

#[test]
fn any_name_is_read_back_as_it_is_shown() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces: [&[u8]; 9] =
        [b"a", b"\"", b"\\", b"\n", b"\xff", "é".as_bytes(), b"101", b" ", b"/b"];
    for _ in 0..2_000 {
        let parts = (0..random.usize(1..6)).map(|_| pieces[random.usize(..pieces.len())]);
        let path = FilePath::new(parts.collect::<Vec<_>>().concat());
        assert_eq!(FilePath::parse(&path.to_string()), path);
    }
    assert_eq!(FilePath::new(b"caf\xe9.txt").to_string(), r#""caf\351.txt""#);
}

#[test]
fn a_stored_name_cannot_leave_the_work_tree() {
    for name in ["/etc/passwd", "a/../../b", r#""\056./b""#] {
        assert!(serde_json::from_value::<FilePath>(name.into()).is_err(), "{name}");
    }
}

#[test]
fn a_name_of_left_out_files_stands_for_those_alone() {
    let covered = |name: &str| {
        let paths = ["a", "src/a", "src/deep/a", "src2/a"].into_iter();
        paths
            .filter(|path| FilePath::new(name).stands_for(&FilePath::new(path)))
            .collect::<Vec<_>>()
    };
    assert_eq!(covered("src/"), ["src/a", "src/deep/a"]);
    assert_eq!(covered("src/*"), ["src/a"]);
    assert_eq!(covered("*"), ["a"]);
}

#[test]
fn a_rename_needs_half_of_the_lines_and_prefers_the_same_name() {
    let files = [
        ("empty", Some(""), None),
        ("new/empty", None, Some("")),
        ("new/other", None, Some("1\n2\n")),
        ("new/same", None, Some("1\n2\n")),
        ("old/same", Some("1\n2\n"), None),
        ("unlike", None, Some("a\nx\ny\nz\n")),
        ("was", Some("a\nb\nc\nd\n"), None),
        ("will", None, Some("a\nb\nc\nz\n")),
    ];
    let texts: Vec<_> = files.iter().map(|it| Text::new(it.1.or(it.2).unwrap().into())).collect();
    let version = |text: &str| FileVersion {
        mode: Mode::Plain,
        content: Content::Text(ContentId::of(text.as_bytes())),
    };
    let changes = files.map(|(path, before, after)| FileChange {
        path: FilePath::new(path),
        renamed_from: None,
        before: before.map(version),
        after: after.map(version),
    });
    let paired = pair_renames(changes.into(), &|id| texts.iter().find(|it| it.id() == id).cloned());
    let renames =
        paired.iter().filter_map(|it| Some(format!("{} {}", it.renamed_from.as_ref()?, it.path)));
    assert_eq!(renames.collect::<Vec<_>>(), ["old/same new/same", "was will"]);
    assert_eq!(paired.len(), 6);
}
