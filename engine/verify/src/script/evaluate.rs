//! The meaning of the commands and operators of a script.

use std::rc::Rc;

use polytick_ir::script::{self, Command, Operation, Script, Statement, Test};
use polytick_ir::{Remark, Span, Syntax, System, Term, VarId, descend};
use polytick_symbolic::{Direction, Failure, Projection, Reached, Region, Space, reach};

use super::prepare::Prepared;
use super::set::Set;
use super::witness::Witnesses;
use super::{Printed, print};

/// A set, with the search that it is a part of, if any: `print trace` follows that search.
#[derive(Clone)]
struct Value {
    set: Rc<Set>,
    search: Option<Rc<Search>>,
}

struct Search {
    direction: Direction,
    start: Rc<Set>,
    /// Whether it went forward from exactly the initial states of the system.
    is_from_initial: bool,
}

pub(super) struct Evaluator<'a> {
    script: &'a Script,
    prepared: &'a Prepared,
    space: &'a Space<'a>,
    syntax: Syntax,
    values: Vec<Value>,
    pub(super) witnesses: Witnesses<'a>,
    pub(super) output: Vec<Printed>,
    /// The statement that was started last.
    pub(super) place: Span,
    /// The reachable set of the system, once a search has found it.
    pub(super) whole: Option<Reached>,
}

