//! Zones with their interchangeable processes in order, so that one stands for all its permutations.

use std::cmp::Ordering;

use ahash::AHashMap;
use polytick_ir::VarId;
use polytick_search::Budget;
use polytick_symmetry::{Permutation, Sorter, Symmetry};

use crate::Network;
use crate::matrix::Matrix;
use crate::steps::Frame;

pub(crate) struct Sorting {
    pub(crate) symmetry: Symmetry,
    pub(crate) discrete: Sorter<i32>,
    clocks: Sorter<u32>,
    /// The clocks of each member.
    own: Vec<Vec<u32>>,
}

impl Network<'_> {
    /// The same network, in which states are one if they differ by a permutation of interchangeable processes.
    pub fn with_symmetry(mut self, budget: &Budget) -> Self {
        let mut symmetry = Symmetry::find(&self.instance, &|| budget.check().is_ok());
        let clock = |id: VarId| self.clocks.number(self.instance.variable(id).term);
        let small = |name: &polytick_ir::Num| i32::try_from(name.to_i64()?).ok();
        symmetry.groups.retain(|group| {
            group.respects(|id| clock(id).is_some())
                && group.identifiers.iter().all(|id| clock(*id).is_none())
                && group.members.iter().all(|member| small(&member.name).is_some())
        });
        let own =
            symmetry.members().map(|member| member.variables.iter().filter_map(|id| clock(*id)).collect());
        self.sorting = (!symmetry.groups.is_empty()).then_some(Sorting {
            discrete: symmetry
                .sorter(|id| clock(id).is_none().then(|| id.index()), |it| small(it).unwrap_or(0)),
            clocks: symmetry.sorter(|id| Some(clock(id)? as usize), |_| u32::MAX),
            own: own.collect(),
            symmetry,
        });
        self
    }

    /// Whether a zone stands for all its permutations.
    pub fn has_symmetry(&self) -> bool {
        self.sorting.is_some()
    }
}

impl Sorting {
    /// Makes `sources` the clock that a permutation brings to the place of each of this many.
    pub(crate) fn trace_clocks(&self, permutation: &Permutation, count: usize, sources: &mut Vec<u32>) {
        sources.clear();
        sources.extend(0..count as u32);
        self.clocks.apply(permutation, sources);
    }

    /// Of two members in one discrete state, the one whose clocks can be further ahead comes last.
    fn order(&self, a: usize, b: usize, zone: &Matrix, frame: &Frame) -> Ordering {
        let live =
            self.own[a].iter().zip(&self.own[b]).filter_map(|(x, y)| frame.find(*x).zip(frame.find(*y)));
        live.map(|(x, y)| zone.row(x)[y].cmp(&zone.row(y)[x]))
            .find(|lead| lead.is_ne())
            .unwrap_or(Ordering::Equal)
    }
}

/// One thread's scratch space for sorting, and the permutations that it has used.
#[derive(Default)]
pub(crate) struct Shuffler {
    values: Vec<i32>,
    frame: Frame,
    zone: Matrix,
    sources: Vec<u32>,
    origins: Vec<(usize, i32)>,
    applied: Permutation,
    numbers: AHashMap<Box<[usize]>, u32>,
    pub(crate) permutations: Vec<Permutation>,
}

impl Shuffler {
    /// Puts the processes of a state in order, and says whether any moved.
    pub(crate) fn sort(
        &mut self,
        network: &Network,
        values: &mut Vec<i32>,
        frame: &mut Frame,
        zone: &mut Matrix,
    ) -> bool {
        let Some(sorting) = &network.sorting else { return false };
        self.values.clone_from(values);
        if !sorting
            .discrete
            .sort(&mut self.values, &mut self.applied, |a, b| sorting.order(a, b, zone, frame))
        {
            return false;
        }
        sorting.trace_clocks(&self.applied, network.clocks.count(), &mut self.sources);
        self.frame.set(&network.program, &self.values);
        self.origins.clear();
        self.origins.push((0, 0));
        for clock in &self.frame.clocks {
            // Liveness is only approximate, so it need not be symmetric.
            let Some(position) = frame.find(self.sources[*clock as usize]) else { return false };
            self.origins.push((position, 0));
        }
        self.zone.gather(zone, &self.origins);
        std::mem::swap(values, &mut self.values);
        std::mem::swap(frame, &mut self.frame);
        std::mem::swap(zone, &mut self.zone);
        true
    }

    /// The position of the latest permutation among those used.
    pub(crate) fn remember(&mut self) -> u32 {
        if let Some(number) = self.numbers.get(self.applied.sources()) {
            return *number;
        }
        let number = self.permutations.len() as u32;
        self.numbers.insert(self.applied.sources().into(), number);
        self.permutations.push(self.applied.clone());
        number
    }
}
