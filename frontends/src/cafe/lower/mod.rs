//! From a specification to a [`System`], by evaluating its equations on an unknown state.

mod assumptions;
mod builtin;
mod closed_forms;
mod comparisons;
mod definitions;
mod evaluate;
mod facts;
mod lists;
mod matching;
mod opens;
mod properties;
mod quantify;
mod recursion;
mod sorts;
mod steps;
mod time;
mod value;

use std::sync::Arc;

use ahash::AHashMap;
use polytick_ir::{
    Checked, Component, Kind, Leaves, Local, Remark, Sources, Span, System, Term, Transition, Type, TypeKind,
};

use self::definitions::Definitions;
pub(super) use self::definitions::{ListForm, Style};
use self::facts::Facts;
pub(super) use self::opens::Open;
pub(super) use self::properties::Question;
pub(super) use self::quantify::normal;
use self::recursion::{Frame, Recursion};
pub(super) use self::sorts::{Alternative, Layout, Representation};
use self::steps::{Effect, Input};
use self::value::Sym;
use super::ots::{Application, Meanings};
use super::roles::Roles;
use super::spec::{Module, OpId, SortId};
use crate::diagnostics::fail;
use crate::{Outcome, PROCESSES, Request, limits};

/// What is to be lowered.
pub(super) struct Job<'a> {
    pub(super) module: &'a Module,
    pub(super) roles: &'a Roles,
    /// The place at which each module starts.
    pub(super) modules: &'a [Span],
    pub(super) sources: &'a Sources,
    pub(super) request: &'a Request,
    /// Given on the command line.
    pub(super) candidates: &'a [Question],
    /// Which declared predicates may be properties, by their place.
    pub(super) is_eligible: &'a dyn Fn(Span) -> bool,
    pub(super) init: Option<&'a Question>,
}

pub(super) struct Lowered {
    pub(super) system: System,
    pub(super) init: Option<Checked>,
    pub(super) meanings: Meanings,
    pub(super) warnings: Vec<Remark>,
}

struct Lowering<'a> {
    module: &'a Module,
    roles: &'a Roles,
    request: &'a Request,
    definitions: Definitions<'a>,
    has_fixed_size: bool,
    system: System,
    warnings: Vec<Remark>,

    /// `None` while one is being worked out.
    representations: AHashMap<SortId, Option<Arc<Representation>>>,
    stems: Vec<String>,
    opens: Vec<(Open, Term)>,
    overridden: AHashMap<OpId, Sym>,
    observers: AHashMap<OpId, Term>,
    /// Those of the transition that is being lowered.
    inputs: Option<Vec<Input>>,

    facts: Facts,
    frames: Vec<Frame>,
    /// The equation that is being evaluated.
    span: Span,
    calls: Vec<(OpId, Vec<Sym>)>,
    work: usize,

    binders: AHashMap<(Type, &'static str, Vec<Term>), Local>,
    /// Why each fold is there, by the id of its accumulator.
    folds: AHashMap<u32, Remark>,
    recursions: AHashMap<OpId, Option<Arc<Recursion>>>,
    closed_forms: AHashMap<(OpId, Vec<Sym>), Sym>,
    equalities: AHashMap<OpId, bool>,
    orders: AHashMap<OpId, Option<comparisons::Order>>,
}

pub(super) fn lower(job: &Job) -> Outcome<Lowered> {
    // Constants are declared before what reads them, and the time is not a variable. Only
    // evaluating the equations shows which those are.
    let mut survey = Lowering::new(job);
    let effects = survey.start(&[], None)?;
    let clock = time::find_tick(&effects).and_then(|tick| survey.find_clock(&effects, tick));
    let is_in_order = clock.is_none() && !survey.reads_later_constants();
    let opens: Vec<_> = survey.opens.iter().map(|(open, _)| *open).collect();
    if is_in_order {
        return survey.finish(job, &effects);
    }
    let mut lowering = Lowering::new(job);
    let effects = lowering.start(&opens, clock)?;
    lowering.finish(job, &effects)
}

