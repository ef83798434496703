//! Colours for dark and light terminals. Everything also reads without them.

use std::env;

use debrief_proto::resolve::Confidence;
use ratatui::style::{Color, Modifier, Style};

use crate::cli::reading::outline::Mark;
use crate::cli::reading::syntax::Token;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(in crate::cli) enum Background {
    Dark,
    Light,
}

#[derive(Clone, PartialEq)]
pub(super) struct Theme {
    pub(super) quiet: Style,
    pub(super) accent: Style,
    pub(super) good: Style,
    pub(super) doubt: Style,
    pub(super) bad: Style,
    pub(super) remark: Style,
    pub(super) name: Style,
    pub(super) chosen: Style,
    /// A match of a search.
    pub(super) found: Style,
    highlight: Style,
    added: Style,
    removed: Style,
    added_words: Style,
    removed_words: Style,
}

impl Theme {
    pub(super) fn choose(background: Option<Background>) -> Self {
        use Color::{Blue, Cyan, Green, Indexed, Magenta, Red, Rgb, Yellow};
        if env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            return Self::unshaded([Style::new(); 6]);
        }
        let (ink, shades) = match background {
            Some(Background::Dark) => {
                ([75, 114, 221, 210, 183, 80], [247, 238, 236, 22, 52, 28, 88])
            }
            Some(Background::Light) => {
                ([25, 22, 94, 124, 91, 23], [241, 253, 230, 194, 224, 157, 217])
            }
            // The terminal's own colours suit its background, whatever that is.
            None => {
                let ink = [Blue, Green, Yellow, Red, Magenta, Cyan];
                return Self::unshaded(ink.map(|colour| Style::new().fg(colour)));
            }
        };
        let [quiet, chosen, highlight, mut added, mut removed, mut added_words, mut removed_words] =
            shades.map(Indexed);
        // The darkest green and red of the 256 colours are bright enough to drown a comment.
        let has_all_colours =
            env::var("COLORTERM").is_ok_and(|value| ["truecolor", "24bit"].contains(&&*value));
        if has_all_colours && matches!(background, Some(Background::Dark)) {
            (added, removed) = (Rgb(20, 52, 30), Rgb(66, 26, 30));
            (added_words, removed_words) = (Rgb(30, 92, 48), Rgb(118, 38, 44));
        }
        Self {
            quiet: Style::new().fg(quiet),
            chosen: Style::new().bg(chosen).bold(),
            highlight: Style::new().bg(highlight),
            added: Style::new().bg(added),
            removed: Style::new().bg(removed),
            added_words: Style::new().bg(added_words).bold(),
            removed_words: Style::new().bg(removed_words).bold(),
            ..Self::unshaded(ink.map(|index| Style::new().fg(Indexed(index))))
        }
    }

    fn unshaded([accent, good, doubt, bad, remark, name]: [Style; 6]) -> Self {
        Self {
            quiet: Style::new().dim(),
            accent,
            good,
            doubt,
            bad: bad.bold(),
            remark,
            name,
            chosen: Style::new().reversed(),
            highlight: Style::new().bold(),
            added: Style::new().bold(),
            removed: Style::new().dim(),
            found: doubt.reversed(),
            added_words: Style::new().underlined(),
            removed_words: Style::new().underlined(),
        }
    }

    pub(super) fn token(&self, token: Token) -> Style {
        match token {
            Token::Comment => self.quiet,
            Token::String => self.good,
            Token::Constant => self.doubt,
            Token::Keyword => self.remark,
            Token::Function => self.accent,
            Token::Type => self.name,
        }
    }

    /// The sign in a line's gutter, the gutter's style, and the row's.
    pub(super) fn mark(&self, mark: Mark) -> (char, Style, Style) {
        match mark {
            Mark::Context => (' ', self.quiet, Style::new()),
            Mark::Highlight => ('▌', self.doubt, self.highlight),
            Mark::Added => ('+', self.good, self.added),
            Mark::Removed => ('-', self.bad, self.removed),
            Mark::Gap => ('┆', self.quiet, Style::new()),
        }
    }

    /// The style of the words that changed within a line.
    pub(super) fn changed_words(&self, mark: Mark) -> Style {
        if mark == Mark::Removed { self.removed_words } else { self.added_words }
    }

    pub(super) fn confidence(&self, level: Confidence) -> Style {
        match level {
            Confidence::Exact => self.good,
            Confidence::Inferred => self.quiet,
            _ => self.bad.add_modifier(Modifier::REVERSED),
        }
    }
}

impl Background {
    /// Reads a terminal's `11;rgb:RRRR/GGGG/BBBB`, in which each part has one to four digits.
    pub(super) fn from_answer(answer: &str) -> Option<Self> {
        let (_, parts) = answer.strip_prefix("11;rgb")?.split_once(':')?;
        let weighed = parts
            .split('/')
            .zip([3, 6, 1])
            .map(|(digits, tenths)| Some(tenths * digits.chars().next()?.to_digit(16)?));
        Some(if weighed.sum::<Option<u32>>()? < 80 { Self::Dark } else { Self::Light })
    }
}
