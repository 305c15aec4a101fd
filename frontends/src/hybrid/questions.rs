//! Finds the safety questions in a script, by running it on conditions in place of regions.

use ahash::AHashSet;
use polytick_ir::script::{Command, Direction, Operation, Region, Script, Statement, Test};
use polytick_ir::{Span, Term, descend};

use crate::limits;

/// What a script asks.
pub(super) struct Questions {
    /// Where the runs that it asks about start.
    pub initial: Option<Term>,
    /// The sets that it expects those runs to avoid.
    pub forbidden: Vec<(Term, Span)>,
    /// Whether it computes anything that the answers to these questions do not tell.
    pub asks_more: bool,
    /// The last value of each region variable, where that is a plain condition.
    pub conditions: Vec<Option<Term>>,
}

/// What is known of a region without a search.
#[derive(Clone, Copy)]
enum Known {
    Condition(Term),
    Reached {
        direction: Direction,
        from: Term,
        within: Option<Term>,
    },
    /// A projection of such a part of a reachable set, which is empty exactly if that part is.
    Projected(Question),
    Nothing,
}

#[derive(Clone, Copy)]
struct Question {
    initial: Term,
    bad: Term,
}

#[derive(Default)]
struct Follower {
    values: Vec<Known>,
    first_start: Option<Term>,
    tested: Vec<(Question, Span)>,
    printed: Vec<(Question, Span)>,
    asks_more: bool,
}

pub(super) fn find(script: &Script) -> Questions {
    let values = vec![Known::Condition(Term::bool(false)); script.names.len()];
    let mut follower = Follower { values, ..Follower::default() };
    follower.run(&script.statements);
    // Where a script tests for emptiness, what it prints besides is for information.
    let asked = if follower.tested.is_empty() { &follower.printed } else { &follower.tested };
    let initial = asked.first().map(|(question, _)| question.initial).or(follower.first_start);
    let mut seen = AHashSet::new();
    let own =
        asked.iter().filter(|(question, _)| Some(question.initial) == initial && seen.insert(question.bad));
    let forbidden = own.map(|(question, span)| (question.bad, *span)).collect();
    let is_answered = |question: &Question| Some(question.initial) == initial && seen.contains(&question.bad);
    let all_answered =
        follower.tested.iter().chain(&follower.printed).all(|(question, _)| is_answered(question));
    let conditions = follower.values.iter().map(|value| value.condition()).collect();
    Questions { initial, forbidden, asks_more: follower.asks_more || !all_answered, conditions }
}

impl Known {
    fn of(condition: Term) -> Known {
        if condition.depth() as usize > limits::DEPTH { Known::Nothing } else { Known::Condition(condition) }
    }

    fn condition(self) -> Option<Term> {
        if let Known::Condition(term) = self { Some(term) } else { None }
    }

    fn question(self) -> Option<Question> {
        match self {
            Known::Reached { direction: Direction::Forward, from, within } => {
                Some(Question { initial: from, bad: within? })
            }
            Known::Reached { from, within, .. } => Some(Question { initial: within?, bad: from }),
            Known::Projected(question) => Some(question),
            Known::Condition(_) | Known::Nothing => None,
        }
    }

    fn complement(self) -> Known {
        self.condition().map_or(Known::Nothing, |term| Known::of(!term))
    }

    fn intersection(parts: &[Known]) -> Known {
        let common = Term::all(parts.iter().filter_map(|part| part.condition()));
        let mut others = parts.iter().filter(|part| part.condition().is_none());
        match (others.next(), others.next()) {
            (None, _) => Known::of(common),
            (Some(&Known::Reached { direction, from, within }), None) => Known::Reached {
                direction,
                from,
                within: Some(Term::all(within.into_iter().chain([common]))),
            },
            _ => Known::Nothing,
        }
    }
}

impl Follower {
    fn run(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| descend(|| self.follow(statement)));
    }

    fn follow(&mut self, Statement { command, span }: &Statement) {
        match command {
            Command::Assign(name, region) => self.values[*name] = self.value(region),
            Command::PrintText(_) => {}
            Command::PrintSize(_) => self.asks_more = true,
            Command::Print { region, .. } => {
                let value = self.value(region);
                self.printed.extend(value.question().map(|question| (question, *span)));
                self.asks_more |=
                    !matches!(value, Known::Condition(_) | Known::Reached { within: Some(_), .. });
            }
            Command::PrintTrace { target, reached } => {
                let met = Known::intersection(&[self.value(target), self.values[*reached]]);
                self.ask(met, *span);
            }
            Command::If(test, then, otherwise) => {
                self.test(test, *span);
                for block in [then, otherwise] {
                    self.run(block);
                    self.forget(block);
                }
            }
            Command::While(_, body) => self.forget(body),
        }
    }

    /// Gives up on what a block assigns, since it may run any number of times.
    fn forget(&mut self, block: &[Statement]) {
        for statement in block {
            descend(|| match &statement.command {
                Command::Assign(name, region) => {
                    self.value(region);
                    self.values[*name] = Known::Nothing;
                }
                Command::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|b| self.forget(b)),
                Command::While(_, body) => self.forget(body),
                _ => {}
            });
        }
    }

    fn ask(&mut self, tested: Known, span: Span) {
        self.tested.extend(tested.question().map(|question| (question, span)));
        self.asks_more |= tested.question().is_none();
    }

    fn test(&mut self, test: &Test, span: Span) {
        descend(|| match test {
            Test::Empty(region) => {
                let tested = self.value(region);
                self.ask(tested, span);
            }
            Test::Subset(inner, outer) => {
                let outside = Known::intersection(&[self.value(inner), self.value(outer).complement()]);
                self.ask(outside, span);
            }
            Test::Not(inner) => self.test(inner, span),
            Test::All(parts) | Test::Any(parts) => parts.iter().for_each(|part| self.test(part, span)),
        })
    }

    fn value(&mut self, region: &Region) -> Known {
        descend(|| match &region.operation {
            Operation::Predicate(term) => Known::Condition(*term),
            Operation::Named(name) => self.values[*name],
            Operation::And(parts) => {
                Known::intersection(&parts.iter().map(|part| self.value(part)).collect::<Vec<_>>())
            }
            Operation::Or(parts) => {
                let parts: Option<Vec<_>> = parts.iter().map(|part| self.value(part).condition()).collect();
                parts.map_or(Known::Nothing, |parts| Known::of(Term::any(parts)))
            }
            Operation::Not(inner) => self.value(inner).complement(),
            Operation::Diff(kept, removed) => {
                Known::intersection(&[self.value(kept), self.value(removed).complement()])
            }
            Operation::Hide(_, inner) | Operation::ForgetLocations(inner) | Operation::Hull(inner) => {
                self.value(inner).question().map_or(Known::Nothing, Known::Projected)
            }
            Operation::Reach(direction, start) => {
                let Some(from) = self.value(start).condition() else { return Known::Nothing };
                self.first_start = self.first_start.or((*direction == Direction::Forward).then_some(from));
                Known::Reached { direction: *direction, from, within: None }
            }
            Operation::Iterate { name, body, .. } => {
                self.forget(body);
                self.values[*name] = Known::Nothing;
                Known::Nothing
            }
            Operation::WeakDiff(..) | Operation::Pre(_) | Operation::Post(_) => Known::Nothing,
        })
    }
}
