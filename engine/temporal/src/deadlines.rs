//! Deadlines as clocks of an observer, so that engines know only plain LTL.
//!
//! The observer never constrains the system, and sets its clocks when it likes. Every run that satisfies
//! a formula can be observed so that it satisfies the rewritten one. The converse fails only where an
//! obligation that lasts through a stretch of time is met exactly on an open bound; the judge then rejects
//! the run, so no verdict depends on it.

use ahash::AHashMap;
use polytick_ir::{
    Checked, Component, Flow, Formula, Law, Ltl, Num, Operator, Role, Span, System, Term, Transition, Type,
    Update, Variable, descend,
};

use crate::Time;

/// The system with the observer as its last component, and the formula over that, in an arena of its own.
pub(crate) fn observed(
    system: &System,
    ltl: &Ltl,
    root: Formula,
    truth: bool,
    time: Time,
) -> (System, Ltl, Formula) {
    let mut observer = Observer {
        system: system.clone(),
        component: Component::default(),
        source: ltl,
        ltl: Ltl::default(),
        done: AHashMap::new(),
        time,
    };
    let root = observer.rewrite(root, truth, false);
    if !observer.component.transitions.is_empty() {
        observer.system.components.push(observer.component);
    }
    (observer.system, observer.ltl, root)
}

struct Observer<'a> {
    system: System,
    component: Component,
    source: &'a Ltl,
    ltl: Ltl,
    done: AHashMap<(Formula, bool, bool), Formula>,
    time: Time,
}

