//! The proof score: each case of each lemma, confirmed by the checker, or the case that is open.

use std::sync::{Mutex, PoisonError};

use polytick_ir::{Kind, Leaves, Owner, System, Term, TypeKind, Value, combinations};
use polytick_search::Crew;
use polytick_solver::{Answer, Model, Solver, Theory, Uncertified, certify};

use crate::binders::literal_values;
use crate::falsify::open_sizes;
use crate::lemmas::{Closed, Lemmas, Source, Stuck};
use crate::obligations::{Examiner, Obligation, Stage};
use crate::places::{is_scalar_place, root};

/// A polynomial case is also shown split by at most this many modes, into at most this many parts.
const MAX_SPLIT_MODES: usize = 2;
const MAX_SPLITS: usize = 16;

/// The sizes at which a smaller open case is looked for.
const SMALL_SIZES: std::ops::RangeInclusive<i64> = 1..=3;

/// Where a lemma comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is a property of the model.
    Stated,
    /// It is a property of the model, and was taken on trust.
    Assumed,
    /// The prover found it.
    Found,
}

/// A lemma with its proof.
#[derive(Clone, Debug)]
pub struct LemmaScore {
    /// Its name; found lemmas are numbered.
    pub name: String,
    /// What it says, over the system.
    pub condition: Term,
    /// Where it comes from.
    pub origin: Origin,
    /// The base case, a case for each kind of step, and any more.
    pub cases: Vec<Case>,
}

/// One case of a proof.
#[derive(Clone, Debug)]
pub struct Case {
    /// The step, or the modes that a split assumes.
    pub name: String,
    /// What closed it.
    pub closure: Closure,
    /// The lemmas that it used of the state before, by name.
    pub uses: Vec<String>,
    /// The same case, mode by mode.
    pub splits: Vec<Case>,
    /// The conjunction that has no model, each part with what it stands for.
    pub obligation: Vec<(String, Term)>,
}

/// What closed a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closure {
    /// The step changes nothing that the lemma reads, or the case simplifies away.
    Trivial,
    /// The embedded solver, whose proof the checker has confirmed.
    Checked(Theory),
    /// The outside solver.
    External,
}

/// A case that no proof was found for.
#[derive(Clone, Debug)]
pub struct OpenCase {
    /// The step.
    pub name: String,
    /// Values of the state before it that satisfy the lemmas, as names and values.
    pub values: Vec<(String, String)>,
    /// Whether those values are known to be unreachable.
    pub is_unreachable: bool,
}

impl Lemmas<'_> {
    /// The score of the active lemmas, by position. An error names a case that was not confirmed.
    pub(crate) fn score(&self, crew: &Crew) -> Result<Vec<(usize, LemmaScore)>, String> {
        let properties = &self.examiner.family.system.properties;
        let mut unused = (1..)
            .map(|number| format!("found{number}"))
            .filter(|name| properties.iter().all(|property| property.name != *name));
        let mut names = vec![String::new(); self.all.len()];
        for position in self.active() {
            names[position] = match self.all[position].source {
                Source::Goal(goal) | Source::Assumed(goal) => properties[goal].name.clone(),
                Source::Simple | Source::Promising => unused.next().unwrap_or_default(),
            };
        }
        let cases = Mutex::new(Vec::new());
        let stages = self.active().into_iter().flat_map(|position| {
            self.all[position].stages.iter().enumerate().map(move |(at, stage)| (position, at, stage))
        });
        crew.for_each(stages, |(position, at, (stage, closed))| {
            let case = self.confirm(position, *stage, closed.as_ref(), &names);
            let case = case.map_err(|why| {
                format!(
                    "case `{}` of `{}` was not confirmed: {why}",
                    self.examiner.name(*stage),
                    names[position]
                )
            });
            cases.lock().unwrap_or_else(PoisonError::into_inner).push((position, at, case));
        });
        let mut cases = cases.into_inner().unwrap_or_else(PoisonError::into_inner);
        cases.sort_by_key(|(position, at, _)| (*position, *at));
        let lemma = |position: usize| {
            let origin = match self.all[position].source {
                Source::Goal(_) => Origin::Stated,
                Source::Assumed(_) => Origin::Assumed,
                Source::Simple | Source::Promising => Origin::Found,
            };
            let cases = cases
                .iter()
                .filter(|(own, ..)| *own == position)
                .map(|(.., case)| case.clone())
                .collect::<Result<_, _>>()?;
            Ok((
                position,
                LemmaScore {
                    name: names[position].clone(),
                    condition: self.all[position].condition,
                    origin,
                    cases,
                },
            ))
        };
        self.active().into_iter().map(lemma).collect()
    }

    fn confirm(
        &self,
        position: usize,
        stage: Stage,
        closed: Option<&Closed>,
        names: &[String],
    ) -> Result<Case, String> {
        let Closed { uses, rounds } = closed.ok_or("it is open")?;
        let name = self.examiner.name(stage);
        let hypotheses: Vec<_> = uses.iter().map(|used| self.all[*used].condition).collect();
        let labels: Vec<_> = uses.iter().map(|used| names[*used].clone()).collect();
        let mut outcome = Ok(Case {
            name: name.clone(),
            closure: Closure::Trivial,
            uses: Vec::new(),
            splits: Vec::new(),
            obligation: Vec::new(),
        });
        // With fewer lemmas beside it, a case mentions fewer places, and may need a round more.
        self.examiner.obligations(
            stage,
            self.all[position].condition,
            &hypotheses,
            rounds + 1,
            |obligation| {
                outcome = obligation
                    .ok_or_else(|| self.examiner.limit_or("it cannot be expressed"))
                    .and_then(|obligation| {
                        let whole = self.examiner.certified(name.clone(), &obligation, &labels)?;
                        let splits = if whole.closure == Closure::Checked(Theory::Polynomial) {
                            self.examiner.splits(&obligation, &labels)
                        } else {
                            Vec::new()
                        };
                        Ok(Case { splits, ..whole })
                    });
                outcome.is_err()
            },
        );
        outcome
    }
}

