//! A checked program as a [`System`]. Functions are inlined and constants are evaluated.

mod bounds;
mod calls;
mod domains;
mod evaluate;
mod formulas;
mod layout;
mod operators;
mod partial_guards;
mod state;
mod steps;
mod value;

use std::rc::Rc;

use ahash::AHashMap;
use polytick_ir::{Check, Component, Remark, Role, System, Term, Type, Variable};

use super::program::{Body, Program, Ty};
use crate::diagnostics::fail;
use crate::{Model, Outcome, Request};
pub(super) use partial_guards::GUARDS_DEFINED;
use value::{Val, position};

struct Lowering<'a> {
    program: &'a Program,
    system: System,
    /// Which transition system runs, if there are several. Each run is a run of one.
    selector: Option<Term>,
    /// The value and the cells of each variable.
    state: Vec<Val>,
    cells: Vec<Vec<state::Cell>>,
    /// The values of the local names.
    frame: Vec<Val>,
    checks: Vec<Check>,
    calls: AHashMap<(usize, Val), Rc<calls::Evaluated>>,
    /// For each function, the arguments of the calls that have not returned.
    active: Vec<Vec<Val>>,
    /// `None` while the values are being listed.
    domains: AHashMap<Ty, Option<Rc<[Val]>>>,
    assignments: Vec<steps::Assignment<'a>>,
    is_in_command: bool,
    /// Whether the system that is being lowered is written in RSL*.
    is_star: bool,
    /// The map applications in the guards of such systems.
    guard_lookups: Vec<Check>,
    work: usize,
}

pub(super) fn lower(program: &Program, request: &Request) -> Outcome<Model> {
    let mut lowering = Lowering {
        program,
        system: System { name: program.name.clone(), ..System::default() },
        selector: None,
        state: Vec::new(),
        cells: Vec::new(),
        frame: Vec::new(),
        checks: Vec::new(),
        calls: AHashMap::new(),
        active: vec![Vec::new(); program.functions.len()],
        domains: AHashMap::new(),
        assignments: Vec::new(),
        is_in_command: false,
        is_star: false,
        guard_lookups: Vec::new(),
        work: 0,
    };
    let mut warnings = program.warnings.clone();
    lowering.constants(&mut warnings)?;
    if program.systems.len() > 1 {
        let ty = Type::enumeration(
            "transition_system",
            program.systems.iter().map(|one| one.name.clone()).collect(),
        );
        lowering.selector =
            Some(lowering.system.declare(Variable::new("transition_system", ty, Role::State, None)));
    }
    lowering.declare_variables()?;
    for (id, system) in program.systems.iter().enumerate() {
        let name = if lowering.selector.is_some() { system.name.clone() } else { String::new() };
        let transitions = lowering.transitions(id)?;
        lowering.system.components.push(Component { name, transitions, ..Component::default() });
    }
    lowering.system.properties =
        program.assertions.iter().map(|one| lowering.property(one)).collect::<Outcome<_>>()?;
    partial_guards::report(&lowering.guard_lookups, request, &mut lowering.system, &mut warnings);
    let init = program.init.as_ref().map(|condition| lowering.start_condition(condition)).transpose()?;
    Ok(Model { init, warnings, ..Model::of(lowering.system) })
}

impl Lowering<'_> {
    fn is_active(&self, system: usize) -> Term {
        self.selector.map_or(Term::bool(true), |selector| selector.equals(position(system)))
    }

    /// A step that does not read the state, so that a broken confidence condition is an error at once.
    fn definite<T>(&mut self, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (result, checks) = self.apart(step)?;
        checks.first().map_or(Ok(result), |broken| Err(Remark::clone(&broken.fault)))
    }

    /// Checks the constants and the axioms. One that cannot be evaluated is an error only where it is used.
    fn constants(&mut self, warnings: &mut Vec<Remark>) -> Outcome<()> {
        let program = self.program;
        for (id, function) in program.functions.iter().enumerate() {
            if function.is_constant && matches!(function.body, Body::Explicit { .. }) {
                let evaluated =
                    self.apart(|this| this.call(id, Val::product(Vec::new()), function.name.span));
                if let Some(broken) = evaluated.ok().and_then(|(_, checks)| checks.into_iter().next()) {
                    return Err(Remark::clone(&broken.fault));
                }
            }
        }
        for axiom in &program.axioms {
            let why = match self.condition(axiom) {
                Ok(holds) if holds.checks.is_empty() && holds.term.is_true() => continue,
                Ok(holds) if holds.checks.is_empty() => return fail(axiom.span, "this axiom is false"),
                Ok(holds) => return Err(Remark::clone(&holds.checks[0].fault)),
                Err(why) => why.message,
            };
            warnings.push(Remark::new(axiom.span, format!("this axiom is not checked: {why}")));
        }
        Ok(())
    }
}
