//! Whether the product accepts a run: one into the sink, or one that stays in a strongly connected
//! part of the graph, has every mark again and again, and lets time diverge.

use ahash::AHashMap;
use polytick_ir::{Num, Remark, Span};
use polytick_polyhedra::{Affine, Constraint, Polyhedron};
use polytick_temporal::{Candidate, components};

use super::backward::{Backward, Entering, entering};
use super::cut::Step;
use super::graph::{Graph, Mark, Sets, at_least, at_start, includes, map, simplified};
use super::witness::Path;
use crate::Failure;
use crate::mode::fixed;

/// How many rounds of a fixpoint are walked in search of a lasso: of one that may hold Zeno runs, and of
/// one that does not.
const ROUNDS: [usize; 2] = [3, 24];

/// How many cycles are tried in each of those rounds.
const CYCLES_PER_ROUND: usize = 6;

pub(super) enum Finding<T> {
    Nothing,
    /// A run is accepted, and why none is shown.
    Unshown(Remark),
    Shown(T),
}

/// Turns a run into evidence, or says why it is none.
pub(super) type Judge<'a, T> = &'a dyn Fn(&Candidate) -> Result<T, Remark>;

/// A greatest fixpoint, with the searches that lead from it back into it, in the order of a run.
struct Core<'a> {
    sets: Sets,
    stages: Vec<Backward<'a>>,
}

pub(super) struct Emptiness<'a, T> {
    graph: &'a Graph<'a>,
    judge: Judge<'a, T>,
    all_links: &'a Entering,
    /// From sets that no run reaches; nothing that it has found need be searched again.
    unreached: Backward<'a>,
}

/// With `insists`, a run that cannot be shown does not end the search.
pub(super) fn search<T>(graph: &Graph, judge: Judge<T>, insists: bool) -> Result<Finding<T>, Failure> {
    let all_links = &entering(graph, 0..graph.links.len());
    let mut own =
        Emptiness { graph, judge, all_links, unreached: Backward::new(graph, all_links, Vec::new()) };
    let mut finding = own.bad_prefix()?;
    let may_accept = |link: &usize| {
        graph.automaton.accepting_component[graph.nodes[graph.links[*link].from].state].is_some()
    };
    let links = Vec::from_iter((0..graph.links.len()).filter(may_accept));
    let mut open = Vec::new();
    let split = |links: &[usize], marks: &[Mark], open: &mut Vec<_>| {
        open.extend(connected_parts(graph, links).into_iter().rev().map(|part| (part, marks.to_vec())));
    };
    split(&links, &graph.marks(graph.automaton.promises), &mut open);
    while let Some((links, marks)) = open.pop() {
        if matches!(finding, Finding::Shown(_)) || (matches!(finding, Finding::Unshown(_)) && !insists) {
            break;
        }
        graph.cut.space.budget.check()?;
        let occurs = |mark: Mark| links.iter().any(|link| graph.has(&graph.links[*link], mark));
        if !marks.iter().all(|mark| occurs(*mark)) || bounds_time(graph, &links) {
            continue;
        }
        // A strongly fair transition is either taken again and again, or never enabled in the end.
        let enables = |link: usize, duty: usize| graph.nodes[graph.links[link].from].place.enables(duty);
        let is_undecided = |duty: &usize| {
            !marks.contains(&Mark::Duty(*duty)) && links.iter().any(|link| enables(*link, *duty))
        };
        let undecided = (0..graph.cut.duties.len()).filter(is_undecided);
        match undecided.min_by_key(|duty| occurs(Mark::Duty(*duty))) {
            Some(duty) if !occurs(Mark::Duty(duty)) || own.may_cycle(&links, &marks)? => {
                split(
                    &Vec::from_iter(links.iter().copied().filter(|it| !enables(*it, duty))),
                    &marks,
                    &mut open,
                );
                open.push((links, [&marks[..], &[Mark::Duty(duty)]].concat()));
            }
            Some(_) => {}
            None => match own.cycle(&links, &marks)? {
                Finding::Nothing => {}
                found => finding = found,
            },
        }
    }
    Ok(finding)
}

impl<'a, T> Emptiness<'a, T> {
    fn bad_prefix(&mut self) -> Result<Finding<T>, Failure> {
        let graph = self.graph;
        let is_goal = |node: &usize| {
            graph.automaton.sink == Some(graph.nodes[*node].state)
                && !graph.nodes[*node].place.is_inside_tick()
        };
        let Some((path, ..)) = self.way_into(&graph.hulls((0..graph.nodes.len()).filter(is_goal)))? else {
            return Ok(Finding::Nothing);
        };
        let shown = path.prefix().ok_or_else(|| remark("no run into a region that breaks it was found"));
        Ok(shown.and_then(|candidate| (self.judge)(&candidate)).map_or_else(Finding::Unshown, Finding::Shown))
    }

