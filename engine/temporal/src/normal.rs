//! Negation normal form, with the rewritings that make automata smaller.
//!
//! None of them turns a formula that a finite word leaves open into one that it settles, so a word that
//! leads to the sink of an automaton is always one that the judge can see to be bad.

use indexmap::IndexSet;
use polytick_ir::{Formula, Ltl, Operator, descend};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Literal(usize, bool),
    And(Vec<usize>),
    Or(Vec<usize>),
    Next(usize),
    Until(usize, usize),
    Release(usize, usize),
}

pub(crate) const TRUE: usize = 0;
pub(crate) const FALSE: usize = 1;

pub(crate) struct Normal(IndexSet<Node>);

impl std::ops::Index<usize> for Normal {
    type Output = Node;

    fn index(&self, id: usize) -> &Node {
        &self.0[id]
    }
}

impl Normal {
    /// The normal form of a formula that has no deadline.
    pub(crate) fn of(ltl: &Ltl, root: Formula) -> (Normal, usize) {
        let mut normal = Normal(IndexSet::from([Node::And(Vec::new()), Node::Or(Vec::new())]));
        // Each formula's negation, then the formula itself.
        let mut forms: Vec<[usize; 2]> = Vec::new();
        for operator in &ltl.operators()[..=root.0] {
            let form = |truth: bool| {
                let of = |formula: &Formula| forms[formula.0][usize::from(truth)];
                match operator {
                    Operator::Atom(atom) => normal.add(Node::Literal(*atom, truth)),
                    Operator::Not(a) => forms[a.0][usize::from(!truth)],
                    Operator::And(parts) => normal.join(truth, parts.iter().map(of).collect()),
                    Operator::Next(a) if of(a) <= FALSE => of(a),
                    Operator::Next(a) => normal.add(Node::Next(of(a))),
                    Operator::Until(a, b) => normal.binary(truth, of(a), of(b)),
                    Operator::Within(..) => unreachable!("deadlines become clocks before the translation"),
                }
            };
            let both = [false, true].map(form);
            forms.push(both);
        }
        (normal, forms[root.0][1])
    }

    fn add(&mut self, node: Node) -> usize {
        self.0.insert_full(node).0
    }

    /// The operands of an `until`, or else of a `release`.
    fn operands(&self, is_until: bool, id: usize) -> Option<(usize, usize)> {
        match (is_until, &self[id]) {
            (true, Node::Until(a, b)) | (false, Node::Release(a, b)) => Some((*a, *b)),
            _ => None,
        }
    }

    /// The operand of an `eventually`, or else of an `always`.
    fn operand(&self, is_eventually: bool, id: usize) -> Option<usize> {
        self.operands(is_eventually, id).filter(|(a, _)| *a == neutral(is_eventually)).map(|(_, b)| b)
    }

    /// `a until b`, or else `a release b`.
    fn binary(&mut self, is_until: bool, a: usize, b: usize) -> usize {
        let repeats =
            self.operands(is_until, b).is_some_and(|(inner, _)| inner == a || inner == neutral(is_until));
        let is_limit =
            self.operand(!is_until, b).is_some_and(|inner| self.operand(is_until, inner).is_some());
        if b <= FALSE || a == neutral(!is_until) || a == b || repeats || is_limit {
            return b;
        }
        self.add(if is_until { Node::Until(a, b) } else { Node::Release(a, b) })
    }

    /// The conjunction, or else the disjunction.
    fn join(&mut self, is_and: bool, parts: Vec<usize>) -> usize {
        let mut flat = self.flatten(is_and, parts);
        // `G a && G b` is `G (a && b)`, and `F G a && F G b` is `F G (a && b)`; and their duals.
        let lasting: Vec<_> = flat.iter().filter_map(|id| self.operand(!is_and, *id)).collect();
        let limit = |normal: &Normal, id: usize| normal.operand(!is_and, normal.operand(is_and, id)?);
        let limits: Vec<_> = flat.iter().filter_map(|id| limit(self, *id)).collect();
        if lasting.len() > 1 {
            flat.retain(|id| self.operand(!is_and, *id).is_none());
            let inner = descend(|| self.join(is_and, lasting));
            flat.push(self.binary(!is_and, neutral(!is_and), inner));
        }
        if limits.len() > 1 {
            flat.retain(|id| limit(self, *id).is_none());
            let inner = descend(|| self.join(is_and, limits));
            let lasting = self.binary(!is_and, neutral(!is_and), inner);
            flat.push(self.binary(is_and, neutral(is_and), lasting));
        }
        match self.flatten(is_and, flat) {
            flat if flat.contains(&neutral(!is_and)) => neutral(!is_and),
            flat if flat.len() == 1 => flat[0],
            flat => self.add(if is_and { Node::And(flat) } else { Node::Or(flat) }),
        }
    }

    pub(crate) fn flatten(&self, is_and: bool, parts: Vec<usize>) -> Vec<usize> {
        let members = |id: usize| match (is_and, &self[id]) {
            (true, Node::And(inner)) | (false, Node::Or(inner)) => inner.clone(),
            _ => vec![id],
        };
        let mut flat: Vec<_> = parts.into_iter().flat_map(members).collect();
        flat.sort_unstable();
        flat.dedup();
        flat
    }
}

/// What changes no conjunction and makes an `until` an `eventually`; or else the dual.
fn neutral(is_true: bool) -> usize {
    if is_true { TRUE } else { FALSE }
}
