//! Linear temporal logic in dense time, by the two algorithms of Henzinger and Majumdar.
//!
//! Both apply only Pre, and And with observations, so both end wherever trace equivalence has a finite
//! index, as it has in a bounded initialised rectangular automaton.

mod backward;
mod cut;
mod equations;
mod graph;
mod product;
mod witness;

use polytick_ir::{Checked, Component, Flow, Law, Role, Span, Term, Type, Variable};
use polytick_search::Budget;
use polytick_temporal::{Answer, Automaton, Edge, Task};

use self::cut::Cut;
use self::graph::Graph;
use self::product::{Finding, Judge};
use crate::space::outgrown;
use crate::{Effort, Failure, Keep, Space};

/// A product that has more nodes than this is searched before it is complete, since it may never be,
/// and again whenever it has become `GROWTH` times as large.
const FIRST_NODES: usize = 1000;
const GROWTH: usize = 8;

/// How many preimages such a search may take for each link.
const FUEL_PER_LINK: u64 = 16;

/// No model can declare this name.
const STOPWATCH: &str = "time in this round";

/// How to find out whether an automaton accepts a run of a system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    /// Test their product for emptiness, one strongly connected part at a time.
    #[default]
    Product,
    /// Evaluate the automaton, as a formula of the guarded mu-calculus, on regions of the system.
    MuCalculus,
}

/// Whether the automaton of a task, made for dense time, accepts a bad prefix or a fair run in which time
/// diverges. No run is shown or judged.
pub fn accepts(task: &Task, algorithm: Algorithm, budget: &Budget) -> Result<bool, Failure> {
    with_cut(task, budget, |cut| has_run(cut, &task.automaton, algorithm, &mut Effort::default()))
}

/// Decides a task that was made for dense time. A counterexample always comes from the product.
pub fn check(task: &Task, algorithm: Algorithm, budget: &Budget) -> Result<(Answer, Effort), Failure> {
    with_cut(task, budget, |cut| {
        let (automaton, mut effort) = (&task.automaton, Effort::default());
        let finding = if algorithm == Algorithm::Product || has_run(cut, automaton, algorithm, &mut effort)? {
            search(
                cut,
                automaton,
                &|candidate| task.confirm_while(candidate, &|| budget.check().is_ok()),
                true,
                &mut effort,
            )?
        } else {
            Finding::Nothing
        };
        let answer = match finding {
            Finding::Shown(trace) => Answer::Violated(Box::new(trace)),
            Finding::Unshown(why) => Answer::Open(why),
            Finding::Nothing
                if task.may_hold_vacuously()
                    && !has_run(cut, &any_run(), algorithm, &mut Effort::default())? =>
            {
                Answer::NoRunCounts
            }
            Finding::Nothing => Answer::Holds,
        };
        Ok((answer, effort))
    })
}

fn with_cut<T>(
    task: &Task,
    budget: &Budget,
    work: impl FnOnce(&Cut) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mut system = task.system.clone();
    let is_timed = system.is_timed();
    if is_timed {
        let place = system.declare(Variable::new(STOPWATCH, Type::real(), Role::State, Some(Term::int(0))));
        let (rate, mut component) = (Checked::from(Term::int(1)), Component::default());
        let law = Law::Rate { place, low: rate.clone(), high: rate };
        component.dynamics.flows.push(Flow { binders: Vec::new(), law, span: Span::default() });
        system.components.push(component);
    }
    let space = Space::new(&system, &Keep::Needed(Vec::new()), budget)?;
    let stopwatch = if is_timed { space.slots.dimension(space.variables_named(STOPWATCH)?[0]) } else { None };
    space.guarded(|| work(&Cut::new(&space, task, stopwatch)?))
}

/// The automaton that accepts every infinite run.
fn any_run() -> Automaton {
    Automaton {
        states: vec![vec![Edge::default()]],
        promises: 0,
        sink: None,
        accepting_component: vec![Some(0)],
    }
}

fn has_run(
    cut: &Cut,
    automaton: &Automaton,
    algorithm: Algorithm,
    effort: &mut Effort,
) -> Result<bool, Failure> {
    if algorithm == Algorithm::Product {
        return Ok(!matches!(search(cut, automaton, &|_| Ok(()), false, effort)?, Finding::Nothing));
    }
    let any_run = any_run();
    let mut system = Graph::new(cut, &any_run)?;
    system.grow(usize::MAX)?;
    let is_accepted = equations::accepts(&system, automaton)?;
    *effort = system.effort();
    if system.may_outgrow && !is_accepted { Err(outgrown()) } else { Ok(is_accepted) }
}

fn search<T>(
    cut: &Cut,
    automaton: &Automaton,
    judge: Judge<T>,
    insists: bool,
    effort: &mut Effort,
) -> Result<Finding<T>, Failure> {
    let (mut graph, mut limit) = (Graph::new(cut, automaton)?, FIRST_NODES);
    loop {
        let is_complete = graph.grow(limit)?;
        graph.fuel.set(if is_complete { u64::MAX } else { FUEL_PER_LINK * graph.links.len() as u64 });
        let finding = product::search(&graph, judge, insists);
        *effort = graph.effort();
        match finding {
            Ok(Finding::Nothing) if is_complete && graph.may_outgrow => return Err(outgrown()),
            Ok(Finding::Nothing | Finding::Unshown(_)) | Err(Failure::Unsupported(_)) if !is_complete => {}
            finding => return finding,
        }
        limit = limit.saturating_mul(GROWTH);
    }
}
