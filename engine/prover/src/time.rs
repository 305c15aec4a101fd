//! The time step of a family: its flows solved for an arbitrary member.

use polytick_ir::{
    Binder, Checked, Dynamics, Flow, Kind, Law, Local, Num, Remark, Role, Span, Term, Type, VarId,
    in_powers_of, throughout,
};

use crate::binders::{Fresh, clauses, for_all, has_binder, within};
use crate::family::{Change, Family, Step};
use crate::flatten::Flattener;
use crate::places::{prefixes, root, write};

/// A longer chain of derivatives is taken to be a cycle.
const MAX_CHAIN: usize = 8;

pub(crate) struct Passage {
    pub(crate) step: Step,
    /// The state in terms of [`Term::elapsed`], where no rate has a range; else at `instant`.
    curves: Change,
    /// The state at an arbitrary instant of the step, and what holds of it.
    pub(crate) inside: (Change, Term),
    /// An instant from 0 to the duration.
    instant: Local,
    has_ranges: bool,
    /// Whether a step can pass through states at which it could not end.
    pub(crate) hides_states: bool,
    /// Each place that has an equation or an evolution, with its index if it has one, and its first rate.
    pub(crate) equations: Vec<(Option<Local>, Term, Term)>,
}

/// A flow, with the constants put in.
struct Mover {
    index: Option<Local>,
    place: Term,
    law: Law,
    span: Span,
}

impl Mover {
    fn new(family: &Family, member: Option<Local>, flow: &Flow) -> Result<Mover, Remark> {
        let refuse = |why: &str| Remark::new(flow.span, format!("induction cannot follow this flow: {why}"));
        let fixed = |checked: &Checked| checked.map(|term| family.fixed(term));
        let (place, law) = match &flow.law {
            Law::Rate { place, low, high } => {
                (*place, Law::Rate { place: *place, low: fixed(low), high: fixed(high) })
            }
            Law::Evolution { place, value } => {
                (*place, Law::Evolution { place: *place, value: fixed(value) })
            }
            Law::Constraint(_) => return Err(refuse("it constrains several rates")),
        };
        let place = family.fixed(place);
        let is_first_index = |local: &Local| {
            prefixes(place).any(|part| matches!(part.kind(), Kind::Select(whole, at) if whole.as_var().is_some() && *at == Term::from(*local)))
        };
        let index = match member.iter().chain(&flow.binders).collect::<Vec<_>>()[..] {
            [] => None,
            [only] if is_first_index(only) => Some(*only),
            _ => return Err(refuse("its place is not one item for each process")),
        };
        Ok(Mover { index, place, law, span: flow.span })
    }

    /// Records that the place has this value, for every value of its index.
    fn put(&self, family: &Family, change: &mut Change, value: Term) {
        let variable = root(self.place);
        let whole = change
            .variables
            .entry(variable.as_var().expect("a place is part of a variable"))
            .or_insert(variable);
        *whole = match self.index {
            None => write(variable, *whole, self.place, value),
            Some(index) => {
                let (item, old) = (variable.select(index.into()), whole.select(index.into()));
                let (range, positions) =
                    (family.fixed_type(index.ty), family.fixed_type(variable.positions()));
                let is_moved =
                    if range == positions { Term::bool(true) } else { within(range, index.into()) };
                Term::bind(
                    Binder::Array,
                    Local { id: index.id, ty: positions },
                    Term::ite(is_moved, write(item, old, self.place, value), old),
                )
            }
        };
    }

    fn for_each(&self, family: &Family, condition: Term) -> Term {
        family.fixed(for_all(self.index.into_iter(), condition))
    }
}

