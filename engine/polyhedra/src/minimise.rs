//! Bringing a system to the minimal form of a [`Polyhedron`](crate::Polyhedron).
//!
//! Cheap steps come first: solving equations, then comparing parallel rows. The simplex sees only
//! the blocks of connected inequalities that an operation has changed.

use crate::Relation;
use crate::differences::DifferenceGraph;
use crate::directions::{Direction, DirectionIndex};
use crate::integer::{Exact, Halt, Int};
use crate::interrupt::poll;
use crate::pool::Pooled;
use crate::system::{Status, Support, System, gather_blocks, support_of};
use crate::tableau::Tableau;

/// A system being transformed, with the buffers that this takes.
#[derive(Default)]
pub(crate) struct Workspace<Z> {
    pub system: System<Z>,
    /// For each dimension to eliminate, how many rows bound it from below and from above.
    pub bound_counts: Vec<[usize; 2]>,
    /// The positions of the rows that the current step works on.
    pub positions: Vec<usize>,
    blocks: Vec<Support>,
    index: DirectionIndex,
    graph: DifferenceGraph,
    tableau: Tableau<Z>,
}

impl<Z: Int> Workspace<Z> {
    /// A workspace with no rows.
    pub fn take() -> Pooled<Self> {
        let mut work = Pooled::<Self>::take();
        work.system.clear();
        work
    }

    /// Leaves equations in reduced echelon form and only `Needed` rows, or halts if there is no solution.
    pub fn minimise(&mut self) -> Exact<()> {
        self.solve(true)
    }

    /// Halts if there is no solution.
    pub fn require_solution(&mut self) -> Exact<()> {
        self.solve(false)
    }

    fn solve(&mut self, drops_redundant: bool) -> Exact<()> {
        loop {
            self.tidy()?;
            if self.solve_blocks(drops_redundant)? {
                return Ok(());
            }
        }
    }

    /// Does all that needs no simplex. Afterwards the leading dimension of each equation occurs in
    /// no other row, and no two inequalities have the same direction.
    pub fn tidy(&mut self) -> Exact<()> {
        poll(self.system.rows.len())?;
        loop {
            self.substitute_equations()?;
            let found_equation = self.merge_parallel_rows()?;
            self.system.sweep();
            if !found_equation {
                return Ok(());
            }
        }
    }

    /// Gauss-Jordan elimination, each equation solved for its highest dimension.
    fn substitute_equations(&mut self) -> Exact<()> {
        let system = &mut self.system;
        let (mut seen, mut shared) = (0, 0);
        for row in &system.rows {
            shared |= seen & row.support;
            seen |= row.support;
        }
        for position in 0..system.rows.len() {
            if !system.rows[position].is_equation() || system.rows[position].status == Status::Dropped {
                continue;
            }
            let mut equation = system.rows[position].clone();
            if system.leading(&equation).coefficient.sign().is_lt() {
                system.negate(&mut equation)?;
                system.rows[position] = equation.clone();
            }
            let dimension = system.leading(&equation).dimension;
            if shared & support_of(dimension) == 0 {
                continue;
            }
            shared |= equation.support;
            for other in 0..system.rows.len() {
                if system.coefficient(&system.rows[other], dimension).is_some() && other != position {
                    let mut row = system.cancel(&system.rows[other].clone(), &equation, dimension)?;
                    if !row.constrains()? {
                        row.status = Status::Dropped;
                    }
                    system.rows[other] = row;
                }
            }
        }
        Ok(())
    }

    /// Keeps the tightest inequality in each direction. Tells whether two opposite ones became an equation.
    fn merge_parallel_rows(&mut self) -> Exact<bool> {
        let Workspace { system, index, .. } = self;
        if system.rows.iter().all(|row| row.is_equation() || row.status == Status::Needed) {
            return Ok(false);
        }
        index.reset(system.rows.len());
        for position in 0..system.rows.len() {
            let row = &system.rows[position];
            if row.is_equation() || row.status == Status::Dropped {
                continue;
            }
            let Some(earlier) = index.insert(system, position) else { continue };
            let rival = &system.rows[earlier];
            if row.tightness(&rival.constant, rival.is_strict())?.then(rival.status.cmp(&row.status)).is_le()
            {
                system.rows.swap(earlier, position);
            }
            system.rows[earlier].status = Status::Dropped;
        }
        let mut found_equation = false;
        for position in 0..system.rows.len() {
            let row = &system.rows[position];
            if row.is_equation() || row.status != Status::Fresh {
                continue;
            }
            let Some(opposite) = index.find(system, &Direction::new(system, row, true)) else { continue };
            let overlap = row.constant.compare(&system.rows[opposite].constant.negated()?)?;
            if !row.relation.max(system.rows[opposite].relation).admits(overlap) {
                return Err(Halt::Empty);
            }
            if overlap.is_eq() {
                system.rows[position].relation = Relation::Equal;
                system.rows[opposite].status = Status::Dropped;
                found_equation = true;
            }
        }
        Ok(found_equation)
    }

    /// Solves each changed block of a tidy system. False if that revealed equations.
    fn solve_blocks(&mut self, drops_redundant: bool) -> Exact<bool> {
        let Workspace { system, positions, blocks, graph, tableau, .. } = self;
        let (mut changed, mut fresh) = (0, 0);
        for row in &mut system.rows {
            match row.status {
                _ if row.is_equation() => row.status = Status::Needed,
                Status::Fresh => fresh |= row.support,
                Status::Derived if drops_redundant => changed |= row.support,
                _ => {}
            }
        }
        changed |= fresh;
        if changed == 0 {
            return Ok(true);
        }
        gather_blocks(system.rows.iter().filter(|row| !row.is_equation()).map(|row| row.support), blocks);
        let mut is_solved = true;
        for &block in blocks.iter().filter(|&block| block & changed != 0) {
            positions.clear();
            for (position, row) in system.rows.iter_mut().enumerate() {
                if row.support & block != 0 && !row.is_equation() {
                    positions.push(position);
                    if block & fresh != 0 {
                        row.status = Status::Fresh;
                    }
                }
            }
            // Two tidy rows are independent, or the two ends of an interval.
            if positions.len() <= 2 {
                positions.iter().for_each(|&position| system.rows[position].status = Status::Needed);
                continue;
            }
            if graph.load(system, positions).is_some() {
                is_solved &= graph.solve(system, positions)?;
                continue;
            }
            tableau.load(system, positions, false)?;
            if let Some(equations) = tableau.make_feasible()? {
                equations.into_iter().for_each(|position| system.rows[position].relation = Relation::Equal);
                is_solved = false;
            } else if drops_redundant {
                tableau.drop_redundant(&mut system.rows)?;
            }
        }
        system.sweep();
        Ok(is_solved)
    }
}
