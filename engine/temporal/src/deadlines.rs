//! Deadlines as clocks of an observer, so that engines know only plain LTL.
//!
//! The observer never constrains the system, and sets its clocks when it likes. In dense time, a run
//! satisfies a formula exactly if it can be observed so that it satisfies the rewritten one. With sampling,
//! clocks are set only at samples, so runs may be missed, and the judge rejects those that are wrongly found.
//!
//! A deadline that is needed at many positions has one clock all the same: of the positions that wait for
//! the same event, only the first or the last matters. The clock shows 0 at that instant, and is called
//! open if the instant only borders on those positions.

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

/// The least value of a clock. Any negative one would do; with none, backward searches would not end.
const EARLIEST: i64 = -1;

#[derive(Clone, Copy)]
struct Clock {
    value: Term,
    runs: Term,
    is_open: Term,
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
                // Unless anything may come before it, `b` may be needed all through the start of a stretch.
                let is_once = truth && source.operators()[a.0] == Operator::And(Vec::new());
                let (a, b) =
                    (self.rewrite(*a, truth, recurs || truth), self.rewrite(*b, truth, recurs || !is_once));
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

    /// `always[<= deadline] a`: the clock has not passed 0, and `a` lasts until it has passed the deadline.
    fn throughout(&mut self, deadline: &Num, a: Formula, recurs: bool) -> Formula {
        let clock = self.clock(deadline, recurs, recurs);
        let Clock { value, runs, is_open } = clock;
        let limit = Term::from(deadline.clone());
        let is_over = self.atom(value.gt(limit) | (is_open & value.ge(limit)));
        if !recurs {
            let is_held = !runs & value.equals(Term::int(0));
            self.step(is_held, &[(runs, Term::bool(true))]);
            let parts = [self.atom(is_held), self.ltl.until(a, is_over)];
            return self.ltl.all(parts);
        }
        let held = [(runs, Term::bool(false)), (value, Term::int(EARLIEST)), (is_open, Term::bool(false))];
        self.step(Term::bool(true), &held);
        self.set_ahead(clock, None);
        let is_early = value.lt(Term::int(0)) | (!is_open & value.le(Term::int(0)));
        let parts = [self.atom(is_early), self.ltl.weak_until(a, is_over)];
        self.ltl.all(parts)
    }

    /// `eventually[<= deadline] a`: the clock has started, and `a` comes before it is late or is set again.
    fn once_within(&mut self, deadline: &Num, a: Formula, recurs: bool) -> Formula {
        let clock = self.clock(deadline, true, recurs);
        let Clock { value, runs, is_open } = clock;
        let (side, zero) = (self.variable("side", Term::bool(false)), Term::int(0));
        if recurs {
            self.set_ahead(clock, Some(side));
        } else {
            self.step(!side, &[(side, !side), (runs, Term::bool(true)), (value, zero)]);
        }
        let in_time = value.le(deadline.clone().into());
        let (may_wait, may_arrive) = (self.atom(in_time), self.atom(in_time | is_open));
        let arrives = [side, !side].map(|side| {
            let side = self.atom(side);
            let (waiting, arrival) = (self.ltl.all([side, may_wait]), self.ltl.all([side, may_arrive, a]));
            self.ltl.until(waiting, arrival)
        });
        let arrives = self.ltl.any(arrives);
        if !recurs {
            return self.ltl.any([a, arrives]);
        }
        let has_started = self.atom(value.gt(zero) | (!is_open & value.ge(zero)));
        let later = self.ltl.all([has_started, arrives]);
        self.ltl.any([a, later])
    }

    /// A clock at 0 that stops soon after the deadline.
    fn clock(&mut self, deadline: &Num, starts_running: bool, may_be_open: bool) -> Clock {
        let (value, no) = (self.declare("clock", Type::real(), Term::int(0)), Term::bool(false));
        let runs = self.variable("runs", Term::bool(starts_running));
        let is_open = if may_be_open { self.variable("open", no) } else { no };
        let rate = Checked::from(Term::ite(runs, Term::int(1), Term::int(0)));
        let law = Law::Rate { place: value, low: rate.clone(), high: rate };
        self.component.dynamics.flows.push(Flow { binders: Vec::new(), law, span: Span::default() });
        let (is_late, rest) = (runs & value.gt(deadline.clone().into()), Term::from(deadline + Num::ONE));
        self.step(is_late, &[(runs, no), (value, rest), (is_open, no)][..2 + usize::from(may_be_open)]);
        match self.time {
            Time::Sampled => self.component.dynamics.tick_from.push((!is_late).into()),
            Time::Dense => self.component.dynamics.invariants.push(value.le(rest).into()),
        }
        Clock { value, runs, is_open }
    }

    /// Lets a clock be started at any time. In dense time that may be ahead of the instant at which it shows
    /// 0, since the letter of that instant is read before the observer can act.
    fn set_ahead(&mut self, Clock { value, runs, is_open }: Clock, side: Option<Term>) {
        let (zero, always) = (Term::int(0), Term::bool(true));
        for opens in [false, true] {
            let mut updates = vec![(runs, always), (is_open, Term::bool(opens))];
            updates.extend(side.map(|side| (side, !side)));
            if self.time == Time::Sampled {
                self.step(always, &[&updates[..], &[(value, zero)]].concat());
                continue;
            }
            let after = Term::next(value.as_var().expect("a clock is a variable"), value.ty());
            // With no side to show it, opening the clock at its instant would pass off a closed bound as open.
            let is_ahead = if opens && side.is_none() { after.lt(zero) } else { after.le(zero) };
            let transition = self.step(always, &updates);
            transition.chosen = vec![value.into()];
            transition.relation = (after.ge(Term::int(EARLIEST)) & is_ahead).into();
        }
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
