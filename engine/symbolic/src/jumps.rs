//! The discrete steps out of a discrete state, composed when that state is first met.

use std::sync::{Arc, PoisonError, RwLock};

use ahash::{AHashMap, AHashSet, RandomState};
use dashmap::DashMap;
use polytick_ir::{Edge, Effect, Instance, MAX_DOMAIN, Meaning, Num, Remark, Span, Term, combinations};
use polytick_polyhedra::{Affine, Jump};

use crate::enumerate::domain;
use crate::linear::Lineariser;
use crate::slots::{Discrete, Slot, Slots};
use crate::{Direction, Failure, Space};

/// A step that reads more valuations than this is worked out afresh for the others.
const MAX_REMEMBERED: usize = 4096;

/// One convex case of a step, for some values of the discrete variables that it reads.
pub(crate) struct Branch {
    pub(crate) cause: Arc<Combination>,
    pub(crate) kind: BranchKind,
    pub(crate) jump: Jump,
    /// New values for positions of the discrete state.
    writes: Box<[(usize, Num)]>,
    /// What stands for each open parameter and open value.
    pub(crate) unknowns: Vec<(Term, Affine)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BranchKind {
    Step,
    Fault,
    Outgrows,
}

/// An edge for each seat of a gathering; `None` for a weak participant that stays out.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Combination {
    gathering: usize,
    edges: Vec<Option<u32>>,
}

/// A meeting, or a process on its own.
struct Gathering {
    meeting: Option<usize>,
    seats: Vec<Choices>,
}

/// The edges that one process can take part with.
struct Choices {
    process: usize,
    /// The position of the process's location in the discrete state.
    location: Option<usize>,
    /// For each direction and each location, the edges that leave it or enter it.
    edges: [Vec<Vec<u32>>; 2],
    weak: bool,
}

/// The values that a step has read, and its branches for them.
type Remembered = (Vec<Num>, Arc<[Arc<Branch>]>);

struct Step {
    cause: Arc<Combination>,
    meaning: Meaning,
    span: Span,
    /// The positions of the discrete state that it reads.
    reads: Box<[usize]>,
    branches: RwLock<Vec<Remembered>>,
}

pub(crate) struct Composer {
    gatherings: Vec<Gathering>,
    steps: DashMap<Arc<Combination>, Arc<Step>, RandomState>,
}

impl Branch {
    pub(crate) fn target(&self, source: &[Num]) -> Vec<Num> {
        let mut target = source.to_vec();
        self.writes.iter().for_each(|(position, value)| target[*position] = value.clone());
        target
    }
}

impl Composer {
    pub(crate) fn new(instance: &Instance, slots: &Slots) -> Composer {
        let choices = |process: usize, edges: &[Edge], weak| {
            let owner = &instance.processes[process];
            let mut by_end = [(); 2].map(|()| vec![Vec::new(); owner.locations.len().max(1)]);
            for (position, edge) in (0..).zip(edges) {
                let (source, target) = edge.locations.unwrap_or_default();
                by_end[Direction::Forward as usize][source as usize].push(position);
                by_end[Direction::Backward as usize][target as usize].push(position);
            }
            Choices {
                process,
                location: owner.location.and_then(|id| slots.position(id)),
                edges: by_end,
                weak,
            }
        };
        let alone = instance.processes.iter().enumerate().filter(|(_, process)| !process.edges.is_empty());
        let alone = alone.map(|(at, process)| Gathering {
            meeting: None,
            seats: vec![choices(at, &process.edges, false)],
        });
        let meetings = instance.meetings.iter().enumerate().map(|(at, meeting)| Gathering {
            meeting: Some(at),
            seats: meeting.seats.iter().map(|seat| choices(seat.process, &seat.edges, seat.weak)).collect(),
        });
        Composer { gatherings: alone.chain(meetings).collect(), steps: DashMap::default() }
    }

    /// The combinations whose edges leave these locations, or enter them.
    fn combinations(&self, discrete: &[Num], direction: Direction) -> Result<Vec<Combination>, Failure> {
        let mut all = Vec::new();
        for (position, gathering) in self.gatherings.iter().enumerate() {
            let here = |seat: &Choices| seat.location.and_then(|at| discrete[at].to_usize()).unwrap_or(0);
            if gathering
                .seats
                .iter()
                .any(|seat| !seat.weak && seat.edges[direction as usize][here(seat)].is_empty())
            {
                continue;
            }
            let options = |seat: &Choices| {
                seat.edges[direction as usize][here(seat)]
                    .iter()
                    .copied()
                    .map(Some)
                    .chain(seat.weak.then_some(None))
                    .collect()
            };
            let each = combinations(&gathering.seats.iter().map(options).collect::<Vec<_>>());
            let each = each
                .ok_or_else(|| Failure::unsupported(format!("a rendezvous has over {MAX_DOMAIN} forms")))?;
            all.extend(
                each.into_iter()
                    .filter(|edges| edges.iter().any(Option::is_some))
                    .map(|edges| Combination { gathering: position, edges }),
            );
        }
        Ok(all)
    }
}

