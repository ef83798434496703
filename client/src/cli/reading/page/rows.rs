//! The markup of a listing's rows, with syntax colours and changed words.

use std::collections::HashSet;
use std::ops::Range;

use debrief_proto::resolve;
use maud::{Markup, html};

use super::listing::{Listing, Row, Sign};
use crate::cli::reading::syntax::{Lexer, Token, Tokens};
use crate::cli::style;

/// A browser lays out this many rows without a pause that a reader would notice.
pub(in crate::cli) const BLOCK: usize = 80;
/// How far above a row the lexer may start, so as not to start inside a comment or a string.
const RUN_UP: usize = 120;
/// The rest of a longer line is folded, in bytes. A minified file would fill many screens.
const LONGEST_LINE: usize = 2000;
/// How far a class's methods are indented, at most.
const MEMBER_INDENTATION: usize = 4;
/// How many rows one of a gap's arrows opens.
const STRIDE: usize = 20;

/// A listing, and what stands out in it.
#[derive(Default)]
pub(in crate::cli) struct Rows {
    pub(in crate::cli) listing: Listing,
    pub(in crate::cli) highlight: Option<resolve::Range>,
    /// The lines that a narration points at.
    pub(in crate::cli) pointed: Vec<u32>,
    /// The hunks that are read here. Those of other steps are drawn paler.
    pub(in crate::cli) own: HashSet<String>,
}

/// How rows are laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::cli) enum Layout {
    /// For a page with no server: every shown row, and gaps that cannot be opened.
    Fixed,
    /// The first `eager` rows, and then places for blocks that the page asks for as they come near.
    Served { split: bool, eager: usize },
}

impl Rows {
    pub(in crate::cli) fn is_highlighted(&self, row: &Row) -> bool {
        let is_within =
            |lines: resolve::Range| (lines.start_line..=lines.end_line).contains(&row.position);
        self.highlight.is_some_and(is_within)
    }

    pub(in crate::cli) fn is_pointed(&self, row: &Row) -> bool {
        row.right().is_some_and(|number| self.pointed.contains(&number))
    }

    pub(in crate::cli) fn is_own(&self, row: &Row) -> bool {
        row.is_changed() && row.hunk.as_ref().is_none_or(|hunk| self.own.contains(hunk))
    }

    /// All the rows, in their frame.
    pub(in crate::cli) fn frame(&self, shown: &[bool], layout: Layout) -> Markup {
        let rows = &self.listing.rows;
        let one_sided = rows.iter().all(|row| row.left.is_none());
        let last = rows.last().map_or(0, |row| row.position.max(row.left.unwrap_or(0)));
        let digits = last.to_string().len().clamp(3, 7);
        html! {
            div.code.split[self.is_split(layout)].one-sided[one_sided] data-digits=(digits) {
                (self.part(0..rows.len(), shown, layout))
            }
        }
    }

    /// The rows of `range` that are shown, and a gap for each run of the others.
    pub(in crate::cli) fn part(
        &self,
        range: Range<usize>,
        shown: &[bool],
        layout: Layout,
    ) -> Markup {
        let mut room = if let Layout::Served { eager, .. } = layout { eager } else { usize::MAX };
        let mut pieces = Vec::new();
        let mut start = range.start;
        while start < range.end {
            let rows = &self.listing.rows;
            let ends = |at: &usize| shown[*at] != shown[start] || !rows[at - 1].adjoins(&rows[*at]);
            let end = (start + 1..range.end).find(ends).unwrap_or(range.end);
            if !shown[start] {
                pieces.push(self.gap(start..end, layout));
                start = end;
                continue;
            }
            if start > range.start && shown[start - 1] {
                pieces.push(html! { div.gap {} });
            }
            // A page with no server takes its rows in one piece, so that they are lexed in one.
            let size = if layout == Layout::Fixed { end - start } else { BLOCK };
            for from in (start..end).step_by(size) {
                let block = from..end.min(from + size);
                pieces.push(html! {
                    div.block data-from=(block.start) data-to=(block.end) {
                        @if room > 0 { (self.block(block.clone(), layout)) }
                    }
                });
                room = room.saturating_sub(block.len());
            }
            start = end;
        }
        html! { @for piece in pieces { (piece) } }
    }

