//! The variables of transition systems, and the states that they start in.

use std::rc::Rc;

use ahash::AHashSet;
use polytick_ir::{Checked, Leaves, Role, Term, VarId, Variable, descend};

use super::Lowering;
use super::domains::Limit;
use super::layout::Layout;
use super::value::{Entry, Val};
use crate::Outcome;
use crate::rsl::program::{Expr, Kind, Ty};
use crate::rsl::syntax::Quantifier;

/// A variable of the IR: one of RSL, or one item of an array.
#[derive(Clone)]
pub(super) struct Cell {
    pub id: VarId,
    pub path: Vec<Val>,
    pub layout: Rc<Layout>,
}

impl Cell {
    /// The condition that the cell lies at or below a path.
    pub(super) fn is_within(&self, path: &[Val]) -> Term {
        Term::all(self.path.iter().zip(path).map(|(own, other)| own.equals(other)))
    }

    /// What the cell holds if the variable holds a value at a path of this length.
    pub(super) fn share(&self, depth: usize, value: &Val) -> Term {
        self.layout.write(&self.path[depth..].iter().fold(value.clone(), |whole, key| whole.get(key)))
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn declare_variables(&mut self) -> Outcome<()> {
        let program = self.program;
        for variable in &program.variables {
            let owner = if program.systems.len() > 1 {
                format!("{}.", program.systems[variable.system].name)
            } else {
                String::new()
            };
            let initial =
                variable.initial.as_ref().map(|value| self.apart(|this| this.eval(value))).transpose()?;
            self.cells.push(Vec::new());
            let value = self.declare_cells(owner + &variable.name.text, &variable.ty, Vec::new())?;
            self.state.push(value);
            let Some((value, mut checks)) = initial else { continue };
            for cell in self.cells.last().into_iter().flatten() {
                let initial = Checked { term: cell.share(0, &value), checks: std::mem::take(&mut checks) };
                self.system.variables[cell.id.index()].initial = Some(initial);
            }
        }
        for constraint in program.systems.iter().flat_map(|system| &system.constraint) {
            self.pin(constraint)?;
            let condition = self.condition(constraint)?;
            self.system.initial.push(condition);
        }
        for (variable, cells) in program.variables.iter().zip(self.cells.clone()) {
            for cell in cells.iter().filter(|_| variable.initial.is_none()) {
                let is_valid = self.holds_valid(cell, self.system.term(cell.id))?;
                self.system.initial.extend((!is_valid.is_true()).then(|| is_valid.into()));
            }
        }
        Ok(())
    }

    /// The condition that a term in the IR type of a cell is a value of its RSL type.
    pub(super) fn holds_valid(&mut self, cell: &Cell, stored: Term) -> Outcome<Term> {
        self.is_valid(&cell.layout, &cell.layout.read(stored), self.system.variable(cell.id).span)
    }

    /// `--init` frees the places that it reads, which must still be within their subtypes.
    pub(super) fn start_condition(&mut self, written: &'a Expr) -> Outcome<Checked> {
        let mut condition = self.condition(written)?;
        let freed = places(condition.term);
        for cell in self.cells.concat() {
            let is_valid = self.holds_valid(&cell, self.system.term(cell.id))?;
            let needed = is_valid.conjuncts().filter(|part| !places(*part).is_disjoint(&freed));
            condition.term = Term::all(needed.chain([condition.term]));
        }
        Ok(condition)
    }

    /// Adds to the cells of the next variable, and gives what they hold together.
    fn declare_cells(&mut self, name: String, ty: &Ty, path: Vec<Val>) -> Outcome<Val> {
        let span = self.program.variables[self.state.len()].name.span;
        if let Ty::Array(index, item) = ty {
            let keys = self.domain(index, span)?;
            let entry = |key: &Val| {
                let shown = self.show(key, index);
                let shown =
                    shown.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(&shown);
                let path = path.iter().chain([key]).cloned().collect();
                let value = descend(|| self.declare_cells(format!("{name}[{shown}]"), item, path))?;
                Ok(Entry { key: key.clone(), present: Term::bool(true), value })
            };
            return keys.iter().map(entry).collect();
        }
        let (layout, id) = (Rc::new(self.layout(ty, &[], span)?), VarId(self.system.variables.len() as u32));
        let value = layout.read(
            self.system.declare(Variable { span, ..Variable::new(name, layout.ty, Role::State, None) }),
        );
        self.cells[self.state.len()].push(Cell { id, path, layout });
        Ok(value)
    }

    /// Makes initial values of the equations in a constraint, so that no engine has to solve them.
    fn pin(&mut self, constraint: &'a Expr) -> Outcome<()> {
        match &*constraint.kind {
            Kind::Junction(true, parts) => parts.iter().try_for_each(|part| descend(|| self.pin(part))),
            Kind::Quantified(Quantifier::All, binders, body) => {
                self.for_each(binders, Limit::Against(body), &mut |this, _| this.pin(body))
            }
            Kind::Infix("=", left, right) => {
                let (mut place, mut keys) = (left, Vec::new());
                while let Kind::Lookup(whole, key) = &*place.kind {
                    keys.insert(0, key);
                    place = whole;
                }
                let Kind::Variable(id) = *place.kind else { return Ok(()) };
                let ((path, value, fits), checks) = self.apart(|this| {
                    let path = keys.iter().map(|key| this.eval(key)).collect::<Outcome<Vec<_>>>()?;
                    let value = this.eval(right)?;
                    let fits = this.belongs(&value, &left.ty, right.span)?;
                    Ok((path, value, fits))
                })?;
                if checks.is_empty() && fits.is_true() && value.literal().is_some() {
                    let is_set =
                        |cell: &&Cell| path.len() <= cell.path.len() && cell.is_within(&path).is_true();
                    for cell in self.cells[id].iter().filter(is_set) {
                        let initial = &mut self.system.variables[cell.id.index()].initial;
                        initial.get_or_insert_with(|| cell.share(path.len(), &value).into());
                    }
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// The scalars and the variants that a term reads of the state.
fn places(term: Term) -> AHashSet<Term> {
    let mut places = AHashSet::new();
    Term::walk([term], Leaves::VAR, |part| {
        if part.root().is_some() && part.ty().constructors().len() != 1 {
            places.insert(part);
        }
    });
    places
}