impl Examiner<'_> {
    fn limit_or(&self, reason: &str) -> String {
        self.budget.check().err().map_or(reason.into(), |exhausted| exhausted.to_string())
    }

    fn certified(&self, name: String, obligation: &Obligation, lemmas: &[String]) -> Result<Case, String> {
        let parts = obligation.parts();
        let (closure, used): (_, Vec<usize>) = match self.external {
            Some(external) => match external.refute(&parts, self.budget)? {
                Answer::Unsat => (Closure::External, (0..parts.len()).collect()),
                _ => return Err("the outside solver did not refute it".into()),
            },
            None => match certify(&parts, self.budget) {
                Ok(certified) => (Closure::Checked(certified.theory), certified.used),
                Err(Uncertified::Rejected(why)) => return Err(why),
                Err(_) => return Err(self.limit_or("the solver found no proof of it again")),
            },
        };
        let meanings =
            ["the step is taken, and the claim fails".into(), "assumptions, invariants and ranges".into()];
        let meanings = meanings.into_iter().chain(lemmas.iter().map(|lemma| format!("lemma {lemma}")));
        // A certificate proves only the lemmas that are used, so it may assert no others.
        let is_needed = |at: &usize| *at < parts.len() - lemmas.len() || used.contains(at);
        let obligation = meanings.zip(parts.iter().copied()).enumerate().filter(|(at, _)| is_needed(at));
        let uses = used
            .iter()
            .filter_map(|at| lemmas.get(at.checked_sub(parts.len() - lemmas.len())?))
            .cloned()
            .collect();
        Ok(Case {
            name,
            closure,
            uses,
            splits: Vec::new(),
            obligation: obligation.map(|(_, part)| part).collect(),
        })
    }

    /// The case for each value of the modes that choose its rates.
    fn splits(&self, obligation: &Obligation, lemmas: &[String]) -> Vec<Case> {
        let mut modes = scalar_places(obligation.failure);
        modes.retain(|place| matches!(place.ty().kind(), TypeKind::Enum { .. }));
        let values = |mode: &Term| {
            literal_values(mode.ty(), MAX_SPLITS as i64)
                .unwrap_or_default()
                .into_iter()
                .map(|value| (*mode, value))
                .collect()
        };
        let each = combinations(&modes.iter().take(MAX_SPLIT_MODES).map(values).collect::<Vec<_>>())
            .unwrap_or_default();
        let indices = crate::binders::locals(Term::all(
            modes.iter().take(MAX_SPLIT_MODES).map(|mode| mode.equals(Term::int(0))),
        ));
        let index_name = |index: Term| {
            let named = indices.iter().zip(0..).fold(index, |term, (local, id)| {
                term.substitute((*local).into(), Term::var(polytick_ir::VarId(u32::MAX - id), local.ty))
            });
            named
                .named(&|id| {
                    self.family.system.variables.get(id.index()).map_or_else(
                        || char::from(b'i' + (u32::MAX - id.0).min(16) as u8).into(),
                        |v| v.full_name(),
                    )
                })
                .to_string()
        };
        let split = |assumed: &Vec<(Term, Term)>| {
            let describe = |(mode, value): &(Term, Term)| {
                format!(
                    "{} == {}",
                    show_place(self.family.system, *mode, &index_name),
                    show_value(*mode, &value.constant().into())
                )
            };
            let failure =
                obligation.failure & Term::all(assumed.iter().map(|(mode, value)| mode.equals(*value)));
            self.certified(
                assumed.iter().map(describe).collect::<Vec<_>>().join(", "),
                &Obligation { failure, ..obligation.clone() },
                lemmas,
            )
            .ok()
        };
        if (2..=MAX_SPLITS).contains(&each.len()) {
            each.iter().map(split).collect::<Option<_>>().unwrap_or_default()
        } else {
            Vec::new()
        }
    }

    /// `is_true` says that the lemma is, so that no run reaches a state from which a step breaks it.
    pub(crate) fn open_case(&self, Stuck { stage, counterexample }: &Stuck, is_true: bool) -> OpenCase {
        let system = self.family.system;
        let mut is_unreachable = false;
        let values = counterexample.iter().flat_map(|(obligation, model)| {
            let smaller = self.smallest(obligation);
            let model = smaller.as_ref().unwrap_or(model);
            is_unreachable = is_true && model.holds(obligation.failure);
            let places = scalar_places(obligation.failure)
                .into_iter()
                .filter(|place| root(*place).as_var().is_some_and(|id| id.index() < system.variables.len()));
            let mut values: Vec<_> = places
                .map(|place| {
                    (
                        show_place(system, place, &|index| model.number(index).to_string()),
                        show_value(place, &model.value(place)),
                    )
                })
                .collect();
            values.sort();
            values.dedup();
            values
        });
        let values = values.collect();
        OpenCase { name: self.name(*stage), values, is_unreachable }
    }

    fn smallest(&self, obligation: &Obligation) -> Option<Model> {
        let system = self.family.system;
        let mut solver = Solver::new(self.budget);
        obligation.parts().into_iter().for_each(|part| solver.assert(part));
        let at_most = |size| {
            open_sizes(system).into_iter().map(|id| system.term(id).le(Term::int(size))).collect::<Vec<_>>()
        };
        SMALL_SIZES
            .into_iter()
            .any(|size| matches!(solver.check(&at_most(size)), Answer::Sat))
            .then(|| solver.model())
    }
}

