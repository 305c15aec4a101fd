//! Terms that are stored once each, modulo the attributes of their operators.

use std::ops::Index;
use std::rc::Rc;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Num, Span, descend};

use crate::cafe::spec::{Builtin, Expr, Form, Module, OpId, SortId};

/// A term in a [`Store`]. Terms that are equal modulo attributes have the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Variable(Arc<str>, SortId),
    Number(Num),
    Operator(OpId),
}

pub struct Node {
    pub head: Head,
    pub arguments: Rc<[Id]>,
    pub sort: SortId,
    /// The symbols that it has when written out.
    pub size: usize,
    pub is_ground: bool,
}

pub struct Store {
    pub module: Module,
    nodes: Vec<Node>,
    known: AHashMap<(Head, Rc<[Id]>), Id>,
    identities: AHashMap<OpId, Id>,
    builtins: AHashMap<Builtin, OpId>,
}

impl Index<Id> for Store {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Store {
    pub const FALSE: Id = Id(0);
    pub const TRUE: Id = Id(1);

    pub fn new(module: Module) -> Store {
        let operators = || module.operators.iter().zip((0..).map(OpId));
        let builtins = operators().filter_map(|(operator, id)| Some((operator.builtin?, id))).collect();
        let identities: Vec<_> =
            operators().filter_map(|(operator, id)| Some((id, operator.identity.clone()?))).collect();
        let mut store = Store {
            module,
            nodes: Vec::new(),
            known: AHashMap::new(),
            identities: AHashMap::new(),
            builtins,
        };
        store.build(Builtin::False, []);
        store.build(Builtin::True, []);
        for (operator, identity) in identities {
            let element = store.import(&identity.element);
            store.identities.insert(operator, element);
        }
        store
    }

    pub fn truth(value: bool) -> Id {
        if value { Store::TRUE } else { Store::FALSE }
    }

    pub fn as_truth(term: Id) -> Option<bool> {
        (term <= Store::TRUE).then_some(term == Store::TRUE)
    }

    pub fn operator(&self, term: Id) -> Option<OpId> {
        if let Head::Operator(operator) = self[term].head { Some(operator) } else { None }
    }

    pub fn builtin(&self, term: Id) -> Option<Builtin> {
        self.module.operator(self.operator(term)?).builtin
    }

    pub fn as_number(&self, term: Id) -> Option<&Num> {
        if let Head::Number(number) = &self[term].head { Some(number) } else { None }
    }

    pub fn is_variable(&self, term: Id) -> bool {
        matches!(self[term].head, Head::Variable(..))
    }

    pub fn identity(&self, operator: OpId) -> Option<Id> {
        self.identities.get(&operator).copied()
    }

    pub fn number(&mut self, value: Num) -> Id {
        self.intern(Head::Number(value), Vec::new())
    }

    pub fn build(&mut self, builtin: Builtin, arguments: impl Into<Vec<Id>>) -> Id {
        self.apply(self.builtins[&builtin], arguments.into())
    }

    /// The conjunction, which is `true` of no parts.
    pub fn all(&mut self, parts: &[Id]) -> Id {
        if parts.is_empty() { Store::TRUE } else { self.build(Builtin::And, parts) }
    }

    /// An `assoc` operator takes any number of operands, and none only if it has an identity.
    pub fn apply(&mut self, id: OpId, mut arguments: Vec<Id>) -> Id {
        let operator = self.module.operator(id);
        let identity = self.identity(id);
        if operator.assoc && arguments.iter().any(|part| self.operator(*part) == Some(id)) {
            arguments = arguments.iter().flat_map(|part| self.operands(id, *part)).collect();
        }
        if operator.comm {
            arguments.sort_unstable();
        }
        if operator.idempotent {
            arguments.dedup();
        }
        arguments.retain(|part| Some(*part) != identity);
        match (&arguments[..], identity) {
            ([], Some(identity)) => identity,
            ([only], _) if operator.assoc || operator.idempotent || identity.is_some() => *only,
            _ => self.intern(Head::Operator(id), arguments),
        }
    }

    /// The arguments if the term has this operator on top, or else the term alone.
    pub fn operands(&self, operator: OpId, term: Id) -> Vec<Id> {
        if self.operator(term) == Some(operator) { self[term].arguments.to_vec() } else { vec![term] }
    }

    pub fn operands_of(&self, builtin: Builtin, term: Id) -> Vec<Id> {
        self.operands(self.builtins[&builtin], term)
    }

    fn intern(&mut self, head: Head, arguments: Vec<Id>) -> Id {
        let key = (head, Rc::from(arguments));
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        let (head, arguments) = key.clone();
        let sorts = arguments.iter().map(|part| self[*part].sort).collect::<Vec<_>>();
        let sort = match &head {
            Head::Variable(_, sort) => *sort,
            Head::Number(value) => self.module.number(value.clone()).sort(),
            Head::Operator(id) if self.module.operator(*id).assoc => {
                sorts[1..].iter().fold(sorts[0], |left, right| self.module.result(*id, &[left, *right]).0)
            }
            Head::Operator(id) => self.module.result(*id, &sorts).0,
        };
        let size = arguments.iter().fold(1usize, |size, part| size.saturating_add(self[*part].size));
        let is_ground =
            !matches!(head, Head::Variable(..)) && arguments.iter().all(|part| self[*part].is_ground);
        let id = Id(self.nodes.len() as u32);
        self.nodes.push(Node { head, arguments, sort, size, is_ground });
        self.known.insert(key, id);
        id
    }

    pub fn import(&mut self, term: &Expr) -> Id {
        match term.form() {
            Form::Variable(name) => self.intern(Head::Variable(name.clone(), term.sort()), Vec::new()),
            Form::Number(value) => self.number(value.clone()),
            Form::Apply(operator, arguments) => {
                let arguments = descend(|| arguments.iter().map(|part| self.import(part)).collect());
                self.apply(*operator, arguments)
            }
        }
    }

    fn export(&self, term: Id) -> Expr {
        let node = &self[term];
        let form = match &node.head {
            Head::Variable(name, _) => Form::Variable(name.clone()),
            Head::Number(value) => Form::Number(value.clone()),
            Head::Operator(operator) => Form::Apply(
                *operator,
                descend(|| node.arguments.iter().map(|part| self.export(*part)).collect()),
            ),
        };
        Expr::new(form, node.sort, Span::default())
    }

    pub fn print(&self, term: Id) -> String {
        self.module.print(&self.export(term))
    }

    /// The term with the first of each pair replaced by the second.
    pub fn replace(&mut self, term: Id, pairs: &[(Id, Id)]) -> Id {
        if let Some((_, value)) = pairs.iter().find(|(old, _)| *old == term) {
            return *value;
        }
        let Some(operator) = self.operator(term) else { return term };
        let old = self[term].arguments.clone();
        let new: Vec<_> = descend(|| old.iter().map(|part| self.replace(*part, pairs)).collect());
        if *new == *old { term } else { self.apply(operator, new) }
    }

    /// The distinct subterms, each after its arguments.
    pub fn subterms(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        fn visit(store: &Store, term: Id, seen: &mut AHashSet<Id>, found: &mut Vec<Id>) {
            if seen.insert(term) {
                descend(|| store[term].arguments.iter().for_each(|part| visit(store, *part, seen, found)));
                found.push(term);
            }
        }
        let (mut seen, mut found) = Default::default();
        roots.into_iter().for_each(|root| visit(self, root, &mut seen, &mut found));
        found
    }

    pub fn contains(&self, term: Id, part: Id) -> bool {
        self.subterms([term]).contains(&part)
    }
}
