//! Following lines. In these texts each character is a line, and a space is a blank one.

use std::sync::Arc;

use super::*;

fn text(lines: &str) -> Arc<Text> {
    Text::new(lines.chars().flat_map(|line| [line, '\n']).collect())
}

fn on(first: u32, last: u32) -> Placement {
    Placement { range: Some(Range::lines(first, last)), ..Placement::default() }
}

/// The first line of the highlight in `new`.
fn follow(old: &str, first: u32, last: u32, new: &str) -> Option<u32> {
    let placement = Fingerprint::of(&text(old), &on(first, last), &[]).place_in(&text(new), &[])?;
    Some(placement.range?.start_line)
}

#[test]
fn lines_are_followed_by_their_neighbours_on_both_sides_or_on_one() {
    assert_eq!(follow("abcXYdef", 4, 5, "12abcXYdef"), Some(6));
    assert_eq!(follow("abcXYdef", 4, 5, "ab  c XY d ef"), Some(7));
    assert_eq!(follow("abcXYdef", 4, 5, "abc1XYdef"), Some(5));
    assert_eq!(follow("abcXYdef", 4, 5, "1abcXY2def"), Some(5));
    assert_eq!(follow("XYdef", 1, 2, "1XYdef"), Some(2));
    assert_eq!(follow("abcXYdef", 4, 5, "1abcXY2abcXYdef"), Some(11));
}

#[test]
fn nothing_is_followed_without_neighbours_or_to_one_of_two_places() {
    assert_eq!(follow("abcXYdef", 4, 5, "abc1XY2def"), None);
    assert_eq!(follow("abcXYdef", 4, 5, "1abcXYdefabcXYdef"), None);
    assert_eq!(follow("abcXYdef", 4, 5, "1abcXY2XYdef"), None);
}

#[test]
fn one_changed_character_is_no_match() {
    assert_eq!(follow("abcXYdef", 4, 5, "1abcXydef"), None);
    assert_eq!(follow("abcX Ydef", 4, 6, "1abcX\tYdef"), None);
    assert_eq!(follow("abcXYdef", 4, 5, "1abcX Ydef"), None);
}

#[test]
fn an_edited_block_is_not_followed_to_its_copy() {
    assert_eq!(follow("abcXdef1abcXdef", 4, 4, "abcZdef1abcXdef"), None);
    assert_eq!(follow("abcXdefabcXghi", 4, 4, "abcZdefabcXghi"), None);
    assert_eq!(follow("abcXdefabcXghi", 4, 4, "1abcXdefabcXghi"), Some(5));
}

#[test]
fn lines_in_place_stay_unless_they_are_followed_elsewhere() {
    assert_eq!(follow("abcXdef", 4, 4, "123X456"), Some(4));
    assert_eq!(follow("abcXdef", 4, 4, "123XabcXdef"), Some(8));
}

#[test]
fn line_endings_and_a_bom_are_no_difference() {
    let fingerprint = Fingerprint::of(&text("aX"), &on(2, 2), &[]);
    assert!(fingerprint.is_of(&Text::new("\u{feff}a\r\nX".into())));
    assert_eq!(fingerprint.place_in(&Text::new("a\r\n\r\nX\r\n".into()), &[]), Some(on(3, 3)));
}

#[test]
fn pointers_go_with_the_highlight_or_alone_or_nowhere() {
    let written = [1, 5, 9, 13, 99];
    let fingerprint = Fingerprint::of(&text("PbcXYdefQghiR"), &on(4, 5), &written);
    let pointers = fingerprint.place_in(&text("1PbcXYdef22QghiS"), &written).unwrap().pointers;
    assert_eq!(
        written.map(|line| pointers.line_of(line)),
        [Some(2), Some(6), Some(12), None, None]
    );
}

#[test]
fn a_rebind_to_changed_lines_keeps_the_pointers_whose_own_lines_are_there() {
    let (old, new) = (text("abcXYZdefQ"), text("1abcx2Y3zdefQ"));
    let pointers = carry_pointers(&old, &on(4, 6), &new, Some(Range::lines(5, 9)), &[4, 5, 10]);
    assert_eq!([4, 5, 10].map(|line| pointers.line_of(line)), [None, Some(7), Some(13)]);
}

/// A search that compared each place line by line would not end.
#[test]
fn a_long_highlight_among_equal_lines_takes_one_pass() {
    let (blank, same) = (" ".repeat(40_000), "x".repeat(40_000));
    for lines in [blank, same] {
        assert_eq!(follow(&format!("a{lines}"), 2, 20_001, &format!("1{lines}")), Some(2));
    }
}

/// The rule, word for word and with no hash.
fn by_definition(old: &[u8], own: std::ops::Range<usize>, new: &[u8]) -> Option<usize> {
    let sides = |text: &[u8], at: usize| {
        let filled = |lines: &mut dyn Iterator<Item = &u8>| -> Vec<u8> {
            lines.filter(|line| **line != b' ').take(3).copied().collect()
        };
        (filled(&mut text[..at].iter().rev()), filled(&mut text[at + own.len()..].iter()))
    };
    let (before, after) = sides(old, own.start);
    let passing = |text: &[u8], (tests_before, tests_after): (bool, bool)| -> Vec<usize> {
        let places = text.windows(own.len()).enumerate().filter(|(_, it)| **it == old[own.clone()]);
        let passes =
            |(above, below)| (!tests_before || above == before) && (!tests_after || below == after);
        places.map(|(at, _)| at).filter(|at| passes(sides(text, *at))).collect()
    };
    let test =
        |which| if passing(old, which).len() == 1 { passing(new, which) } else { Vec::new() };
    let mut found = test((true, true));
    if found.is_empty() {
        found = [test((true, false)), test((false, true))].concat();
        found.dedup();
    }
    let in_place = (new.get(own.clone()) == Some(&old[own.clone()])).then_some(own.start);
    found.first().copied().filter(|_| found.len() == 1).or(in_place)
}

#[test]
fn the_hashes_find_just_what_the_rule_says() {
    let (mut random, mut moved) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..2_000 {
        let line = |random: &mut fastrand::Rng| b"ab c"[random.usize(..4)];
        let old: Vec<u8> = (0..random.usize(4..30)).map(|_| line(&mut random)).collect();
        let mut new = old.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..=new.len());
            let added: Vec<_> = (0..random.usize(..4)).map(|_| line(&mut random)).collect();
            new.splice(at..new.len().min(at + random.usize(..2)), added);
        }
        let start = random.usize(..old.len() - 2);
        let own = start..start + random.usize(1..=3);
        let expected = by_definition(&old, own.clone(), &new);
        let [old, new] = [old, new].map(|text| String::from_utf8(text).unwrap());
        let found = follow(&old, own.start as u32 + 1, own.end as u32, &new);
        assert_eq!(found, expected.map(|at| at as u32 + 1), "{own:?} of {old:?} in {new:?}");
        moved += usize::from(expected.is_some_and(|at| at != start));
    }
    assert!(moved > 300, "{moved}");
}
