//! All the ways to read a row of words as a term, by the operators of a module.
//!
//! Readings of one stretch that nothing outside can tell apart are kept as one, and those that the
//! next word cannot follow are dropped. So a chain of one operator takes linear time.

use std::rc::Rc;
use std::sync::Arc;

use ahash::AHashMap;
use polytick_ir::{Num, descend};

use super::lexer::Token;
use crate::cafe::notation::{LOOSEST, Part};
use crate::cafe::spec::{Module, OpId, SortId};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// What a word means by itself.
#[derive(Clone, Debug)]
pub(super) enum Leaf {
    Variable(Arc<str>),
    Number(Num),
}

#[derive(Debug, Default)]
pub(super) struct Meaning {
    pub(super) leaves: Vec<(Leaf, SortId)>,
    /// The sorts that it names, if it qualifies a term as in `(nil):List`.
    pub(super) qualifier: Vec<SortId>,
    /// Whether it is the colon of a qualifier, which is then the next word.
    pub(super) is_colon: bool,
}

#[derive(Debug)]
pub(super) enum Shape {
    Leaf(Leaf),
    Apply(OpId, Vec<usize>),
    Bracketed(usize),
}

/// One reading of the words from `start` to before `end`.
#[derive(Debug)]
pub(super) struct Reading {
    pub(super) shape: Shape,
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) sort: SortId,
    /// Whether every operator in it has a rank for its arguments.
    pub(super) well_sorted: bool,
    /// Another reading that is just as good.
    pub(super) rival: Option<usize>,
    precedence: u8,
}

/// An operator read up to the word `end`.
#[derive(Clone)]
struct Partial {
    arguments: Vec<usize>,
    sorts: Vec<SortId>,
    end: usize,
}

/// The start of a term, and the highest precedence that it may have.
type Goal = (usize, u8);

pub(super) struct Chart<'a> {
    module: &'a Module,
    tokens: &'a [Token<'a>],
    meanings: &'a [Meaning],
    pub(super) readings: Vec<Reading>,
    /// The first word that no reading has got past.
    pub(super) reached: usize,
    /// For each word, the highest precedence of a term that it can follow.
    follows: Vec<u8>,
    solved: AHashMap<Goal, Rc<[usize]>>,
    distinct: AHashMap<(Goal, usize, u8, SortId, bool), usize>,
    depth: usize,
    work: usize,
}

impl<'a> Chart<'a> {
    pub(super) fn new(module: &'a Module, tokens: &'a [Token<'a>], meanings: &'a [Meaning]) -> Chart<'a> {
        let lexicon = &module.lexicon;
        let follows = tokens.iter().zip(meanings).map(|(token, meaning)| {
            if lexicon.crowded || token.text == ")" || lexicon.inner.contains(token.text) && token.text != "("
            {
                return LOOSEST;
            }
            let starts =
                token.text == "(" || !meaning.leaves.is_empty() || lexicon.leading.contains_key(token.text);
            let ops = lexicon.following.get(token.text).into_iter().flatten();
            let ops = ops.chain(lexicon.juxtaposing.iter().filter(|_| starts));
            ops.map(|&op| left_level(module, op)).max().unwrap_or(0)
        });
        Chart {
            module,
            tokens,
            meanings,
            readings: Vec::new(),
            reached: 0,
            follows: follows.chain([LOOSEST]).collect(),
            solved: AHashMap::new(),
            distinct: AHashMap::new(),
            depth: 0,
            work: 0,
        }
    }

    /// The readings of all the words.
    pub(super) fn complete(&mut self) -> Outcome<Vec<usize>> {
        let found = self.terms((0, LOOSEST))?;
        Ok(found.iter().copied().filter(|&at| self.readings[at].end == self.tokens.len()).collect())
    }

