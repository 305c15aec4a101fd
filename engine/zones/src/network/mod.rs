//! An instance as a network of timed automata, compiled for the search.

mod clocks;
mod conditions;
mod control;
mod initial;
mod rules;

use polytick_ir::{Claim, Instance, Interval, Ranges, Role, System, Term};
use polytick_search::Budget;

use self::clocks::Clocks;
use self::conditions::Compiler;
pub(crate) use self::conditions::{Atom, Case};
pub(crate) use self::control::Control;
pub(crate) use self::initial::Start;
pub(crate) use self::rules::{Action, Rule, Target};
use crate::expression::Code;
use crate::matrix::{Limits, MAX_CONSTANT};
use crate::sorting::Sorting;
use crate::{Fit, Unfit};

/// A system whose continuous variables are clocks that are only compared with discrete values and set to
/// them, and whose other variables have finite ranges.
pub struct Network<'a> {
    pub(crate) system: &'a System,
    pub(crate) instance: Instance,
    pub(crate) clocks: Clocks,
    pub(crate) fields: Vec<Field>,
    pub(crate) starts: Vec<Start>,
    pub(crate) program: Program,
    pub(crate) sorting: Option<Sorting>,
}

/// A discrete variable, and where a packed state holds it.
pub(crate) struct Field {
    pub(crate) variable: usize,
    pub(crate) low: i32,
    pub(crate) word: usize,
    pub(crate) shift: u32,
}

/// All that depends on the unit of time.
pub(crate) struct Program {
    pub(crate) code: Code,
    /// The time that 1 stands for in a matrix.
    pub(crate) unit: polytick_ir::Num,
    /// No clock is compared with more, or set to more.
    pub(crate) greatest_constant: i32,
    pub(crate) controls: Vec<Control>,
    pub(crate) actions: Vec<Action>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) goals: Vec<Goal>,
    /// The limits of each clock that hold everywhere, for the sake of the goals.
    pub(crate) limits: Vec<Limits>,
}

/// States to look for.
pub(crate) struct Goal {
    pub(crate) property: usize,
    /// They only show that the premise of the property can hold.
    pub(crate) is_premise: bool,
    pub(crate) cases: Vec<Case>,
}

impl<'a> Network<'a> {
    /// The network of a system whose last property is `well_defined`.
    pub fn of(system: &'a System, budget: &Budget) -> Fit<Network<'a>> {
        let is_open = |it: &polytick_ir::Variable| it.role == Role::Constant && it.initial.is_none();
        if !system.is_timed() || system.positive_dwell || system.variables.iter().any(is_open) {
            return Err(Unfit("the model is untimed, or has parameters or a positive dwell"));
        }
        let instance = Instance::new(system, 1, &|| budget.check().is_ok())
            .map_err(|_| Unfit("the model has no instance"))?;
        let clocks = Clocks::of(&instance)?;
        let fields = fields(&instance, &clocks)?;
        let starts = initial::starts(&instance, &clocks, budget)?;
        // The first pass finds the unit, of which every constant is a multiple.
        let mut program = Program::new(system, &instance, &starts, Compiler::new(&clocks, None, budget))?;
        if !program.unit.is_one() {
            program =
                Program::new(system, &instance, &starts, Compiler::new(&clocks, Some(program.unit), budget))?;
        }
        if i64::from(program.greatest_constant) * (clocks.count() as i64 + 1) > MAX_CONSTANT {
            return Err(Unfit("the constants of the clocks are too large"));
        }
        Ok(Network { system, instance, clocks, fields, starts, program, sorting: None })
    }

    /// Whether any step or property has a check that its form does not show to hold.
    pub(crate) fn may_fault(&self) -> bool {
        let Program { controls, actions, rules, goals, .. } = &self.program;
        let is_fault =
            |goal: &Goal| goal.property + 1 == self.system.properties.len() && !goal.cases.is_empty();
        actions.iter().any(|action| !action.guard_faults.is_empty() || !action.update_faults.is_empty())
            || rules.iter().any(|rule| rule.may_clash)
            || controls.iter().flat_map(|control| &control.modes).any(|mode| mode.fault.is_some())
            || goals.iter().any(is_fault)
    }
}

impl Program {
    fn new(system: &System, instance: &Instance, starts: &[Start], mut compiler: Compiler) -> Fit<Program> {
        for value in starts.iter().flat_map(|start| &start.clocks) {
            compiler.time(value.clone().into())?;
        }
        let (actions, rules) = rules::compile(instance, &mut compiler)?;
        let controls = control::compile(instance, &actions, &rules, &mut compiler)?;
        let mut goals = Vec::new();
        let conditions = instance.properties.iter().filter_map(|property| property.condition());
        let defined = Term::all(conditions.map(|condition| condition.defined()));
        for (property, asked) in instance.properties.iter().enumerate() {
            let (sought, premise) = match &asked.claim {
                Claim::Always { condition, premise } => (condition.defined() & !condition.term, *premise),
                Claim::Reachable(condition) => (condition.defined() & condition.term, None),
                Claim::WellDefined => (!defined, None),
                _ => return Err(Unfit("zones keep neither locks nor infinite runs")),
            };
            goals.push(Goal { property, is_premise: false, cases: compiler.cases(sought)? });
            if let Some(premise) = premise {
                goals.push(Goal { property, is_premise: true, cases: compiler.cases(premise)? });
            }
        }
        if !matches!(system.properties.last().map(|last| &last.claim), Some(Claim::WellDefined)) {
            return Err(Unfit("`well_defined` is not the last property"));
        }
        let mut limits = vec![Limits::DEAD; compiler.clocks.count()];
        for atom in goals.iter().flat_map(|goal| &goal.cases).flat_map(|case| &case.atoms) {
            limits[atom.clock as usize] = atom.limits.max(limits[atom.clock as usize]);
        }
        let (code, unit, greatest_constant) = compiler.finish();
        Ok(Program { code, unit, greatest_constant, controls, actions, rules, goals, limits })
    }
}

/// The least and the greatest value of a discrete variable.
fn range(variable: Term) -> Fit<(i32, i32)> {
    if variable.ty().is_bool() {
        return Ok((0, 1));
    }
    let Interval { low, high } = Ranges::default().of(variable);
    let [low, high] = [low, high].map(|end| i32::try_from(end?.to_i64()?).ok());
    low.zip(high)
        .filter(|_| variable.ty().is_integer())
        .ok_or(Unfit("a variable is no clock and has no small range"))
}

fn fields(instance: &Instance, clocks: &Clocks) -> Fit<Vec<Field>> {
    let (mut fields, mut word, mut used) = (Vec::new(), 0, 0);
    for (id, variable) in instance.declared().filter(|(_, variable)| clocks.number(variable.term).is_none()) {
        let (low, high) = range(variable.term)?;
        let bits = (u32::BITS - high.abs_diff(low).leading_zeros()).max(1);
        if used + bits > u64::BITS {
            (word, used) = (word + 1, 0);
        }
        fields.push(Field { variable: id.index(), low, word, shift: used });
        used += bits;
    }
    Ok(fields)
}
