//! Minimisation by shortest paths, for blocks that only bound coordinates and their differences.
//!
//! Such blocks arise from clocks, and have so many rows through each vertex that the simplex stalls.
//! A bound `x - y <= c` is an edge of weight `c`, with one more node that stands for zero.

use crate::Relation;
use crate::integer::{Exact, Halt, Int};
use crate::system::{Status, System};

/// A weight is its bound times this, less one if strict. No path has this many edges.
const GRAIN: i64 = 1 << 10;
const MAX_NODES: usize = 256;
/// Keeps the sum of two paths far below `UNBOUNDED`.
const MAX_WEIGHT: u64 = 1 << 50;
const UNBOUNDED: i64 = 1 << 61;

#[derive(Debug)]
struct Edge {
    from: usize,
    to: usize,
    weight: i64,
}

#[derive(Debug, Default)]
pub(crate) struct DifferenceGraph {
    /// The dimension of each node but the first, which is zero.
    dimensions: Vec<usize>,
    edges: Vec<Edge>,
    distances: Vec<i64>,
    onwards: Vec<i64>,
}

impl DifferenceGraph {
    /// Starts afresh with the rows at some positions of a tidy system. `None` unless all are
    /// differences with modest bounds.
    pub fn load<Z: Int>(&mut self, system: &System<Z>, positions: &[usize]) -> Option<()> {
        let rows = || positions.iter().map(|&position| &system.rows[position]);
        if rows().any(|row| row.term_count() > 2) {
            return None;
        }
        let unit =
            rows().try_fold(1, |unit: i64, row| unit.lcm_with(&row.constant.bottom.convert()?)).ok()?;
        self.dimensions.clear();
        self.edges.clear();
        for row in rows() {
            let (mut from, mut to) = (0, 0);
            for term in system.terms(row) {
                match term.coefficient.to_double()? {
                    1 if from == 0 => from = self.node(term.dimension),
                    -1 if to == 0 => to = self.node(term.dimension),
                    _ => return None,
                }
            }
            let constant = row.constant.convert::<i64>().ok()?;
            let bound = constant.top.checked_mul(unit.over(&constant.bottom))?.checked_mul(-GRAIN)?;
            if bound.unsigned_abs() > MAX_WEIGHT {
                return None;
            }
            self.edges.push(Edge { from, to, weight: bound - i64::from(row.is_strict()) });
        }
        (self.dimensions.len() < MAX_NODES).then_some(())
    }

    fn node(&mut self, dimension: usize) -> usize {
        1 + self.dimensions.iter().position(|&known| known == dimension).unwrap_or_else(|| {
            self.dimensions.push(dimension);
            self.dimensions.len() - 1
        })
    }

    /// Marks each loaded row as `Needed` or `Dropped`, or else turns some into equations and gives
    /// false. Halts if there is no solution.
    pub fn solve<Z: Int>(&mut self, system: &mut System<Z>, positions: &[usize]) -> Exact<bool> {
        self.close()?;
        let nodes = self.dimensions.len() + 1;
        let distance = |from: usize, to: usize| self.distances[from * nodes + to];
        let mut is_solved = true;
        for (edge, &position) in self.edges.iter().zip(positions) {
            if edge.weight + distance(edge.to, edge.from) == 0 {
                system.rows[position].relation = Relation::Equal;
                is_solved = false;
            }
        }
        if is_solved {
            // Every cycle has a positive weight, so a detour that is no longer avoids the edge itself.
            for (&Edge { from, to, weight }, &position) in self.edges.iter().zip(positions) {
                let is_detour =
                    |via| distance(from, via) + distance(via, to) <= weight && via != from && via != to;
                system.rows[position].status =
                    if (0..nodes).any(is_detour) { Status::Dropped } else { Status::Needed };
            }
        }
        Ok(is_solved)
    }

    /// Floyd-Warshall, halting at the first negative cycle.
    fn close(&mut self) -> Exact<()> {
        let nodes = self.dimensions.len() + 1;
        self.distances.clear();
        self.distances.resize(nodes * nodes, UNBOUNDED);
        for edge in &self.edges {
            self.distances[edge.from * nodes + edge.to] = edge.weight;
        }
        for via in 0..nodes {
            self.onwards.clear();
            self.onwards.extend_from_slice(&self.distances[via * nodes..][..nodes]);
            for (from, row) in self.distances.chunks_exact_mut(nodes).enumerate() {
                let first_leg = row[via];
                // A missing path plus negative weights is still missing.
                if first_leg < UNBOUNDED / 2 {
                    row.iter_mut()
                        .zip(&self.onwards)
                        .for_each(|(best, next)| *best = (first_leg + next).min(*best));
                    if row[from] < 0 {
                        return Err(Halt::Empty);
                    }
                }
            }
        }
        Ok(())
    }
}