impl Space<'_> {
    /// The meeting of a combination, if it is in one, and its edges.
    pub(crate) fn edges_of<'s>(
        &'s self,
        combination: &'s Combination,
    ) -> (Option<usize>, impl Iterator<Item = &'s Edge> + Clone) {
        let gathering = &self.composer.gatherings[combination.gathering];
        let edges = combination.edges.iter().enumerate().filter_map(move |(seat, edge)| {
            let all = match gathering.meeting {
                Some(meeting) => &self.instance.meetings[meeting].seats[seat].edges,
                None => &self.instance.processes[gathering.seats[seat].process].edges,
            };
            Some(&all[(*edge)? as usize])
        });
        (gathering.meeting, edges)
    }

    fn step(&self, combination: Combination) -> Arc<Step> {
        if let Some(known) = self.composer.steps.get(&combination) {
            return known.clone();
        }
        let cause = Arc::new(combination);
        let (meeting, edges) = self.edges_of(&cause);
        let seats = meeting.iter().flat_map(|meeting| &self.instance.meetings[*meeting].seats);
        let absent: Vec<_> = seats
            .zip(&cause.edges)
            .filter(|(_, edge)| edge.is_none())
            .map(|(seat, _)| seat.absence())
            .collect();
        let parameters = edges.clone().flat_map(|edge| edge.parameters.iter().copied());
        let mut meaning = match &edges.clone().map(|edge| &edge.effect).chain(&absent).collect::<Vec<_>>()[..]
        {
            [only] => only.meaning(parameters),
            several => Effect::together(several).meaning(parameters),
        };
        meaning.updates.shrink_to_fit();
        let terms =
            meaning.updates.iter().map(|(_, value)| *value).chain([meaning.stages.passed, meaning.outgrows]);
        let reads = Term::variables(terms.chain(meaning.stages.faults.iter().copied()))
            .into_iter()
            .filter_map(|id| self.slots.position(id));
        let span = edges
            .map(|edge| self.system.components[edge.component].transitions[edge.transition].span)
            .next()
            .unwrap_or_default();
        let step =
            Step { cause: cause.clone(), reads: reads.collect(), meaning, span, branches: RwLock::default() };
        self.composer.steps.entry(cause.clone()).or_insert(Arc::new(step)).clone()
    }

    /// Every convex case of every step out of a discrete state.
    pub(crate) fn branches(&self, discrete: &[Num]) -> Result<Vec<Arc<Branch>>, Failure> {
        let mut all = Vec::new();
        for combination in self.composer.combinations(discrete, Direction::Forward)? {
            all.extend_from_slice(&self.branches_of(&self.step(combination), discrete)?);
        }
        Ok(all)
    }

    /// Every convex case of a step into a discrete state, with the discrete state that it leaves.
    pub(crate) fn branches_into(&self, target: &[Num]) -> Result<Vec<(Discrete, Arc<Branch>)>, Failure> {
        let mut all = Vec::new();
        for combination in self.composer.combinations(target, Direction::Backward)? {
            let step = self.step(combination);
            let sources: AHashMap<_, _> = self
                .edges_of(&step.cause)
                .1
                .filter_map(|edge| Some((edge.effect.assignments.last()?.variable, edge.locations?.0)))
                .collect();
            let mut earlier = Vec::new();
            for position in step.meaning.updates.iter().filter_map(|(id, _)| self.slots.position(*id)) {
                let variable = self.slots.discrete[position];
                let values = match sources.get(&variable) {
                    Some(source) => vec![Num::int((*source).into())],
                    None => domain(self, variable, Term::bool(true))?,
                };
                earlier.push(values.into_iter().map(|value| (position, value)).collect());
            }
            for undone in combinations(&earlier)
                .ok_or_else(|| Failure::unsupported(format!("a step has over {MAX_DOMAIN} origins")))?
            {
                let mut source = target.to_vec();
                undone.into_iter().for_each(|(position, value)| source[position] = value);
                let source: Discrete = source.into();
                let branches = self.branches_of(&step, &source)?;
                let entering = branches
                    .iter()
                    .filter(|branch| branch.kind == BranchKind::Step && branch.target(&source) == target);
                all.extend(entering.map(|branch| (source.clone(), branch.clone())));
            }
        }
        Ok(all)
    }

    fn branches_of(&self, step: &Step, discrete: &[Num]) -> Result<Arc<[Arc<Branch>]>, Failure> {
        let read: Vec<_> = step.reads.iter().map(|position| discrete[*position].clone()).collect();
        let find = |known: &[Remembered]| known.binary_search_by(|(key, _)| key.cmp(&read));
        let known = step.branches.read().unwrap_or_else(PoisonError::into_inner);
        if let Ok(at) = find(&known) {
            return Ok(known[at].1.clone());
        }
        drop(known);
        let branches: Arc<[_]> = self.linearise(step, discrete)?.into();
        let mut known = step.branches.write().unwrap_or_else(PoisonError::into_inner);
        if let (Err(at), true) = (find(&known), known.len() < MAX_REMEMBERED) {
            // Most steps only ever have one entry, and a model can have tens of thousands of steps.
            let room = usize::from(known.is_empty());
            known.reserve_exact(room);
            known.insert(at, (read, branches.clone()));
        }
        Ok(branches)
    }

    fn linearise(&self, step: &Step, discrete: &[Num]) -> Result<Vec<Arc<Branch>>, Failure> {
        let Meaning { unknowns, bounds, stages, outgrows, updates } = &step.meaning;
        let (mut auxiliaries, mut options) = (0, Vec::new());
        for unknown in unknowns {
            options.push(if unknown.ty().is_numeric() && !unknown.ty().is_integer() {
                auxiliaries += 1;
                vec![(*unknown, Affine::dimension(self.slots.dimensions.len() + auxiliaries - 1))]
            } else {
                domain(self, *unknown, *bounds)?.into_iter().map(|value| (*unknown, value.into())).collect()
            });
        }
        let refuse = |why: String| Failure::Unsupported(Remark::new(step.span, why));
        let mut branches = Vec::new();
        for unknowns in combinations(&options)
            .ok_or_else(|| refuse(format!("a step can be taken in over {MAX_DOMAIN} ways")))?
        {
            self.budget.check()?;
            let mut linear = Lineariser::new(self, discrete).with_unknowns(&unknowns);
            linear.span = step.span;
            let faults = stages.faults.iter().map(|fault| (BranchKind::Fault, *fault));
            for (kind, condition) in [(BranchKind::Step, stages.passed), (BranchKind::Outgrows, *outgrows)]
                .into_iter()
                .chain(faults)
            {
                let start = |constraints| (Jump { auxiliaries, constraints, ..Jump::default() }, Vec::new());
                let mut cases: Vec<_> = linear.cases(condition, true)?.into_iter().map(start).collect();
                for (id, value) in updates.iter().take(if kind == BranchKind::Step && !cases.is_empty() {
                    usize::MAX
                } else {
                    0
                }) {
                    let forms = linear.forms(*value)?;
                    let mut split = Vec::new();
                    for case in cases {
                        for ((when, form), (mut jump, mut writes)) in
                            forms.iter().zip(std::iter::repeat_n(case, forms.len()))
                        {
                            jump.constraints.extend_from_slice(when);
                            match (self.slots.of(*id), form.as_constant()) {
                                (Slot::Dimension(dimension), _) => {
                                    jump.assignments.push((dimension, form.clone()))
                                }
                                (Slot::Discrete(position), Some(value)) => {
                                    writes.push((position, value.clone()))
                                }
                                _ => {
                                    return Err(refuse(format!(
                                        "the discrete `{}` is given a continuous value",
                                        self.instance.variable(*id).name
                                    )));
                                }
                            }
                            split.push((jump, writes));
                        }
                    }
                    if split.len() > MAX_DOMAIN {
                        return Err(refuse(format!("a step has over {MAX_DOMAIN} convex cases")));
                    }
                    cases = split;
                }
                let branch = |(mut jump, writes): (Jump, Vec<_>)| {
                    jump.constraints.shrink_to_fit();
                    Arc::new(Branch {
                        cause: step.cause.clone(),
                        kind,
                        jump,
                        writes: writes.into(),
                        unknowns: unknowns.clone(),
                    })
                };
                branches.extend(cases.into_iter().map(branch));
            }
        }
        Ok(branches)
    }

    /// Whether some step or property could be ill defined, going by the declared ranges alone.
    pub(crate) fn may_fault(&self) -> bool {
        let instance = &self.instance;
        let has_checks = |Edge { effect, .. }: &Edge| {
            let mut written = AHashSet::new();
            [&effect.guard.checks, &effect.checks, &effect.relation.checks, &effect.bounds]
                .iter()
                .any(|checks| !checks.is_empty())
                || !effect.outgrows.is_false()
                || (effect.assignments.len() > 1
                    && !effect.assignments.iter().all(|write| written.insert(write.variable)))
        };
        let shares_writes = |meeting: &polytick_ir::Meeting| {
            let mut writer = AHashMap::new();
            let mut writes = meeting.seats.iter().flat_map(|seat| {
                seat.edges.iter().flat_map(|edge| &edge.effect.assignments).map(|write| (write, seat.process))
            });
            writes.any(|(write, process)| {
                write.value.is_some() && *writer.entry(write.variable).or_insert(process) != process
            })
        };
        instance.edges().any(has_checks)
            || instance.meetings.iter().any(shares_writes)
            || instance.all_dynamics().any(|(_, dynamics)| crate::mode::checks_of(dynamics).next().is_some())
            || instance
                .properties
                .iter()
                .filter_map(|property| property.condition())
                .any(|condition| !condition.checks.is_empty())
    }
}
