//! How operators are written: their words, their places for arguments, and how tightly they bind.

use ahash::{AHashMap, AHashSet};

use super::spec::OpId;

/// The precedence that admits any term.
pub(super) const LOOSEST: u8 = 127;
const PREFIX: u8 = 15;
const INFIX: u8 = 41;

/// The characters that are words by themselves.
pub(super) const DELIMITERS: [char; 7] = ['(', ')', '[', ']', '{', '}', ','];

/// The side on which an operator takes terms that bind as loosely as it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grouping {
    Left,
    Right,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Word(String),
    /// An argument, with the highest precedence that it may have.
    Hole(u8),
}

#[derive(Clone, Debug)]
pub(super) struct Notation {
    /// For an operator without underscores, these include the brackets and commas.
    pub(super) parts: Vec<Part>,
    pub(super) precedence: u8,
    pub(super) mixfix: bool,
}

/// The words of a name, and each of its underscores.
pub(super) fn pieces(name: &str) -> impl Iterator<Item = &str> {
    let apart = |c| c == '_' || DELIMITERS.contains(&c);
    let runs = name.split(' ').flat_map(move |run| run.split_inclusive(apart));
    let halves = runs.flat_map(move |run| {
        let (word, mark) = run.split_at(run.strip_suffix(apart).unwrap_or(run).len());
        [word, mark]
    });
    halves.filter(|piece| !piece.is_empty())
}

impl Notation {
    /// What is not given takes CafeOBJ's default.
    pub(super) fn new(name: &str, arity: usize, precedence: Option<u8>, grouping: Option<Grouping>) -> Self {
        let mixfix = name.contains('_');
        let mut pieces: Vec<_> = pieces(name).collect();
        if !mixfix && arity > 0 {
            pieces.extend((0..arity).flat_map(|at| [if at == 0 { "(" } else { "," }, "_"]));
            pieces.push(")");
        }
        let is_word = |at: usize| pieces.get(at).is_some_and(|piece| *piece != "_");
        let precedence = precedence.unwrap_or(match (is_word(0), is_word(pieces.len() - 1)) {
            (true, true) => 0,
            (true, false) if arity == 1 => PREFIX,
            _ => INFIX,
        });
        let mut holes = 0;
        let parts = pieces.iter().enumerate().map(|(at, piece)| {
            if is_word(at) {
                return Part::Word((*piece).into());
            }
            holes += 1;
            Part::Hole(match (grouping, holes) {
                _ if at > 0 && is_word(at - 1) && is_word(at + 1) => LOOSEST,
                (None, _) | (Some(Grouping::Left), 1) | (Some(Grouping::Right), 2) => precedence,
                (Some(_), 1 | 2) => precedence.saturating_sub(1),
                (Some(_), _) => 0,
            })
        });
        Notation { parts: parts.collect(), precedence, mixfix }
    }

    pub(super) fn arity(&self) -> usize {
        self.parts.iter().filter(|part| matches!(part, Part::Hole(_))).count()
    }
}

/// The operators of a module, by the words that announce them.
#[derive(Clone, Debug, Default)]
pub(super) struct Lexicon {
    /// By their first word, those that start with one.
    pub(super) leading: AHashMap<String, Vec<OpId>>,
    /// By that word, those that start with an argument and a word.
    pub(super) following: AHashMap<String, Vec<OpId>>,
    /// Those that start with two arguments.
    pub(super) juxtaposing: Vec<OpId>,
    /// The words that come later in an operator.
    pub(super) inner: AHashSet<String>,
    /// Whether some operator has two arguments side by side after its start.
    pub(super) crowded: bool,
}

impl Lexicon {
    pub(super) fn add(&mut self, op: OpId, notation: &Notation) {
        let (list, rest) = match notation.parts.as_slice() {
            [Part::Word(word), rest @ ..] => (self.leading.entry(word.clone()).or_default(), rest),
            [_, Part::Word(word), rest @ ..] => (self.following.entry(word.clone()).or_default(), rest),
            parts => (&mut self.juxtaposing, &parts[1..]),
        };
        list.push(op);
        self.crowded |= rest.windows(2).any(|pair| matches!(pair, [Part::Hole(_), Part::Hole(_)]));
        for part in rest {
            if let Part::Word(word) = part
                && !self.inner.contains(word)
            {
                self.inner.insert(word.clone());
            }
        }
    }
}