    fn word(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    fn terms(&mut self, goal: Goal) -> Outcome<Rc<[usize]>> {
        if let Some(found) = self.solved.get(&goal) {
            return Ok(found.clone());
        }
        if goal.0 == self.tokens.len() {
            return Ok(Rc::default());
        }
        if self.depth == limits::DEPTH {
            let message =
                format!("this term has more than the limit of {} operators in a row", limits::DEPTH);
            return fail(self.tokens[goal.0].span, message);
        }
        self.depth += 1;
        let found: Rc<[usize]> = descend(|| self.solve(goal))?.into();
        self.depth -= 1;
        self.solved.insert(goal, found.clone());
        Ok(found)
    }

    fn solve(&mut self, goal @ (start, level): Goal) -> Outcome<Vec<usize>> {
        let module = self.module;
        let admitted = move |op: &&OpId| module.operator(**op).notation.precedence <= level;
        let mut found = Vec::new();
        for (leaf, sort) in &self.meanings[start].leaves {
            self.add(goal, Shape::Leaf(leaf.clone()), start + 1, (*sort, true), &mut found);
        }
        if self.word(start) == "(" {
            self.bracketed(goal, &mut found)?;
        }
        for &op in module.lexicon.leading.get(self.word(start)).into_iter().flatten().filter(admitted) {
            self.finish(
                goal,
                op,
                Partial { arguments: Vec::new(), sorts: Vec::new(), end: start + 1 },
                &mut found,
            )?;
        }
        let mut next = 0;
        while let Some(&left) = found.get(next) {
            next += 1;
            let Reading { end, sort, precedence, .. } = self.readings[left];
            let ops = module.lexicon.following.get(self.word(end)).into_iter().flatten();
            for &op in ops.chain(&module.lexicon.juxtaposing).filter(admitted) {
                if precedence <= left_level(module, op) && module.takes(op, &[], sort) {
                    self.finish(
                        goal,
                        op,
                        Partial { arguments: vec![left], sorts: vec![sort], end },
                        &mut found,
                    )?;
                }
            }
        }
        Ok(found)
    }

    fn bracketed(&mut self, goal: Goal, found: &mut Vec<usize>) -> Outcome<()> {
        self.reached = self.reached.max(goal.0 + 1);
        for &inner in self.terms((goal.0 + 1, LOOSEST))?.iter() {
            let Reading { end, sort, well_sorted, .. } = self.readings[inner];
            let next = end + 1 + usize::from(self.meanings.get(end + 1).is_some_and(|next| next.is_colon));
            let qualifier = self.meanings.get(next).map_or(&[][..], |meaning| &meaning.qualifier);
            let fits = qualifier.is_empty() || qualifier.iter().any(|&upper| self.module.within(sort, upper));
            if self.word(end) == ")" && fits {
                let end = next + usize::from(!qualifier.is_empty());
                self.add(goal, Shape::Bracketed(inner), end, (sort, well_sorted), found);
            }
        }
        Ok(())
    }

    /// Reads what follows the first part of an operator.
    fn finish(&mut self, goal: Goal, op: OpId, first: Partial, found: &mut Vec<usize>) -> Outcome<()> {
        let module = self.module;
        self.reached = self.reached.max(first.end);
        let parts = &module.operator(op).notation.parts;
        let mut partials = vec![first];
        for (at, part) in parts.iter().enumerate().skip(1) {
            for mut partial in std::mem::take(&mut partials) {
                match part {
                    Part::Word(word) if self.word(partial.end) == word => {
                        partial.end += 1;
                        self.reached = self.reached.max(partial.end);
                        partials.push(partial);
                    }
                    Part::Word(_) => {}
                    Part::Hole(level) => {
                        for &argument in self.terms((partial.end, *level))?.iter() {
                            self.spend()?;
                            let Reading { end, sort, .. } = self.readings[argument];
                            let misses =
                                matches!(parts.get(at + 1), Some(Part::Word(word)) if word != self.word(end));
                            if !misses && module.takes(op, &partial.sorts, sort) {
                                let arguments = [&partial.arguments[..], &[argument]].concat();
                                partials.push(Partial {
                                    arguments,
                                    sorts: [&partial.sorts[..], &[sort]].concat(),
                                    end,
                                });
                            }
                        }
                    }
                }
            }
        }
        for Partial { arguments, sorts, end } in partials {
            let (sort, fits) = module.result(op, &sorts);
            let well_sorted = fits && arguments.iter().all(|&argument| self.readings[argument].well_sorted);
            self.add(goal, Shape::Apply(op, arguments), end, (sort, well_sorted), found);
        }
        Ok(())
    }

    fn spend(&mut self) -> Outcome<()> {
        self.work += 1;
        if self.work > limits::BASE_WORK + limits::WORK_PER_BYTE * self.tokens.len() {
            return fail(self.tokens[0].span, "this term can be grouped in too many ways; add parentheses");
        }
        Ok(())
    }

    fn add(&mut self, goal: Goal, shape: Shape, end: usize, sorting: (SortId, bool), found: &mut Vec<usize>) {
        let (sort, well_sorted) = sorting;
        let precedence = match shape {
            Shape::Apply(op, _) => self.module.operator(op).notation.precedence,
            _ => 0,
        };
        self.reached = self.reached.max(end);
        if precedence > self.follows[end] {
            return;
        }
        let new = self.readings.len();
        match *self.distinct.entry((goal, end, precedence, sort, well_sorted)).or_insert(new) {
            first if first == new => found.push(new),
            first if self.readings[first].rival.is_some() => return,
            first => self.readings[first].rival = Some(new),
        }
        self.readings.push(Reading { shape, start: goal.0, end, sort, well_sorted, rival: None, precedence });
    }
}

/// The highest precedence of the argument that an operator starts with.
fn left_level(module: &Module, op: OpId) -> u8 {
    match module.operator(op).notation.parts[0] {
        Part::Hole(level) => level,
        Part::Word(_) => 0,
    }
}