    /// Every row of `range`.
    pub(in crate::cli) fn block(&self, range: Range<usize>, layout: Layout) -> Markup {
        let code = self.coloured(range.clone());
        let line = |at: usize, side| self.line(at, &code[at - range.start], side, layout);
        if !self.is_split(layout) {
            return html! { @for at in range.clone() { (line(at, None)) } };
        }
        let cell = |at: Option<usize>, side| {
            at.map_or_else(|| html! { div.void {} }, |at| line(at, Some(side)))
        };
        html! {
            @for (left, right) in self.pairs(range.clone()) {
                div.pair { (cell(left, Side::Left)) (cell(right, Side::Right)) }
            }
        }
    }

    /// A file that is all new or all gone would leave half of the page empty.
    fn is_split(&self, layout: Layout) -> bool {
        let has = |test: fn(&Row) -> bool| self.listing.rows.iter().any(test);
        matches!(layout, Layout::Served { split: true, .. })
            && has(|row| row.left.is_some() || row.sign == Sign::Removed)
            && has(|row| row.right().is_some())
    }

    /// Each run of removed rows faces the added rows that follow it.
    fn pairs(&self, range: Range<usize>) -> Vec<(Option<usize>, Option<usize>)> {
        let mut pairs = Vec::new();
        let mut unfaced = 0;
        for at in range {
            match self.listing.rows[at].sign {
                Sign::Removed => pairs.push((Some(at), None)),
                Sign::Added if unfaced < pairs.len() => {
                    pairs[unfaced].1 = Some(at);
                    unfaced += 1;
                }
                sign => {
                    pairs.push(((sign == Sign::Kept).then_some(at), Some(at)));
                    unfaced = pairs.len();
                }
            }
        }
        pairs
    }

    fn line(&self, at: usize, code: &Markup, side: Option<Side>, layout: Layout) -> Markup {
        let row = &self.listing.rows[at];
        let left = row.left.filter(|_| side != Some(Side::Right));
        let right = row.right().filter(|_| side != Some(Side::Left));
        let hunk = row.hunk.as_ref().filter(|_| layout != Layout::Fixed);
        let starts_hunk = || {
            let before = self.listing.rows[..at].iter().rev().find(|row| row.is_changed());
            before.is_none_or(|before| before.hunk != row.hunk)
        };
        let starts_own_hunk = hunk.is_some() && self.is_own(row) && starts_hunk();
        html! {
            div.line.added[row.sign == Sign::Added].removed[row.sign == Sign::Removed]
                .other[row.is_changed() && !self.is_own(row)]
                .highlight[self.is_highlighted(row)]
                .pointed[right.is_some() && self.is_pointed(row)]
                .starts[starts_own_hunk]
                data-row=[(layout != Layout::Fixed).then_some(at)]
                data-indent=[Some((indentation(row) / 4).min(6)).filter(|levels| *levels > 0)]
                data-left=[left] data-right=[right] data-hunk=[hunk]
            {
                @match row.sign {
                    Sign::Kept => code { (code) },
                    Sign::Added => ins { (code) },
                    Sign::Removed => del { (code) },
                }
                @if starts_own_hunk && self.own.len() > 1 {
                    button.tick data-action="markHunk" aria-pressed="false"
                        aria-label={ "Hunk at line " (row.position) " is read" } title="Mark this hunk as read" {}
                }
            }
        }
    }

    fn gap(&self, range: Range<usize>, layout: Layout) -> Markup {
        let rows = &self.listing.rows;
        let Range { start, end } = range;
        let (own, changed) = (|row: &&Row| self.is_own(row), |row: &&Row| row.is_changed());
        let counts = [
            rows[range.clone()].iter().filter(own).count(),
            rows[range.clone()].iter().filter(changed).count(),
        ];
        let mut label = style::count(range.len(), "line");
        match counts {
            [_, 0] => {}
            [0, changed] => label += &format!(", {changed} changed and shown elsewhere"),
            [own, _] => label += &format!(", {own} changed in white space only"),
        }
        let heading = self.enclosing(range.clone());
        html! {
            @if layout == Layout::Fixed {
                @if start > 0 && end < rows.len() { div.gap {} }
            } @else {
                div.gap data-from=(start) data-to=(end) {
                    @if range.len() > STRIDE && start > 0 {
                        button data-action="expand" data-from=(start) data-to=(start + STRIDE)
                            aria-label={ "Show " (STRIDE) " more lines below" } { "↓" }
                    }
                    @if range.len() > STRIDE && end < rows.len() {
                        button data-action="expand" data-from=(end - STRIDE) data-to=(end)
                            aria-label={ "Show " (STRIDE) " more lines above" } { "↑" }
                    }
                    button data-action="expand" data-from=(start) data-to=(end) { "Show " (label) }
                    @if let Some(row) = heading {
                        span { (style::line(row.text[..row.text.floor_char_boundary(200)].trim())) }
                    }
                }
            }
        }
    }

