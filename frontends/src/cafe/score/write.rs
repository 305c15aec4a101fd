//! The text of a proof score.

use std::collections::BTreeSet;

use super::case::{Ground, Literal};
use super::search::{Passage, Source};
use super::{Fact, Prover, Score};
use crate::cafe::Ots;
use crate::cafe::rewrite::Id;
use crate::cafe::spec::{Builtin, Equation, SortId};

const PREAMBLE: &str = "\
-- A proof score by polytick: simultaneous induction over the reachable states.
-- Every passage that is not marked OPEN reduces to true. An equation that is marked as an arithmetic
-- fact follows from the others of its passage; polytick's checker has confirmed that, not CafeOBJ.
";

/// The module that the passages open.
const MODULE: &str = "PROOF-SCORE";

/// The variable of an equation that holds of one term alone.
const OTHER: &str = "OTHER";

/// The passages of one invariant or one fact about data.
pub struct Section {
    pub heading: String,
    pub passages: Vec<Passage>,
}

/// Text on one line, so that it cannot leave its comment.
fn comment(text: &str) -> String {
    format!("-- {}\n", text.replace(['\n', '\r'], " "))
}

impl Prover<'_> {
    /// `used` has the positions of the invariants that the sections prove or rest on.
    pub(super) fn write(
        mut self,
        ots: &Ots,
        files: &[String],
        used: &[usize],
        sections: &[Section],
    ) -> Score {
        let passages = || sections.iter().flat_map(|section| &section.passages);
        let literals = passages().flat_map(|passage| &passage.case.consequences);
        let facts = literals.filter_map(|it| if let Ground::Fact(at) = it.ground { Some(at) } else { None });
        let facts: Vec<_> = facts.collect::<BTreeSet<_>>().into_iter().collect();

        let reads: String = files.iter().map(|file| format!("in {file}\n")).collect();
        let mut text = format!("{PREAMBLE}\n{reads}\nmod {MODULE} {{\n  pr({})\n", ots.module.name);
        let undeclared = || used.iter().filter_map(|position| self.invariants[*position].undeclared.as_ref());
        let definitions =
            ots.vocabulary(undeclared()) + &undeclared().map(|it| ots.definition(it)).collect::<String>();
        text.extend(definitions.lines().map(|line| format!("  {line}\n")));
        text += &self.behavioural_equations();
        text += "}\n";
        for (position, number) in facts.iter().zip(1..) {
            text += &format!(
                "\n{}",
                comment(&format!("Arithmetic fact {number}: {}", self.facts[*position].statement))
            );
        }
        for section in sections {
            text += &format!("\n{}", comment(&format!("==== {} ====", section.heading)));
            text.extend(section.passages.iter().map(|passage| self.passage(passage, &facts)));
        }
        let mut open: Vec<_> = passages().filter(|it| it.is_open).map(|it| it.title.to_string()).collect();
        let open_passages = open.len();
        open.dedup();
        let assumed =
            used.iter().map(|at| &self.invariants[*at]).filter(|it| it.standing == super::Standing::Assumed);
        let assumed = assumed.map(|invariant| invariant.name.clone()).collect();
        let all: Vec<Fact> = std::mem::take(&mut self.facts);
        let facts =
            all.into_iter().enumerate().filter(|(at, _)| facts.contains(at)).map(|(_, fact)| fact).collect();
        Score { text, passages: passages().count(), open_passages, open, assumed, facts }
    }

    /// CafeOBJ applies these only below behavioural operators, though a predicate on observers cannot
    /// tell their two sides apart either.
    fn behavioural_equations(&self) -> String {
        let module = &self.rewriter.store.module;
        let restated = |Equation { left, right, condition, .. }: &Equation| {
            let sides = format!("({}) = ({})", module.print(left), module.print(right));
            match condition {
                Some(condition) => format!("  ceq {sides} if {} .\n", module.print(condition)),
                None => format!("  eq {sides} .\n"),
            }
        };
        let text: String =
            module.equations.iter().filter(|it| it.behavioural && !it.inert).map(restated).collect();
        if text.is_empty() {
            text
        } else {
            format!("  -- The model's behavioural equations, to apply anywhere.\n{text}")
        }
    }

    /// The term as one side of an equation.
    fn side(&self, term: Id) -> String {
        let store = &self.rewriter.store;
        let is_mixfix =
            store.operator(term).is_some_and(|operator| store.module.operator(operator).name.contains('_'));
        if is_mixfix { format!("({})", store.print(term)) } else { store.print(term) }
    }

    /// The sides of an equality and the sort above them, where an equation for the `_=_` that the model
    /// declares would not apply to the `_=_` of that sort.
    fn in_supersort(&self, atom: Id) -> Option<(String, String, &str)> {
        let store = &self.rewriter.store;
        let (Some(Builtin::Equal), &[a, b]) = (store.builtin(atom), &store[atom].arguments[..]) else {
            return None;
        };
        let module = &store.module;
        let mut sorts =
            (0..module.sorts.len() as u32).map(SortId).filter(|sort| module.sort(*sort).has_own_equality);
        let own = sorts.find(|sort| [a, b].iter().all(|side| module.within(store[*side].sort, *sort)))?;
        let top = module
            .sort(own)
            .above
            .iter()
            .map(|sort| module.sort(*sort))
            .find(|sort| sort.above.is_empty())?;
        Some((self.side(a), self.side(b), &top.name))
    }

    fn describe(&self, literal: &Literal) -> String {
        if literal.holds {
            self.rewriter.store.print(literal.term)
        } else {
            format!("not {}", self.side(literal.term))
        }
    }

    fn passage(&mut self, passage: &Passage, facts: &[usize]) -> String {
        let Passage { title, case, premises, goal, is_open } = passage;
        let mut text = format!("\n{}", comment(&format!("{}{title}", if *is_open { "OPEN: " } else { "" })));
        if !case.path.is_empty() {
            let splits: Vec<_> = case.path.iter().map(|literal| self.describe(literal)).collect();
            text += &comment(&format!("Case: {}", splits.join("; ")));
        }
        let number = |at: usize| facts.partition_point(|fact| *fact <= at);
        for literal in &case.consequences {
            let ground = match literal.ground {
                Ground::Fact(at) => format!("arithmetic fact {}", number(at)),
                _ => "distinct constructors".into(),
            };
            text += &comment(&format!("By {ground}: {}", self.describe(literal)));
        }
        if case.absurd.is_some() {
            text += &comment("It cannot occur: the equations refute one of its assumptions.");
        }
        for premise in premises {
            let role = match premise.source {
                Source::Invariant(_) => continue,
                Source::Case => "The case assumes",
                Source::Data(_) => "Shown among the facts about data:",
                Source::Hypothesis => "The induction on data assumes",
                Source::Induction => "Shown by the induction above:",
            };
            text += &comment(&format!("{role} {}", self.rewriter.store.print(premise.term)));
        }
        let reduced =
            self.implication(&premises.iter().map(|premise| premise.term).collect::<Vec<_>>(), *goal);
        let store = &self.rewriter.store;
        let sides = case.equations.iter().flat_map(|equation| [equation.left, equation.right]);
        let mentioned = store.subterms(sides.chain([reduced]));
        text += &format!("open {MODULE} .\n");
        for constant in case.constants.iter().filter(|constant| mentioned.contains(constant)) {
            text += &format!(
                "  op {} : -> {} .\n",
                store.print(*constant),
                store.module.sort(store[*constant].sort).name
            );
        }
        for equation in &case.equations {
            let mark = match equation.literal.ground {
                Ground::Split => String::new(),
                Ground::Fact(at) => format!(" -- arithmetic fact {}", number(at)),
                Ground::Constructors => " -- distinct constructors".into(),
            };
            let right = self.side(equation.right);
            text += &match self.in_supersort(equation.left) {
                Some((a, b, sort)) => {
                    format!("  ceq ({a} = {OTHER}:{sort}) = {right} if {OTHER} == {b} .{mark}\n")
                }
                None => format!("  eq {} = {right} .{mark}\n", self.side(equation.left)),
            };
        }
        text + &format!("  red {} .\nclose\n", store.print(reduced))
    }
}