impl Family<'_> {
    pub(crate) fn passage(&self, fresh: &Fresh) -> Result<Passage, Remark> {
        let system = self.system;
        let mut located = system
            .components
            .iter()
            .flat_map(|component| component.all_dynamics().skip(1))
            .flat_map(|dynamics| &dynamics.flows);
        let analog = system.variables.iter().find(|variable| variable.role == Role::Analog);
        if let Some(span) = located.next().map(|flow| flow.span).or(analog.map(|variable| variable.span)) {
            return Err(Remark::new(span, "induction on the family cannot follow flows that locations give"));
        }
        let flows = system.components.iter().flat_map(|component| {
            component.dynamics.flows.iter().map(|flow| Mover::new(self, component.member, flow))
        });
        let movers: Vec<_> = flows.collect::<Result<_, _>>()?;
        let (zero, elapsed) = (Term::int(0), Term::elapsed());
        let duration = Term::from(fresh.local(Type::real()));
        let instant = fresh.local(Type::number(false, Some(zero), Some(duration)));
        let at = Term::from(instant);

        // A rate with a range may vary within it, so only the distance that it covers is known.
        let mut direct = Change { now: Some(Term::now() + elapsed), ..Change::default() };
        let (mut facts, mut inside_facts, mut defined) =
            (vec![duration.gt(zero)], vec![within(instant.ty, at)], Vec::new());
        let (mut equations, mut to_instant, mut steady) = (Vec::new(), Change::default(), Vec::new());
        let mut slopes = Vec::new();
        for mover in &movers {
            match &mover.law {
                Law::Evolution { value, .. } => {
                    defined.push(mover.for_each(self, value.defined()));
                    mover.put(self, &mut direct, value.term);
                    slopes.extend(
                        in_powers_of(elapsed, value.term).and_then(|powers| Some((mover, *powers.get(1)?))),
                    );
                }
                Law::Rate { low, high, .. } => {
                    defined.push(mover.for_each(self, low.defined() & high.defined()));
                    if low.term == high.term {
                        equations.push((mover, low.term));
                        continue;
                    }
                    let ty = mover
                        .index
                        .map_or(Type::real(), |_| Type::array(root(mover.place).positions(), Type::real()));
                    let id = system.variables.len() + 2 * to_instant.variables.len();
                    let [all, part] = [id, id + 1].map(|id| Term::var(VarId(id as u32), ty));
                    to_instant.variables.insert(VarId(id as u32), part);
                    let [all, part] = [all, part]
                        .map(|distance| mover.index.map_or(distance, |index| distance.select(index.into())));
                    let covers = |distance: Term, time: Term| {
                        mover.for_each(self, (low.term * time).le(distance) & distance.le(high.term * time))
                    };
                    facts.push(covers(all, duration));
                    inside_facts.extend([covers(part, at), covers(all - part, duration - at)]);
                    steady.extend([(mover, low.term), (mover, high.term)]);
                    mover.put(self, &mut direct, mover.place + all);
                }
                Law::Constraint(_) => {}
            }
        }
        let curves = self.integrate(&direct, &equations, fresh)?;
        let mut flat = Flattener::new(fresh);
        if let Some((mover, _)) =
            steady.iter().find(|(_, bounds)| flat.flatten(curves.apply(*bounds)) != flat.flatten(*bounds))
        {
            return Err(Remark::new(mover.span, "the bounds of this flow change while time passes"));
        }

        let change = curves.map(|value| value.substitute(elapsed, duration));
        let inside = curves.map(|value| to_instant.apply(value).substitute(elapsed, at));
        let negated = |dynamics: &Dynamics| {
            dynamics
                .urgency
                .iter()
                .map(|clause| Checked { term: !clause.term, checks: clause.checks.clone() })
                .collect()
        };
        let (from, to, calm) = (
            self.in_force(|d| d.tick_from.clone()).map(|term| term.substitute(elapsed, duration)),
            self.in_force(|d| d.tick_to.clone()),
            self.in_force(negated),
        );
        let defined = Term::all(defined);
        let fault =
            !from.defined()
                | Term::all([
                    from.term,
                    !defined
                        | Term::all(
                            facts.iter().chain(&inside_facts).copied().chain([!(inside
                                .apply(defined & self.invariants.defined() & calm.defined())
                                & change.apply(to.defined()))]),
                        ),
                ]);
        facts.extend([from.term, calm.term, change.apply(self.invariants.term & to.term)]);
        inside_facts.push(inside.apply(self.invariants.term));
        let mut passage = Passage {
            step: Step { name: "tick".into(), facts: Term::bool(true), change, fault },
            curves,
            inside: (inside, Term::all(inside_facts)),
            instant,
            has_ranges: !to_instant.variables.is_empty(),
            hides_states: !to.term.is_true(),
            equations: equations
                .iter()
                .chain(&slopes)
                .map(|(mover, rate)| (mover.index, mover.place, *rate))
                .collect(),
        };
        facts.extend(
            clauses(self.invariants.term)
                .into_iter()
                .filter_map(|clause| passage.at_all_times(clause, Term::bool(false), fresh)),
        );
        facts.extend(
            clauses(calm.term)
                .into_iter()
                .filter_map(|clause| passage.at_all_times(clause, elapsed.ge(duration), fresh)),
        );
        passage.step.facts = Term::all(facts);
        Ok(passage)
    }

    /// Picard's iteration: each round settles one more link of a chain.
    fn integrate(
        &self,
        direct: &Change,
        equations: &[(&Mover, Term)],
        fresh: &Fresh,
    ) -> Result<Change, Remark> {
        let mut flat = Flattener::new(fresh);
        let (mut curves, mut values) = (direct.clone(), Vec::new());
        for _ in 0..=MAX_CHAIN {
            let mut next = Vec::new();
            for (mover, rate) in equations {
                let rate = flat.flatten(curves.apply(*rate));
                let reads_a_range =
                    Term::variables([rate]).iter().any(|id| id.index() >= self.system.variables.len());
                let refuse = || {
                    Remark::new(
                        mover.span,
                        "induction cannot follow this flow: its solution is no polynomial in the elapsed time",
                    )
                };
                let powers = in_powers_of(Term::elapsed(), rate)
                    .filter(|powers| !reads_a_range && powers.len() <= MAX_CHAIN)
                    .ok_or_else(refuse)?;
                let terms = powers.iter().enumerate().rev();
                next.push(
                    mover.place
                        + terms.fold(Term::int(0), |higher, (power, k)| {
                            (higher + k.scale(Num::ratio(1, power as i64 + 1))) * Term::elapsed()
                        }),
                );
            }
            if next == values {
                return Ok(curves);
            }
            curves = direct.clone();
            equations.iter().zip(&next).for_each(|((mover, _), value)| mover.put(self, &mut curves, *value));
            values = next;
        }
        Err(Remark::new(equations[0].0.span, "the solution of these flows is not a polynomial"))
    }
}

impl Passage {
    /// That a clause holds at every instant of the step but the excused ones, if that can be said
    /// exactly in terms of the state at its start.
    pub(crate) fn at_all_times(&self, clause: Term, excused: Term, fresh: &Fresh) -> Option<Term> {
        if let Kind::Bind(Binder::Forall, local, body) = clause.kind() {
            let keeps_range = local.ty.map_terms(&mut |bound| self.curves.apply(bound)) == local.ty;
            let body = self.at_all_times(*body, excused, fresh).filter(|_| keeps_range)?;
            return Some(Term::forall(*local, body));
        }
        let moving = Flattener::new(fresh).flatten(self.curves.apply(clause));
        (!self.has_ranges && !has_binder(moving))
            .then(|| throughout(moving | excused, self.instant))
            .filter(|exact| !has_binder(*exact))
    }
}
