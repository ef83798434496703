//! A command line that is still being typed.

pub(super) struct Typed {
    /// The finished words, unquoted. The first is the program.
    pub(super) before: Vec<String>,
    /// What there is of the word under the cursor, unquoted.
    pub(super) word: String,
    /// The quotation mark that is still open, or nothing.
    quote: &'static str,
}

impl Typed {
    pub(super) fn parse(line: &str) -> Option<Self> {
        // One more letter makes a last word exist even where none of it is typed yet.
        let (mut before, quote) = ["", "'", "\""]
            .into_iter()
            .find_map(|quote| Some((shlex::split(&format!("{line}x{quote}"))?, quote)))?;
        let word = before.pop()?.strip_suffix('x')?.to_owned();
        Some(Self { before, word, quote })
    }

    /// What bash must put in place of `replaced` for the word to become `value`.
    ///
    /// Bash quotes nothing itself, and replaces only what follows the word's last `=`, `:` or
    /// open quotation mark.
    pub(super) fn insertion(&self, value: &str, replaced: &str) -> Option<String> {
        let replaced = Self::parse(&format!("{}{replaced}", self.quote))?.word;
        let rest = value.strip_prefix(self.word.strip_suffix(&replaced)?)?;
        if !self.quote.is_empty() {
            return (!rest.contains(['\'', '"', '\\', '$', '`', '!'])).then(|| rest.to_owned());
        }
        let mut escaped = String::new();
        for character in rest.chars() {
            if character.is_ascii()
                && !character.is_ascii_alphanumeric()
                && !"-_./@+,=:".contains(character)
            {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        Some(escaped)
    }
}