impl<'a> Lowering<'a> {
    fn new(job: &Job<'a>) -> Lowering<'a> {
        let Job { module, roles, request, .. } = *job;
        let bytes: usize = job.sources.iter().map(|source| source.text.len()).sum();
        let name = module.sort(roles.state).home.clone();
        let mut lowering = Lowering {
            module,
            roles,
            request,
            definitions: Definitions::new(module, roles, job.modules),
            has_fixed_size: request.set.iter().any(|(name, _)| name == PROCESSES),
            system: System { name, sources: job.sources.clone(), ..System::default() },
            warnings: Vec::new(),
            representations: AHashMap::new(),
            stems: Vec::new(),
            opens: Vec::new(),
            overridden: AHashMap::new(),
            observers: AHashMap::new(),
            inputs: None,
            facts: Facts::default(),
            frames: Vec::new(),
            span: Span::default(),
            calls: Vec::new(),
            work: limits::BASE_WORK + limits::WORK_PER_BYTE * bytes,
            binders: AHashMap::new(),
            folds: AHashMap::new(),
            recursions: AHashMap::new(),
            closed_forms: AHashMap::new(),
            equalities: AHashMap::new(),
            orders: AHashMap::new(),
        };
        lowering.has_fixed_size |= lowering.process_sort().is_none();
        lowering
    }

    /// Declares the constants and the observers, and gives what each transition does.
    fn start(&mut self, opens: &[Open], clock: Option<OpId>) -> Outcome<Vec<Effect>> {
        self.process_sort().map(|sort| self.type_of(sort)).transpose()?;
        self.override_constants()?;
        opens.iter().try_for_each(|open| self.open(*open).map(drop))?;
        self.declare_observers(clock)?;
        self.roles.transitions.iter().map(|op| self.effect(*op)).collect()
    }

    fn finish(mut self, job: &Job, effects: &[Effect]) -> Outcome<Lowered> {
        let tick = time::find_tick(effects);
        let (mut component, mut steps) = (Component::default(), Vec::new());
        for (position, effect) in effects.iter().enumerate() {
            let name = self.step_name(effect.op, &component.transitions);
            if Some(position) != tick {
                component.transitions.push(self.transition(name, effect));
                steps.push(effect.clone());
            } else {
                let (dynamics, instant) = self.dynamics(effect);
                component.dynamics = dynamics;
                let implied =
                    |instant| Transition { is_implied: true, ..self.transition(name + "0", instant) };
                component.transitions.extend(instant.as_ref().map(implied));
                steps.extend(instant);
            }
        }
        if tick.is_none() {
            self.warn_of_reversed_time(effects);
        }
        self.system.components.push(component);

        let init = job.init.map(|question| self.property(question)).transpose()?.flatten();
        let init = init.and_then(|(property, _)| property.condition().cloned());
        let mut questions = match job.candidates.is_empty() || self.request.lemmas.is_some() {
            true => {
                let is_candidate = |name: &&String| job.candidates.iter().any(|own| own.lemma.name == **name);
                let names: Vec<_> =
                    self.request.properties.iter().filter(|name| !is_candidate(name)).cloned().collect();
                self.predicates(&names, job.is_eligible)?
            }
            false => Vec::new(),
        };
        questions.extend_from_slice(job.candidates);
        let mut properties = Vec::new();
        for question in &questions {
            if let Some((property, instances)) = self.property(question)? {
                self.system.properties.push(property);
                properties.push(instances);
            }
        }
        self.assume_constraints()?;
        self.require_closed_forms()?;
        let system = self.system.clone();
        self.require_plain_equality()?;

        let applied = |Effect { op, parameters, arguments, inputs, .. }| Application {
            op,
            parameters,
            arguments,
            inputs,
        };
        let meanings = Meanings {
            representations: self
                .representations
                .into_iter()
                .filter_map(|(sort, found)| Some((sort, found?)))
                .collect(),
            opens: self.opens,
            observers: self.roles.observers.iter().map(|op| (*op, self.observers[op])).collect(),
            steps: steps.into_iter().map(applied).collect(),
            tick: tick.map(|at| effects[at].op),
            properties,
        };
        Ok(Lowered { system, init, meanings, warnings: self.warnings })
    }

    /// Traces write a step as a call, and keep `tick` for the passing of time.
    fn step_name(&self, op: OpId, earlier: &[Transition]) -> String {
        let mut name =
            self.module.operator(op).name.replace([' ', '(', ')', '[', ']', '{', '}', ',', ';'], "");
        while name == "tick" || earlier.iter().any(|transition| transition.name == name) {
            name.push('_');
        }
        name
    }

    fn reads_later_constants(&self) -> bool {
        self.system.declared().any(|(id, variable)| {
            Term::variables(variable.initial.iter().flat_map(Checked::terms))
                .last()
                .is_some_and(|read| *read > id)
        })
    }

    /// Induction cannot follow a fold, and without a number of processes nothing else can run.
    fn require_closed_forms(&self) -> Outcome<()> {
        let asked = self
            .system
            .properties
            .iter()
            .filter_map(|property| property.condition())
            .flat_map(Checked::terms);
        let mut folds = Vec::new();
        Term::walk(self.system.components[0].terms().chain(asked), Leaves::LOCAL, |term| {
            if let Kind::Fold(so_far, ..) = term.kind() {
                folds.extend(self.folds.get(&so_far.id));
            }
        });
        let first = folds.into_iter().min_by_key(|why| why.span).filter(|_| !self.has_fixed_size);
        first.map_or(Ok(()), |why| Err(needs_a_size(why.clone())))
    }

    fn spend(&mut self, work: usize) -> Outcome<()> {
        match self.work.checked_sub(work) {
            Some(left) => self.work = left,
            None => {
                return fail(
                    self.span,
                    "evaluating this equation takes more cases than the limit for a text of this size",
                );
            }
        }
        Ok(())
    }

    /// The same local whenever it is for the same purpose, so that a case that is tried again gives
    /// the same terms.
    fn binder(&mut self, ty: Type, purpose: &'static str, subjects: &[Term]) -> Local {
        *self.binders.entry((ty, purpose, subjects.to_vec())).or_insert_with(|| self.system.fresh_local(ty))
    }

    /// Notes that a local is the accumulator of a fold, and why that is needed.
    fn accumulator(&mut self, local: Local, why: &str) {
        self.folds.entry(local.id).or_insert_with(|| Remark::new(self.span, why));
    }
}

fn needs_a_size(Remark { message, span }: Remark) -> Remark {
    Remark::new(
        span,
        format!(
            "{message}, in a way that has no rule for any number of processes; fix their number with `--processes N`"
        ),
    )
}

/// Stands where a term has no value.
fn filler(ty: Type) -> Term {
    match ty.kind() {
        TypeKind::Bool => Term::bool(false),
        TypeKind::Seq { .. } => Term::list(ty, []),
        TypeKind::Data { constructors, .. } => {
            Term::construct(ty, 0, constructors[0].fields.iter().map(|(_, field)| filler(*field)))
        }
        _ => ty.bounds().0.unwrap_or(Term::int(0)),
    }
}