fn scalar_places(term: Term) -> Vec<Term> {
    let mut places = Vec::new();
    Term::walk([term], Leaves::VAR, |part| places.extend(is_scalar_place(part).then_some(part)));
    places
}

fn show_place(system: &System, place: Term, index: &dyn Fn(Term) -> String) -> String {
    let outer = |whole: &Term| show_place(system, *whole, index);
    let index = |at: &Term| {
        if is_scalar_place(*at) && at.as_var().is_none() && index(*at).contains('[') {
            outer(at)
        } else {
            index(*at)
        }
    };
    match place.kind() {
        Kind::Select(whole, at) => match whole.as_var().map(|id| system.variable(id)) {
            Some(polytick_ir::Variable { owner: Some(Owner::Family(family)), name, .. }) => {
                format!("{family}[{}].{name}", index(at))
            }
            _ => format!("{}[{}]", outer(whole), index(at)),
        },
        Kind::Field(whole, tag, at) => {
            format!("{}.{}", outer(whole), whole.ty().constructors()[*tag as usize].fields[*at as usize].0)
        }
        Kind::Length(whole) => format!("len({})", outer(whole)),
        Kind::Tag(whole) => format!("tag({})", outer(whole)),
        _ => place.as_var().map(|id| system.variable(id).full_name()).unwrap_or_default(),
    }
}

fn show_value(place: Term, value: &Value) -> String {
    match (place.ty().kind(), value) {
        (TypeKind::Enum { values, .. }, Value::Number(at)) => {
            at.to_usize().and_then(|at| values.get(at)).cloned().unwrap_or_else(|| at.to_string())
        }
        (_, Value::Number(number)) => number.to_string(),
        _ => (*value == Value::Bool(true)).to_string(),
    }
}
