//! `mu` and `control` properties: the region where they hold, and whether it has every initial state.

use polytick_ir::{Edge, Leaves, Local, Logic, Property, Remark, Syntax, System, Term, TypeKind};
use polytick_search::Budget;
use polytick_symbolic::{Failure, Keep, Objective, Region, Space, satisfying, solve_game};
use polytick_temporal::with_atoms;

use super::Decided;
use crate::reach::lines;
use crate::{Outcome, Satisfaction, Stats, Verdict};

const ENGINE: &str = "regions";

pub(super) fn decide(
    system: &System,
    property: &Property,
    logic: &Logic,
    budget: &Budget,
) -> Result<Decided, Remark> {
    let system = with_atoms(&System { properties: vec![property.clone()], ..system.clone() });
    match Space::new(&system, &Keep::All, budget).and_then(|space| solve(&system, &space, property, logic)) {
        Err(Failure::Invalid(remark)) => Err(remark),
        Err(failure) => Ok(Decided::unknown(property, failure.into_remark(), ENGINE)),
        Ok(decided) => Ok(decided),
    }
}

fn solve(system: &System, space: &Space, property: &Property, logic: &Logic) -> Result<Decided, Failure> {
    let instance = space.instance();
    let atoms: Vec<_> =
        instance.properties.iter().filter_map(Property::condition).map(|atom| atom.term).collect();
    let variables: Vec<_> = instance.declared().map(|(id, _)| id).collect();
    let show = |region: &Region| lines(space, region, &variables, Syntax::Mhots);
    let (universe, mut strategy) = (space.universe()?, Vec::new());
    let holds = match logic {
        Logic::Fixpoint(formula) => satisfying(space, &universe, formula, &atoms)?,
        _ => {
            let objective = if let Logic::Keep(_) = logic { Objective::Keep } else { Objective::Attain };
            let solution = solve_game(space, &universe, objective(atoms[0]))?;
            for rule in &solution.strategy {
                strategy.push((action(system, space, rule.edge), show(&rule.region)?));
            }
            solution.winning
        }
    };
    let initial = space.initial()?;
    let failing = space.guarded(|| Ok(initial.diff(&holds)))?;
    if !failing.is_empty() && !space.has_evident_state(&failing)? {
        let why = "it may fail only where an integer parameter is a fraction; give that a range";
        return Err(Failure::Unsupported(Remark::new(property.span, why)));
    }
    let outside = show(&failing)?.into_iter().next();
    let verdict = if failing.is_empty() { Verdict::Proved } else { Verdict::Violated };
    let outcome = Outcome {
        reason: outside.map(|states| {
            Remark::new(Default::default(), format!("it fails from the initial states with {states}"))
        }),
        satisfaction: Some(Satisfaction { region: show(&holds)?, strategy }),
        ..Outcome::new(property, verdict, ENGINE)
    };
    let (states, discrete_states) = (holds.polyhedra() as u64, Some(holds.discrete_states() as u64));
    Ok(Decided {
        well_defined: None,
        outcome,
        stats: Stats { states, discrete_states, ..Stats::default() },
        warnings: Vec::new(),
    })
}

/// Such as `P[1].enter(2)`.
fn action(system: &System, space: &Space, edge: &Edge) -> String {
    let component = &system.components[edge.component];
    let member = edge.member.as_ref().map(|member| format!("[{member}]")).unwrap_or_default();
    let owner =
        if component.name.is_empty() { String::new() } else { format!("{}{member}.", component.name) };
    let transition = &component.transitions[edge.transition];
    let argument = |(term, parameter): (&Term, &Local)| match (parameter.ty.kind(), term.as_number()) {
        (TypeKind::Enum { values, .. }, Some(number)) => values[number.to_usize().unwrap_or(0)].clone(),
        _ if term.mentions(Leaves::LOCAL) => "_".into(),
        _ => space.instance().show(*term),
    };
    let arguments: Vec<_> = edge.arguments.iter().zip(&transition.parameters).map(argument).collect();
    let arguments = if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(", ")) };
    format!("{owner}{}{arguments}", transition.name)
}
