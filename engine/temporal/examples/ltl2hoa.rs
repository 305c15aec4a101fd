//! Prints the automaton of a formula in the prefix notation of LBT, for Spot's `ltlcross`.

use polytick_ir::{Formula, Ltl, Term, Type, VarId};

fn read<'a>(words: &mut impl Iterator<Item = &'a str>, ltl: &mut Ltl) -> Option<Formula> {
    let word = words.next()?;
    if let Some(number) = word.strip_prefix('p') {
        return Some(ltl.atom(Term::var(VarId(number.parse().ok()?), Type::bool()).into()));
    }
    let mut operand = || read(words, ltl);
    Some(match word {
        "t" => ltl.all([]),
        "f" => ltl.any([]),
        "!" | "X" | "F" | "G" => {
            let a = operand()?;
            [Ltl::not, Ltl::next, Ltl::eventually, Ltl::always]["!XFG".find(word)?](ltl, a)
        }
        _ => {
            let (a, b) = (operand()?, operand()?);
            let (not_a, not_b) = (ltl.not(a), ltl.not(b));
            let both_ways = [ltl.any([not_a, b]), ltl.any([a, not_b])];
            let same = ltl.all(both_ways);
            match word {
                "&" => ltl.all([a, b]),
                "|" => ltl.any([a, b]),
                "i" => both_ways[0],
                "e" => same,
                "^" => ltl.not(same),
                "U" => ltl.until(a, b),
                "V" => ltl.release(a, b),
                "W" => ltl.weak_until(a, b),
                "M" => {
                    let weak = ltl.weak_until(not_a, not_b);
                    ltl.not(weak)
                }
                _ => return None,
            }
        }
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (text, mut ltl) = (std::env::args().nth(1).unwrap_or_default(), Ltl::default());
    let root =
        read(&mut text.split_whitespace(), &mut ltl).ok_or("expected a formula such as `U p0 G p1`")?;
    let names: Vec<_> =
        ltl.atoms().iter().map(|atom| atom.term.named(&|id| format!("p{}", id.0)).to_string()).collect();
    print!("{}", polytick_temporal::translate(&ltl, root, &|| true)?.to_hoa(&names));
    Ok(())
}