    /// A path from an initial state into a region, and where it arrives.
    fn way_into(&mut self, goal: &Sets) -> Result<Option<(Path<'a>, usize, Polyhedron)>, Failure> {
        let graph = self.graph;
        self.unreached.aim_at(goal)?;
        let is_initial = |node: usize, set: &Polyhedron| {
            graph.initial.iter().any(|(start, initial)| *start == node && initial.intersects(set))
        };
        if !self.unreached.run(is_initial)? {
            return Ok(None);
        }
        let search = std::mem::replace(&mut self.unreached, Backward::new(graph, self.all_links, Vec::new()));
        let way = graph.initial.iter().enumerate().find_map(|(start, (node, set))| {
            let mut links = Vec::new();
            let (node, set) = search.lead(*node, set, &mut links)?;
            Some((Path { graph, start, links }, node, set))
        });
        way.map(Some)
            .ok_or_else(|| Failure::unsupported("a region was reached, and no way into it was found"))
    }

    fn sources(&self, links: &[usize]) -> Sets {
        self.graph.hulls(links.iter().map(|link| self.graph.links[*link].from))
    }

    /// Whether some run stays on these links with these marks, be it a Zeno run.
    fn may_cycle(&mut self, links: &[usize], marks: &[Mark]) -> Result<bool, Failure> {
        let part = entering(self.graph, links.iter().copied());
        let core = core(self.graph, &part, marks, self.sources(links), None)?;
        Ok(self.way_into(&core.sets)?.is_some())
    }

    /// The stopwatch is dear, and is not needed where there is no cycle at all or the first is a lasso.
    fn cycle(&mut self, links: &[usize], marks: &[Mark]) -> Result<Finding<T>, Failure> {
        let (graph, part) = (self.graph, entering(self.graph, links.iter().copied()));
        let (mut sets, mut finding) = (self.sources(links), Finding::Nothing);
        for stopwatch in [None].into_iter().chain(graph.cut.stopwatch.map(Some)) {
            let core = core(graph, &part, marks, sets, stopwatch)?;
            let Some(way) = self.way_into(&core.sets)? else { return Ok(Finding::Nothing) };
            let rounds = ROUNDS[usize::from(stopwatch == graph.cut.stopwatch)];
            finding = self.lasso(&core, marks, way, rounds)?;
            if let Finding::Shown(_) = finding {
                break;
            }
            sets = core.sets;
        }
        Ok(finding)
    }

    /// Walks round a fixpoint, and tries the cycles of that walk which have every mark.
    fn lasso(
        &self,
        core: &Core,
        marks: &[Mark],
        (mut path, mut node, mut set): (Path, usize, Polyhedron),
        rounds: usize,
    ) -> Result<Finding<T>, Failure> {
        let (graph, entry) = (self.graph, path.links.len());
        let mut why = remark("a run breaks it, but none was found that repeats the same steps and delays");
        for _ in 0..rounds {
            let walked = path.links.len();
            for stage in &core.stages {
                let from = match graph.cut.stopwatch {
                    Some(stopwatch) => set.forget(&[stopwatch]).meet(&[fixed(stopwatch, &Num::ZERO)]),
                    None => Some(set),
                };
                let Some(next) = from.and_then(|from| stage.lead(node, &from, &mut path.links)) else {
                    return Ok(Finding::Unshown(why));
                };
                (node, set) = next;
            }
            let link = |at: usize| &graph.links[path.links[at]];
            let is_cycle = |&(start, end): &(usize, usize)| {
                link(start).from == link(end - 1).to
                    && graph.has(link(start), Mark::Rest)
                    && marks.iter().all(|mark| (start..end).any(|at| graph.has(link(at), *mark)))
                    && !bounds_time(graph, &path.links[start..end])
            };
            let ending_at = |end: usize| (entry..end).rev().map(move |start| (start, end)).filter(is_cycle);
            // The shortest cycles first, and then the long ones that end with the round.
            let short = (walked + 1..=path.links.len()).filter_map(|end| ending_at(end).next());
            let long = (walked + 1..=path.links.len()).rev().flat_map(|end| ending_at(end).skip(1));
            for (start, end) in short.take(CYCLES_PER_ROUND).chain(long.take(CYCLES_PER_ROUND)) {
                graph.cut.space.budget.check()?;
                match path.lasso(start, end).map(|candidate| (self.judge)(&candidate)) {
                    Some(Ok(shown)) => return Ok(Finding::Shown(shown)),
                    Some(Err(rejection)) => why = rejection,
                    None => {}
                }
            }
        }
        Ok(Finding::Unshown(why))
    }
}