    /// The row of a gap that declares what follows it: the nearest of those that are indented by
    /// one level at most, and less than the code below. None if that code is not indented.
    fn enclosing(&self, gap: Range<usize>) -> Option<&Row> {
        let rows = &self.listing.rows;
        let below = rows[gap.end..].iter().find(|row| !row.text.trim().is_empty())?;
        let limit = indentation(below).min(MEMBER_INDENTATION + 1);
        rows[gap].iter().rev().find(|row| starts_with_word(row) && indentation(row) < limit)
    }

    fn coloured(&self, range: Range<usize>) -> Vec<Markup> {
        let rows = &self.listing.rows;
        let joined = (range.start.saturating_sub(RUN_UP)..range.start).rev();
        let joined = joined.take_while(|at| rows[*at].adjoins(&rows[at + 1]));
        // The least indented paragraph is the likeliest to be a declaration, and not in a docstring.
        let opens =
            |at: &usize| *at == 0 || (starts_with_word(&rows[*at]) && rows[at - 1].text.is_empty());
        let starts = [range.start].into_iter().chain(joined).filter(opens);
        let first =
            starts.min_by_key(|at| (*at > 0, indentation(&rows[*at]))).unwrap_or(range.start);
        let mut lexer = Lexer::new(&self.listing.path);
        let mut old_lexer = None;
        let tokens = rows[first..range.end].iter().map(|row| {
            if row.sign == Sign::Removed {
                return old_lexer.get_or_insert_with(|| lexer.clone()).next_line(&row.text);
            }
            old_lexer = None;
            lexer.next_line(&row.text)
        });
        let tokens: Vec<_> = tokens.collect();
        rows[range.clone()]
            .iter()
            .zip(&tokens[range.start - first..])
            .map(|(row, tokens)| text(row, tokens))
            .collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Left,
    Right,
}

fn starts_with_word(row: &Row) -> bool {
    let is_initial = |first: char| first.is_alphabetic() || "_@".contains(first);
    row.sign != Sign::Removed && row.text.trim_start().starts_with(is_initial)
}

/// In columns, with a tab as four.
fn indentation(row: &Row) -> usize {
    let width = |letter| match letter {
        ' ' => Some(1),
        '\t' => Some(4),
        _ => None,
    };
    row.text.chars().map_while(width).sum()
}

fn text(row: &Row, tokens: &Tokens) -> Markup {
    let (head, rest) = row.text.split_at(row.text.floor_char_boundary(LONGEST_LINE));
    let piece = |range: Range<usize>| {
        let within = tokens
            .iter()
            .map(|(at, token)| (at.start.max(range.start)..at.end.min(range.end), token));
        html! {
            @for (at, token) in within.filter(|(at, _)| !at.is_empty()) {
                @match token {
                    Some(token) => span class=(token_class(*token)) { (style::line(&head[at])) },
                    None => (style::line(&head[at])),
                }
            }
        }
    };
    let byte = |character| head.char_indices().nth(character).map_or(head.len(), |(at, _)| at);
    let (mut pieces, mut done) = (Vec::new(), 0);
    for words in &row.words {
        let words = byte(words.start).max(done)..byte(words.end);
        if !words.is_empty() {
            pieces.extend([piece(done..words.start), html! { mark { (piece(words.clone())) } }]);
            done = words.end;
        }
    }
    html! {
        @for piece in pieces { (piece) }
        (piece(done..head.len()))
        @if !rest.is_empty() {
            details.rest {
                summary { (style::count(rest.chars().count(), "more character")) }
                (style::line(rest))
            }
        }
    }
}

fn token_class(token: Token) -> &'static str {
    match token {
        Token::Comment => "c",
        Token::String => "s",
        Token::Constant => "n",
        Token::Keyword => "k",
        Token::Function => "f",
        Token::Type => "t",
    }
}
