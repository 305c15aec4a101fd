//! The accepting cycles of a [`Graph`].
//!
//! Threads trim the nodes that no cycle leads to. What is left falls into strongly connected components,
//! and one that makes a request which it cannot answer is split again without the edges that make it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::graph::NOWHERE;
use crate::{Acceptance, Arrow, Exhausted, Graph, Marks};

/// The nodes in one task, and between two looks at the budget.
const BLOCK: usize = 1 << 12;

/// The status of a node that is to be visited, and of one that is not or has its component. Any other
/// node is open, and has its height on the stack.
const WAITING: u32 = 0;
const CLOSED: u32 = u32::MAX;

/// Nodes whose edges among them, less those with a forbidden mark, hold an accepting cycle through all.
pub struct Knot {
    nodes: Vec<u32>,
    forbidden: Marks,
    /// The earliest of the nodes.
    pub entry: u32,
}

/// The search for cycles among the expanded nodes.
pub struct Cycles<'a> {
    /// Where to search.
    pub graph: &'a Graph<'a>,
    /// The marks for each label.
    pub labels: &'a [Marks],
    /// What to search for.
    pub acceptance: &'a Acceptance,
}

impl Cycles<'_> {
    /// The `most` knots that are reached first. Every accepting cycle lies in some knot.
    pub fn knots(&self, most: usize) -> Result<Vec<Knot>, Exhausted> {
        if !self.graph.has_arrows() {
            return Ok(Vec::new());
        }
        self.graph.budget.afford((self.graph.expanded() * 3 * size_of::<u32>()) as u64)?;
        let mut open = vec![(self.untrimmed()?, Marks::default())];
        let (mut status, mut knots) = (vec![CLOSED; self.graph.expanded()], Vec::<Knot>::new());
        while let Some((nodes, forbidden)) = open.pop() {
            self.split(&nodes, &forbidden, &mut status, |members, seen| {
                let Some(mut unanswered) = self.acceptance.unanswered(seen) else { return };
                if unanswered.is_empty() {
                    let entry = members.iter().copied().min().expect("a component has a node");
                    let rank = knots.partition_point(|knot| knot.entry < entry);
                    knots.insert(rank, Knot { nodes: members.to_vec(), forbidden: forbidden.clone(), entry });
                    knots.truncate(most);
                } else {
                    unanswered.add(forbidden.words());
                    open.push((members.to_vec(), unanswered));
                }
            })?;
        }
        Ok(knots)
    }

    /// Nodes that include all those on cycles. For one thread, trimming would cost more than it saves.
    fn untrimmed(&self) -> Result<Vec<u32>, Exhausted> {
        let Graph { crew, budget, .. } = self.graph;
        let leads_on = |node: &u32| !self.graph.arrows(*node).is_empty();
        let mut nodes = Vec::from_iter((0..self.graph.expanded() as u32).filter(leads_on));
        if crew.threads() == 1 {
            return Ok(nodes);
        }
        let entering = Vec::from_iter((0..self.graph.expanded()).map(|_| AtomicU32::new(0)));
        let targets = |node: &u32| {
            let arrows = self.graph.arrows(*node).iter();
            arrows.filter_map(|arrow| Some((arrow.target, entering.get(arrow.target as usize)?)))
        };
        crew.for_each(nodes.chunks(BLOCK), |block| {
            block.iter().flat_map(targets).for_each(|(_, count)| _ = count.fetch_add(1, Relaxed));
        });
        let is_source = |node: &u32| entering[*node as usize].load(Relaxed) == 0;
        let mut sources: Vec<Vec<u32>> =
            nodes.chunks(BLOCK).map(|block| block.iter().copied().filter(is_source).collect()).collect();
        let stop = crew.run(&mut vec![(); crew.threads()], &mut sources, |(), block, tasks| {
            let freed = block.iter().flat_map(targets).filter(|(_, count)| count.fetch_sub(1, Relaxed) == 1);
            tasks.extend(Vec::from_iter(freed.map(|(node, _)| node)).chunks(BLOCK).map(<[u32]>::to_vec));
            budget.check().map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        nodes.retain(|node| !is_source(node));
        stop.break_value().map_or(Ok(nodes), Err)
    }

    #[inline]
    fn has_any(&self, source: u32, arrow: &Arrow, marks: &Marks) -> bool {
        !marks.is_empty()
            && (marks.meets(self.graph.marks(source))
                || marks.meets(self.labels[arrow.label as usize].words()))
    }

    /// Reports each component of the nodes that has an edge, with its marks, by Gabow's algorithm.
    fn split(
        &self,
        nodes: &[u32],
        forbidden: &Marks,
        status: &mut [u32],
        mut report: impl FnMut(&[u32], &Marks),
    ) -> Result<(), Exhausted> {
        nodes.iter().for_each(|node| status[*node as usize] = WAITING);
        let status_after =
            |status: &[u32], source: u32, arrow: &Arrow| match status.get(arrow.target as usize) {
                Some(status) if !self.has_any(source, arrow, forbidden) => *status,
                _ => CLOSED,
            };
        let (mut stack, mut roots, mut path, mut visited) = (Vec::new(), Vec::new(), Vec::new(), 0_usize);
        for &start in nodes {
            let mut entered = (status[start as usize] == WAITING).then_some(start);
            loop {
                if let Some(node) = entered.take() {
                    if visited.is_multiple_of(BLOCK) {
                        self.graph.budget.check()?;
                    }
                    visited += 1;
                    stack.push(node);
                    status[node as usize] = stack.len() as u32;
                    roots.push(stack.len() as u32);
                    path.push((node, self.graph.arrows(node).iter()));
                }
                let Some((node, arrows)) = path.last_mut() else { break };
                let node = *node;
                if let Some(arrow) = arrows.next() {
                    match status_after(status, node, arrow) {
                        WAITING => entered = Some(arrow.target),
                        height => while roots.pop_if(|root| *root > height).is_some() {},
                    }
                    continue;
                }
                path.pop();
                let Some(root) = roots.pop_if(|root| *root == status[node as usize]) else { continue };
                let (members, mut seen) = (&stack[root as usize - 1..], None::<Marks>);
                for &member in members {
                    // An edge that leaves the component leads to a closed node.
                    let arrows = self.graph.arrows(member).iter();
                    for arrow in arrows.filter(|arrow| status_after(status, member, arrow) != CLOSED) {
                        seen.get_or_insert_default().add(self.labels[arrow.label as usize].words());
                    }
                    seen.iter_mut().for_each(|seen| seen.add(self.graph.marks(member)));
                }
                seen.inspect(|seen| report(members, seen));
                stack.drain(root as usize - 1..).for_each(|member| status[member as usize] = CLOSED);
            }
        }
        Ok(())
    }

    /// An accepting cycle from the knot's entry, which goes each time to the nearest mark that it lacks.
    pub fn cycle(&self, knot: &Knot) -> Result<Vec<Arrow>, Exhausted> {
        self.graph.budget.afford((self.graph.expanded() * size_of::<u32>()) as u64)?;
        let mut status = vec![CLOSED; self.graph.expanded()];
        knot.nodes.iter().for_each(|node| status[*node as usize] = WAITING);
        let (mut cycle, mut seen, mut at) = (Vec::new(), Marks::default(), knot.entry);
        loop {
            let missing = self.acceptance.missing(&seen);
            if missing.is_empty() && at == knot.entry && !cycle.is_empty() {
                return Ok(cycle);
            }
            let is_wanted = |source: u32, arrow: &Arrow| match missing.is_empty() {
                true => arrow.target == knot.entry,
                false => self.has_any(source, arrow, &missing),
            };
            for arrow in self.nearest(at, &knot.forbidden, &mut status, is_wanted)? {
                seen.add(self.graph.marks(at));
                seen.add(self.labels[arrow.label as usize].words());
                at = arrow.target;
                cycle.push(arrow);
            }
        }
    }

    /// A shortest way through the waiting nodes that ends with a wanted edge. Leaves `status` as it was.
    fn nearest(
        &self,
        from: u32,
        forbidden: &Marks,
        status: &mut [u32],
        is_wanted: impl Fn(u32, &Arrow) -> bool,
    ) -> Result<Vec<Arrow>, Exhausted> {
        // Each edge that was taken, with the position of the one before it.
        let mut queue = vec![(Arrow { target: from, label: NOWHERE }, 0)];
        'search: for position in 0_usize.. {
            if position.is_multiple_of(BLOCK) {
                self.graph.budget.check()?;
            }
            let source = queue.get(position).expect("a knot has the edges that a cycle needs").0.target;
            for arrow in self.graph.arrows(source) {
                let Some(status) = status.get_mut(arrow.target as usize) else { continue };
                if *status == CLOSED || self.has_any(source, arrow, forbidden) {
                    continue;
                }
                if is_wanted(source, arrow) {
                    queue.push((*arrow, position));
                    break 'search;
                }
                if std::mem::replace(status, WAITING + 1) == WAITING {
                    queue.push((*arrow, position));
                }
            }
        }
        queue.iter().for_each(|(arrow, _)| status[arrow.target as usize] = WAITING);
        let back = std::iter::successors(queue.last(), |(_, before)| (*before > 0).then(|| &queue[*before]));
        let mut way = Vec::from_iter(back.map(|(arrow, _)| *arrow));
        way.reverse();
        Ok(way)
    }
}