fn plain(set: impl Into<Set>) -> Value {
    Value { set: Rc::new(set.into()), search: None }
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(
        script: &'a Script,
        prepared: &'a Prepared,
        space: &'a Space<'a>,
        witnesses: Witnesses<'a>,
        syntax: Syntax,
    ) -> Evaluator<'a> {
        let values = vec![plain(Term::bool(false)); script.names.len()];
        let (output, place, whole) = Default::default();
        Evaluator { script, prepared, space, syntax, values, witnesses, output, place, whole }
    }

    pub(super) fn block(&mut self, statements: &[Statement]) -> Result<(), Failure> {
        // Asked even for an empty block, which may be the body of an endless loop.
        self.witnesses.budget.check()?;
        statements.iter().try_for_each(|statement| descend(|| self.statement(statement)))
    }

    fn say(&mut self, lines: impl IntoIterator<Item = String>) {
        self.output.extend(lines.into_iter().map(Printed::Line));
    }

    fn statement(&mut self, Statement { command, span }: &Statement) -> Result<(), Failure> {
        self.place = *span;
        match command {
            Command::Assign(name, region) => self.values[*name] = self.value(region)?,
            Command::PrintText(text) => self.say([text.clone()]),
            Command::Print { region, omitted } => {
                let projection = self.without_locations(region, |component| omitted.contains(&component))?;
                let locations = self.locations(|_| true);
                self.say(print::region(self.space.instance(), &locations, &projection, self.syntax));
            }
            Command::PrintSize(region) => {
                let states = self.states(region)?;
                self.say(print::size(&states));
            }
            Command::PrintTrace { target, reached } => self.print_trace(target, *reached)?,
            Command::If(test, then, otherwise) => {
                let holds = self.test(test)?;
                self.block(if holds { then } else { otherwise })?;
            }
            Command::While(test, body) => {
                while self.test(test)? {
                    self.block(body)?;
                }
            }
        }
        Ok(())
    }

    fn print_trace(&mut self, target: &script::Region, reached: usize) -> Result<(), Failure> {
        let (target, Value { set, search }) = (self.value(target)?.set, self.values[reached].clone());
        let Some(search) = search else {
            let message = format!("`{}` does not hold the result of a `reach`", self.script.names[reached]);
            return Err(Failure::Invalid(Remark::new(self.place, message)));
        };
        if set.and(&target, self.space)?.is_empty(self.space)? {
            self.say(["No path to indicated target region".into()]);
            return Ok(());
        }
        let [start, target] = [&search.start, &target].map(|set| set.to_condition(self.space));
        let trace = match search.direction {
            _ if search.is_from_initial => self.witnesses.reaching(target)?,
            Direction::Forward => self.witnesses.between(start, target)?,
            Direction::Backward => self.witnesses.between(target, start)?,
        };
        self.output.push(Printed::Trace(trace.into()));
        Ok(())
    }

    fn test(&mut self, test: &Test) -> Result<bool, Failure> {
        descend(|| match test {
            Test::Empty(region) => self.value(region)?.set.is_empty(self.space),
            Test::Subset(inner, outer) => {
                let (inner, outer) = (self.value(inner)?, self.value(outer)?);
                self.is_subset(&inner.set, &outer.set)
            }
            Test::Not(inner) => Ok(!self.test(inner)?),
            Test::All(parts) => parts.iter().try_fold(true, |all, part| Ok(all && self.test(part)?)),
            Test::Any(parts) => parts.iter().try_fold(false, |any, part| Ok(any || self.test(part)?)),
        })
    }

    fn is_subset(&self, inner: &Set, outer: &Set) -> Result<bool, Failure> {
        inner.diff(outer, self.space)?.is_empty(self.space)
    }

    fn states(&mut self, region: &script::Region) -> Result<Region, Failure> {
        self.value(region)?.set.states(self.space)
    }

    fn value(&mut self, region: &script::Region) -> Result<Value, Failure> {
        descend(|| self.operate(&region.operation))
    }

    fn operate(&mut self, operation: &Operation) -> Result<Value, Failure> {
        let space = self.space;
        Ok(match operation {
            Operation::Predicate(predicate) => plain(self.prepared.predicate(space, *predicate)),
            Operation::Named(name) => self.values[*name].clone(),
            Operation::And(parts) => parts.iter().try_fold(plain(Term::bool(true)), |all, part| {
                let part = self.value(part)?;
                Ok::<_, Failure>(Value {
                    set: all.set.and(&part.set, space)?.into(),
                    search: all.search.or(part.search),
                })
            })?,
            Operation::Or(parts) => {
                let nothing = Set::from(Term::bool(false));
                plain(parts.iter().try_fold(nothing, |any, part| any.or(&self.value(part)?.set, space))?)
            }
            Operation::Not(inner) => plain(self.value(inner)?.set.not(space)?),
            Operation::Diff(kept, removed) => {
                plain(self.value(kept)?.set.diff(&self.value(removed)?.set, space)?)
            }
            Operation::WeakDiff(kept, removed) => {
                let (kept, removed) = (self.states(kept)?, self.states(removed)?);
                plain(space.guarded(|| Ok(kept.weak_diff(&removed)))?)
            }
            Operation::Hull(inner) => {
                let states = self.states(inner)?;
                plain(space.guarded(|| Ok(states.hull()))?)
            }
            Operation::Hide(hidden, inner) => plain(space.hide(&self.states(inner)?, &self.scalars(hidden))?),
            Operation::ForgetLocations(inner) => {
                plain(self.without_locations(inner, |_| true)?.condition(space.instance()))
            }
            Operation::Pre(inner) | Operation::Post(inner) => {
                let here = space.admissible(&self.states(inner)?)?;
                let next = if let Operation::Pre(_) = operation { Space::pre } else { Space::post };
                plain(space.guarded(|| Ok(next(space, &here)?.or(&here)))?)
            }
            Operation::Reach(script::Direction::Forward, start) => self.reach(Direction::Forward, start)?,
            Operation::Reach(script::Direction::Backward, start) => self.reach(Direction::Backward, start)?,
            Operation::Iterate { name, from, body } => {
                self.values[*name] = self.value(from)?;
                loop {
                    let before = self.values[*name].set.clone();
                    self.block(body)?;
                    let after = &self.values[*name];
                    if self.is_subset(&after.set, &before)? && self.is_subset(&before, &after.set)? {
                        break after.clone();
                    }
                }
            }
        })
    }

    fn reach(&mut self, direction: Direction, start: &script::Region) -> Result<Value, Failure> {
        let (space, start) = (self.space, self.value(start)?.set);
        let from = space.admissible(&start.states(space)?)?;
        let is_same =
            |initial: Region| space.guarded(|| Ok(initial.includes(&from) && from.includes(&initial)));
        let is_from_initial =
            direction == Direction::Forward && space.initial().and_then(is_same) == Ok(true);
        let reached = match self.whole.take_if(|_| is_from_initial) {
            Some(known) => known,
            None => reach(space, &from, direction, self.witnesses.crew)?,
        };
        // A search that the budget ended at the last moment has lost its region.
        reached.incomplete.clone().map_or_else(|| space.guarded(|| Ok(())), Err)?;
        let set = Rc::new(reached.region.clone().into());
        if is_from_initial {
            self.whole = Some(reached);
        }
        Ok(Value { set, search: Some(Rc::new(Search { direction, start, is_from_initial })) })
    }

    /// The variables of the instance that hold these of the system.
    fn scalars(&self, variables: &[VarId]) -> Vec<VarId> {
        let holding = |variable: &VarId| {
            let scalars = self.space.instance().declared();
            let own = |place: &polytick_ir::Place| place.variable == *variable;
            scalars
                .filter(|(_, scalar)| scalar.place.as_ref().is_some_and(own))
                .map(|(id, _)| id)
                .collect::<Vec<_>>()
        };
        variables.iter().flat_map(holding).collect()
    }

    /// The variables of the instance that hold the locations of the chosen components, in their order.
    fn locations(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<VarId> {
        let System { components, .. } = &self.prepared.system;
        let chosen = components.iter().enumerate().filter(|(position, _)| is_chosen(*position));
        self.scalars(&chosen.filter_map(|(_, c)| Some(c.automaton.as_ref()?.variable)).collect::<Vec<_>>())
    }

    fn without_locations(
        &mut self,
        region: &script::Region,
        is_omitted: impl Fn(usize) -> bool,
    ) -> Result<Projection, Failure> {
        let (states, omitted) = (self.states(region)?, self.locations(is_omitted));
        let kept: Vec<_> =
            self.space.instance().declared().map(|(id, _)| id).filter(|id| !omitted.contains(id)).collect();
        self.space.project(&states, &kept)
    }
}