/// The largest part of a region from which these links lead back into that part with every mark and, if
/// there is a stopwatch, after a lap of it. The marks are passed in turn, so only Pre and And with
/// observations are used, and the sets are unions of classes of trace equivalence.
fn core<'a>(
    graph: &'a Graph<'a>,
    part: &'a Entering,
    marks: &[Mark],
    mut sets: Sets,
    stopwatch: Option<usize>,
) -> Result<Core<'a>, Failure> {
    let links = || part.values().flatten().map(|link| &graph.links[*link]);
    let is_needed = |mark: &&Mark| **mark == Mark::Progress || !links().all(|link| graph.has(link, **mark));
    let (marks, mut laps) = (Vec::from_iter(marks.iter().filter(is_needed)), graph.laps(links()));
    loop {
        let (mut stages, mut goal) = (Vec::new(), sets.clone());
        if let Some((stopwatch, lap)) = stopwatch.zip(laps.next()) {
            let mut stage = Backward::new(graph, part, vec![at_least(stopwatch, &Num::ZERO)]);
            stage.aim_at(&map(&goal, |set| set.meet(&[at_least(stopwatch, &lap)])))?;
            stage.run(|_, _| false)?;
            goal = simplified(&at_start(&stage.found, stopwatch));
            stages.push(stage);
        }
        for mark in &marks {
            let mut stage = Backward::new(graph, part, Vec::new());
            stage.aim_through(
                &goal,
                |link| graph.has(&graph.links[link], **mark),
                **mark == Mark::Progress,
            )?;
            stage.run(|_, _| false)?;
            goal = simplified(&stage.found);
            stages.push(stage);
        }
        if includes(&goal, &sets) {
            stages.reverse();
            return Ok(Core { sets, stages });
        }
        sets = goal;
    }
}

/// The links that lie on cycles, by strongly connected component, the earliest found first.
fn connected_parts(graph: &Graph, links: &[usize]) -> Vec<Vec<usize>> {
    let mut numbers = AHashMap::new();
    let mut number = |node: usize| {
        let fresh = numbers.len();
        *numbers.entry(node).or_insert(fresh)
    };
    let ends =
        Vec::from_iter(links.iter().map(|at| [graph.links[*at].from, graph.links[*at].to].map(&mut number)));
    let mut successors = vec![Vec::new(); numbers.len()];
    ends.iter().for_each(|[from, to]| successors[*from].push(*to));
    let (component, mut parts) = (components(&successors), vec![Vec::new(); numbers.len()]);
    for (link, [from, to]) in links.iter().zip(ends) {
        if component[from] == component[to] {
            parts[component[from]].push(*link);
        }
    }
    parts.retain(|part| !part.is_empty());
    parts.sort_unstable_by_key(|part| part[0]);
    parts
}

/// Whether something that stays below a bound on these links rises steadily and is never written. A
/// fixpoint would not see that if the bound is a parameter.
fn bounds_time(graph: &Graph, links: &[usize]) -> bool {
    let links = || links.iter().map(|link| &graph.links[*link]);
    let is_limit = |limit: &Constraint| {
        let slope = Affine::new(limit.form().terms().iter().cloned(), Num::ZERO);
        let reads = |written: usize| slope.terms().iter().any(|(read, _)| *read == written);
        let rises = links().all(|link| match &*link.step {
            Step::Jump(branch) => !branch.jump.assignments.iter().any(|(written, _)| reads(*written)),
            Step::Leg { motion, .. } => {
                motion.allowed.bounds(&slope).0.is_some_and(|low| low.value.is_positive())
            }
            Step::Stay(_) => true,
        });
        rises && links().all(|link| graph.nodes[link.from].hull.examiner().judge(limit) == Some(true))
    };
    let Some(first) = links().next().filter(|_| graph.cut.stopwatch.is_some()) else { return false };
    graph.nodes[first.from].place.set().constraints().iter().any(is_limit)
}

fn remark(message: &str) -> Remark {
    Remark::new(Span::default(), message)
}
