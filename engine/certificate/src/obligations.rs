//! What must be shown of an invariant: that runs start in it, stay in it, and are safe in it.

use polytick_ir::{Checked, Claim, Instance, Property, Remark, Scalar, System, Term};

use crate::document::{Document, Predicate};
use crate::refusal;
use crate::smtlib::{all, apply};
use crate::step::{Part, compose};
use crate::time::{self, Clauses};

/// The definitions that the obligations share.
struct Theory {
    document: Document,
    /// The variables.
    state: Vec<Term>,
    /// The invariant, and the bounds of the types.
    inside: Predicate,
    admissible: Predicate,
    safe: Predicate,
    defined: Predicate,
    /// Holds of a state if what it names holds of every time step from there.
    ticks: Vec<(&'static str, Predicate)>,
    positive_dwell: bool,
}

/// The script that shows that the instance is well defined, and that no run refutes the property or,
/// if it is a `reachable` query, witnesses it. The property is one of the instance's, and the
/// invariant speaks of the states between steps. An error says why no script could show that.
pub fn certificate(
    system: &System,
    instance: &Instance,
    property: &Property,
    invariant: Term,
) -> Result<String, Remark> {
    let mut theory = Theory::new(system, instance, property, invariant)?;
    theory.initiation(instance)?;
    theory.between_steps()?;
    for edge in instance.processes.iter().flat_map(|process| &process.edges) {
        let component = &system.components[edge.component];
        let member = edge.member.as_ref().map(|index| format!("[{index}]")).unwrap_or_default();
        let dot = if component.name.is_empty() { "" } else { "." };
        let name = format!("{}{member}{dot}{}", component.name, component.transitions[edge.transition].name);
        theory.step(&name, &[Part { edges: std::slice::from_ref(edge), weak: false }])?;
    }
    for meeting in &instance.meetings {
        let parts: Vec<_> =
            meeting.seats.iter().map(|seat| Part { edges: &seat.edges, weak: seat.weak }).collect();
        theory.step(&system.rendezvous[meeting.rendezvous.0].name, &parts)?;
    }
    Ok(theory.document.finish())
}

impl Theory {
    fn new(
        system: &System,
        instance: &Instance,
        property: &Property,
        invariant: Term,
    ) -> Result<Theory, Remark> {
        let safe = match &property.claim {
            Claim::Always { condition, .. } => condition.term,
            Claim::Reachable(condition) => !condition.term,
            Claim::WellDefined => Term::bool(true),
            Claim::DeadlockFree | Claim::TimelockFree | Claim::Temporal(_) => {
                return Err(refusal("an invariant does not show this property"));
            }
        };
        let mut document = Document::new(instance);
        document.comment(&format!("The certificate of `{}` in the model `{}`.", property.name, system.name));
        document.comment("It is valid if every check-sat gives unsat.");
        document.line("(set-logic ALL)");

        let state: Vec<_> = instance.variables.iter().map(|variable| variable.term).collect();
        let clauses = Clauses::of(instance);
        let asked = instance.properties.iter().filter_map(Property::condition).map(Checked::defined);
        let defined = Term::all(asked) & clauses.defined_at_the_start & clauses.defined_on_the_way;
        let mut define =
            |name, about, body| Ok::<_, Remark>(document.define(name, about, &state, &document.show(body)?));
        let invariant = define("invariant", "Holds between steps.", invariant)?;
        let admissible = define("admissible", "The model's own invariants.", clauses.admissible)?;
        let safe = define("safe", "What is claimed of every instant.", safe)?;
        let defined = define("defined", "The properties and the clauses about time have values.", defined)?;
        let typed = document.show(Term::all(state.iter().map(|variable| variable.within_type())))?;
        let inside = all([document.call(&invariant, &state)?, typed]);
        let inside =
            document.define("inside", "The invariant, and the bounds of the types.", &state, &inside);

        let positive_dwell = instance.positive_dwell;
        let mut theory =
            Theory { document, state, inside, admissible, safe, defined, ticks: Vec::new(), positive_dwell };
        if instance.timed {
            theory.define_ticks(instance, &clauses)?;
        }
        theory.document.line("");
        theory.document.declare(&theory.state);
        Ok(theory)
    }

