//! Names that Maude reads as one token each, and as nothing else.

use ahash::{AHashMap, AHashSet};

/// The words of Maude, Full Maude and Real-Time Maude, and what their imported modules declare.
const RESERVED: &str = "
    and or xor not implies if then else fi true false s sd quo rem divides gcd lcm min max modExp abs
    floor ceiling trunc frac Bool Zero Nat NzNat Int NzInt Rat NzRat PosRat NNegRat Universal
    zero plus monus le lt ge gt minimum maximum INF Time NzTime TimeInf System GlobalSystem ClockedSystem
    is to in of on with such that s-t time no limit between using st up upTerm upModule down
    sort sorts subsort subsorts op ops var vars eq ceq cq mb cmb rl crl msg msgs class subclass subclasses
    pr protecting ex extending inc including us fmod mod omod tmod tomod th fth oth view endfm endm endom
    endtm endtom endth endfth endoth endv assoc associative comm commutative idem idempotent id iter memo memoization
    ctor constructor prec precedence gather format special strat strategy frozen poly config object message
    ditto owise otherwise nonexec label metadata print variant narrowing left right none
    State Prop Formula Qid String Char Float Oid Cid Object Msg Configuration NEConfiguration Attribute
    Value Values Choices nil bool holds inverse ord list items length item take drop store insert remove
    range grid instants middles orElse nothingElse anyOf OValue Observations empty update init fault tick step
    S T V W VS NEW";

/// Gives out names, no two alike.
pub(crate) struct Names {
    taken: AHashSet<String>,
    /// The last number that was put after each name.
    repeats: AHashMap<String, usize>,
}

impl Names {
    pub(crate) fn new() -> Names {
        Names { taken: RESERVED.split_whitespace().map(String::from).collect(), repeats: AHashMap::new() }
    }

    /// The nearest free name to the one wanted.
    pub(crate) fn claim(&mut self, wanted: &str) -> String {
        let base = token(wanted);
        let mut name = base.clone();
        while !self.taken.insert(name.clone()) {
            let repeats = self.repeats.entry(base.clone()).or_insert(1);
            *repeats += 1;
            name = format!("{base}-{repeats}");
        }
        name
    }
}

/// ASCII letters, digits and single hyphens, starting with a letter. Other letters become their code.
pub(crate) fn token(text: &str) -> String {
    let spell = |c: char| if c.is_ascii() { c.to_string() } else { format!("u{:X}", u32::from(c)) };
    let words = text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
    let name = words.map(|word| word.chars().map(spell).collect::<String>()).collect::<Vec<_>>().join("-");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("x{name}") }
}

/// The names in a piece of Maude text.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(ends_word).filter(|word| !word.is_empty())
}

/// A piece of Maude text with a variable replaced.
pub(crate) fn rename(text: &str, variable: &str, replacement: &str) -> String {
    let is_it = |piece: &str| piece.trim_end_matches(ends_word) == variable;
    let own =
        |piece: &str| if is_it(piece) { piece.replacen(variable, replacement, 1) } else { piece.into() };
    text.split_inclusive(ends_word).map(own).collect()
}

fn ends_word(c: char) -> bool {
    !(c.is_ascii_alphanumeric() || c == '-' || c == '\'')
}
