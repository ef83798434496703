//! Sorts code into a few kinds of token, which the player and the page each colour their own way.

use std::ops::Range;
use std::sync::LazyLock;

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

/// Grammars backtrack, so a minified line could take minutes.
const LONGEST_LINE: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first entry that fits a scope wins, and so does the innermost scope.
static SCOPES: LazyLock<Vec<(Scope, Option<Token>)>> = LazyLock::new(|| {
    let table = [
        ("comment", Some(Token::Comment)),
        ("meta.interpolation", None),
        ("meta.template.expression", None),
        ("string", Some(Token::String)),
        ("markup.raw", Some(Token::String)),
        ("constant", Some(Token::Constant)),
        ("variable.language", Some(Token::Constant)),
        ("keyword.operator.word", Some(Token::Keyword)),
        ("keyword.operator", None),
        ("keyword", Some(Token::Keyword)),
        ("storage", Some(Token::Keyword)),
        ("markup.heading", Some(Token::Keyword)),
        ("entity.name.function", Some(Token::Function)),
        ("entity.name.tag", Some(Token::Function)),
        ("support.function", Some(Token::Function)),
        ("support.macro", Some(Token::Function)),
        ("variable.function", Some(Token::Function)),
        ("entity", Some(Token::Type)),
        ("support.type", Some(Token::Type)),
        ("support.class", Some(Token::Type)),
    ];
    table.map(|(name, token)| (Scope::new(name).expect("the names are constant"), token)).into()
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    Comment,
    String,
    Constant,
    Keyword,
    Function,
    Type,
}

/// Byte ranges that cover a line from end to end.
pub(super) type Tokens = Vec<(Range<usize>, Option<Token>)>;

/// Reads consecutive lines of one file.
#[derive(Clone)]
pub(super) struct Lexer {
    /// `None` for a language that is not known.
    state: Option<(ParseState, ScopeStack)>,
}

impl Lexer {
    pub(super) fn new(path: &str) -> Self {
        let state =
            syntax_for(path).map(|(_, syntax)| (ParseState::new(syntax), ScopeStack::new()));
        Self { state }
    }

    pub(super) fn next_line(&mut self, line: &str) -> Tokens {
        self.parse(line).unwrap_or_else(|| vec![(0..line.len(), None)])
    }

    fn parse(&mut self, line: &str) -> Option<Tokens> {
        let (state, stack) = self.state.as_mut().filter(|_| line.len() <= LONGEST_LINE)?;
        let changes = state.parse_line(&format!("{line}\n"), &SYNTAXES).ok()?;
        let mut tokens = Tokens::new();
        for (range, change) in ScopeRangeIterator::new(&changes, line) {
            stack.apply(change).ok()?;
            let range = range.start..range.end.min(line.len());
            let entry =
                stack.as_slice().iter().rev().find_map(|scope| {
                    SCOPES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope))
                });
            let token = entry.and_then(|(_, token)| *token);
            match tokens.last_mut() {
                _ if range.is_empty() => {}
                Some((last, kind)) if *kind == token => last.end = range.end,
                _ => tokens.push((range, token)),
            }
        }
        Some(tokens)
    }
}

/// The word that names the language of a path, or of a code fence, if it is a known one.
pub(super) fn language(path: &str) -> Option<&str> {
    syntax_for(path).map(|(word, _)| word)
}

fn syntax_for(path: &str) -> Option<(&str, &'static SyntaxReference)> {
    let name = path.rsplit('/').next()?;
    let words = [name, name.rsplit('.').next()?];
    words.into_iter().find_map(|word| Some((word, SYNTAXES.find_syntax_by_token(word)?)))
}