    /// The points that a time step passes are free constants, which stand for all values, since these
    /// definitions occur only in conclusions.
    fn define_ticks(&mut self, instance: &Instance, clauses: &Clauses) -> Result<(), Remark> {
        let Theory { document, state, .. } = self;
        let moving = time::moving(instance);
        let with = |values: &[Term]| {
            let mut point = state.clone();
            let ids = moving.iter().filter_map(|variable| variable.as_var());
            ids.zip(values).for_each(|(id, value)| point[id.index()] = *value);
            point
        };
        let [duration, rest] = ["duration", "further duration"].map(|purpose| document.real(purpose, None));
        let ends: Vec<_> = moving.iter().copied().map(time::end_of).collect();
        let leg = document.show(time::leg(instance, clauses, &moving, duration)?)?;
        let leg = all([leg, document.call(&self.admissible, &with(&ends))?]);
        let about = "A straight stretch of time. Every time step is a chain of these.";
        let leg = document.define("leg", about, &[&state[..], &ends, &[duration]].concat(), &leg);
        let mut point =
            |purpose| -> Vec<_> { moving.iter().map(|x| document.real(purpose, Some(*x))).collect() };
        let (passed, last) = (point("passed"), point("last"));
        let go = |document: &Document, from: &[Term], to: &[Term], duration| {
            document.call(&leg, &[from, to, &[duration]].concat())
        };
        document.line("");
        document.declare(&[&last[..], &[duration]].concat());
        let (whole, at_last) = (go(document, state, &last, duration)?, with(&last));
        let stays = document.call(&self.inside, &at_last)?;

        let mut claims = Vec::new();
        if clauses.has_tick_conditions() {
            document.declare(&[&passed[..], &[rest]].concat());
            let to =
                document.define("may_end", "A time step may end here.", state, &document.show(clauses.to)?);
            let on_the_way = document.show(clauses.defined_on_the_way)?;
            let on_the_way = document.define(
                "passable",
                "What time evaluates on its way has a value.",
                state,
                &on_the_way,
            );
            let (starts, ends, at_passed) =
                (document.show(clauses.from)?, document.call(&to, &at_last)?, with(&passed));
            let first = go(document, state, &passed, duration)?;
            let through =
                vec![starts.clone(), first.clone(), go(document, &at_passed, &last, rest)?, ends.clone()];
            let is_safe =
                all([document.call(&self.safe, &at_passed)?, document.call(&self.defined, &at_passed)?]);
            claims.push((
                "tick_stays",
                "A time step keeps the invariant.",
                vec![starts.clone(), whole, ends],
                stays,
            ));
            claims.push(("tick_is_safe", "Every instant inside a time step is safe.", through, is_safe));
            let is_passable = document.call(&on_the_way, &at_passed)?;
            claims.push((
                "tick_is_defined",
                "A time step is well defined.",
                vec![starts, first],
                is_passable,
            ));
        } else {
            claims.push(("tick_stays", "A time step keeps the invariant.", vec![whole], stays));
        }
        for (name, about, premises, conclusion) in claims {
            self.ticks.push((
                about,
                document.define(name, about, state, &apply("=>", &[all(premises), conclusion])),
            ));
        }
        Ok(())
    }

    /// What must hold where a run starts or a discrete step lands. Under a positive dwell the
    /// invariant holds only once time has passed.
    fn arrival(&self, state: &[Term]) -> Result<String, Remark> {
        let after_dwell =
            [&self.safe, &self.defined].into_iter().chain(self.ticks.iter().map(|(_, tick)| tick));
        let wanted = if self.positive_dwell { after_dwell.collect() } else { vec![&self.inside] };
        Ok(all(wanted
            .into_iter()
            .map(|predicate| self.document.call(predicate, state))
            .collect::<Result<Vec<_>, _>>()?))
    }

    fn initiation(&mut self, instance: &Instance) -> Result<(), Remark> {
        let start = |variable: &Scalar| {
            variable.initial.map_or_else(|| variable.term.within_type(), |value| variable.term.equals(value))
        };
        let initial = Term::all(instance.variables.iter().map(start)) & instance.initial.term;
        let premises = [self.document.show(initial)?, self.document.call(&self.admissible, &self.state)?];
        let conclusion = all([self.arrival(&self.state)?, self.document.show(instance.initial.defined())?]);
        self.document.oblige("Runs start in the invariant.", &[], &premises, &conclusion);
        Ok(())
    }

    fn induction_hypothesis(&self) -> Result<String, Remark> {
        Ok(all([
            self.document.call(&self.inside, &self.state)?,
            self.document.call(&self.admissible, &self.state)?,
        ]))
    }

    fn between_steps(&mut self) -> Result<(), Remark> {
        let here = [self.induction_hypothesis()?];
        let plain = [("The invariant is safe.", &self.safe), ("Its states are well defined.", &self.defined)];
        for (title, predicate) in
            plain.into_iter().chain(self.ticks.iter().map(|(title, tick)| (*title, tick)))
        {
            let conclusion = self.document.call(predicate, &self.state)?;
            self.document.oblige(title, &[], &here, &conclusion);
        }
        Ok(())
    }

    fn step(&mut self, name: &str, parts: &[Part]) -> Result<(), Remark> {
        let step = compose(&mut self.document, &self.state, parts);
        let changed = step.after.iter().zip(&self.state).filter(|(new, old)| new != old).map(|(new, _)| *new);
        let leaves: Vec<_> = step.choices.iter().copied().chain(changed).collect();
        let lands = self.document.call(&self.admissible, &step.after)?;
        let premises = [self.induction_hypothesis()?, self.document.show(step.taken)?, lands];
        let arrival = self.arrival(&step.after)?;
        self.document.oblige(&format!("`{name}` keeps the invariant."), &leaves, &premises, &arrival);
        if !step.defined.is_true() {
            let defined = self.document.show(step.defined)?;
            self.document.oblige(&format!("`{name}` is well defined."), &leaves, &premises[..1], &defined);
        }
        Ok(())
    }
}