impl Observer<'_> {
    /// That the formula has this truth. `recurs` says whether that may be needed at many positions.
    fn rewrite(&mut self, formula: Formula, truth: bool, recurs: bool) -> Formula {
        // Only a clock that can be set again can serve two places in the formula.
        let is_plain =
            !self.source.operators()[..=formula.0].iter().any(|it| matches!(it, Operator::Within(..)));
        if let Some(known) = self.done.get(&(formula, truth, recurs)).filter(|_| recurs || is_plain) {
            return *known;
        }
        let source = self.source;
        let rewritten = descend(|| match &source.operators()[formula.0] {
            Operator::Atom(position) => {
                let atom = self.atom(source.atoms()[*position].term);
                if truth { atom } else { self.ltl.not(atom) }
            }
            Operator::Not(a) => self.rewrite(*a, !truth, recurs),
            Operator::And(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.rewrite(*part, truth, recurs)).collect();
                if truth { self.ltl.all(parts) } else { self.ltl.any(parts) }
            }
            Operator::Next(a) => {
                let a = self.rewrite(*a, truth, recurs);
                self.ltl.next(a)
            }
            Operator::Until(a, b) => {
                let (a, b) =
                    (self.rewrite(*a, truth, recurs || truth), self.rewrite(*b, truth, recurs || !truth));
                if truth { self.ltl.until(a, b) } else { self.ltl.release(a, b) }
            }
            Operator::Within(deadline, a) => {
                let a = self.rewrite(*a, truth, recurs || !truth);
                if truth {
                    self.once_within(deadline, a, recurs)
                } else {
                    self.throughout(deadline, a, recurs)
                }
            }
        });
        self.done.insert((formula, truth, recurs), rewritten);
        rewritten
    }

    /// `always[<= deadline] a`: the clock is held at 0 now, and `a` lasts until it has passed the deadline.
    fn throughout(&mut self, deadline: &Num, a: Formula, recurs: bool) -> Formula {
        let (clock, runs) = self.clock(deadline, false);
        let (zero, limit) = (Term::int(0), Term::from(deadline.clone()));
        let (is_held, mut is_over) = (!runs & clock.equals(zero), clock.gt(limit));
        self.step(is_held, &[(runs, Term::bool(true))]);
        if recurs {
            // An obligation that lasts up to an instant, and not at it, ends that much later in the same way.
            let is_open = self.variable("open", Term::bool(false));
            self.step(is_held, &[(runs, Term::bool(true)), (is_open, Term::bool(true))]);
            self.step(!is_held, &[(runs, Term::bool(false)), (clock, zero), (is_open, Term::bool(false))]);
            is_over = is_over | (is_open & clock.ge(limit));
        }
        let (is_held, is_over) = (self.atom(is_held), self.atom(is_over));
        let lasts = if recurs { self.ltl.weak_until(a, is_over) } else { self.ltl.until(a, is_over) };
        self.ltl.all([is_held, lasts])
    }

    /// `eventually[<= deadline] a`: the clock has started, and `a` comes before it is late or is set again.
    fn once_within(&mut self, deadline: &Num, a: Formula, recurs: bool) -> Formula {
        let (clock, runs) = self.clock(deadline, true);
        let (side, zero) = (self.variable("side", Term::bool(false)), Term::int(0));
        let may_set = if recurs { Term::bool(true) } else { !side };
        let set = [(side, !side), (runs, Term::bool(true)), (clock, zero)];
        if self.time == Time::Sampled {
            self.step(may_set, &set);
        } else {
            // It is set ahead of the instant that it counts from, since that may be the end of a time step.
            let after = Term::next(clock.as_var().expect("a clock is a variable"), clock.ty());
            let transition = self.step(may_set, &set[..2]);
            (transition.chosen, transition.relation) = (vec![clock.into()], after.le(zero).into());
        }
        let in_time = self.atom(clock.le(deadline.clone().into()));
        let arrives = [side, !side].map(|side| {
            let side = self.atom(side);
            let waiting = self.ltl.all([side, in_time]);
            let arrival = self.ltl.all([if recurs { side } else { waiting }, a]);
            self.ltl.until(waiting, arrival)
        });
        let (has_started, arrives) = (self.atom(clock.ge(zero)), self.ltl.any(arrives));
        let later = self.ltl.all([has_started, arrives]);
        self.ltl.any([a, later])
    }

    /// A clock at 0 that stops soon after the deadline, and whether it runs.
    fn clock(&mut self, deadline: &Num, starts_running: bool) -> (Term, Term) {
        let clock = self.declare("clock", Type::real(), Term::int(0));
        let runs = self.variable("runs", Term::bool(starts_running));
        let rate = Checked::from(Term::ite(runs, Term::int(1), Term::int(0)));
        let law = Law::Rate { place: clock, low: rate.clone(), high: rate };
        self.component.dynamics.flows.push(Flow { binders: Vec::new(), law, span: Span::default() });
        let (is_late, rest) = (runs & clock.gt(deadline.clone().into()), Term::from(deadline + Num::ONE));
        self.step(is_late, &[(runs, Term::bool(false)), (clock, rest)]);
        match self.time {
            Time::Sampled => self.component.dynamics.tick_from.push((!is_late).into()),
            Time::Dense => self.component.dynamics.invariants.push(clock.le(rest).into()),
        }
        (clock, runs)
    }

    fn atom(&mut self, term: Term) -> Formula {
        self.ltl.atom(term.into())
    }

    fn variable(&mut self, name: &str, initial: Term) -> Term {
        self.declare(name, Type::bool(), initial)
    }

    fn declare(&mut self, name: &str, ty: Type, initial: Term) -> Term {
        let name = format!("deadline {name} {}", self.system.variables.len());
        self.system.declare(Variable::new(name, ty, Role::State, Some(initial)))
    }

    fn step(&mut self, guard: Term, updates: &[(Term, Term)]) -> &mut Transition {
        let span = Span::default();
        let update = |(place, value): &(Term, Term)| Update {
            when: Term::bool(true),
            place: (*place).into(),
            value: (*value).into(),
            span,
        };
        let updates = updates.iter().map(update).collect();
        self.component.transitions.push_mut(Transition {
            guard: guard.into(),
            updates,
            is_implied: true,
            ..Transition::new("deadline", span)
        })
    }
}
