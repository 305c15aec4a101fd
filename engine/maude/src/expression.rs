//! Terms as Maude text: conditions of sort `Bool`, and all else of sort `Value`.

use polytick_ir::{Binder, Kind, Local, Num, Relation, Term, Type, TypeKind, descend};

use crate::Result;
use crate::binders::{ALL, ITEMS, SOME, SUM};
use crate::data::{is_enum, written_alike};
use crate::model::{cases, first_position, path, refusal};
use crate::writer::{DURATION, Writer, call};

/// A longer text gets an operator of its own, so that shared terms are written once.
const LONGEST_INLINE: usize = 400;

/// A text as the operand of an infix operator: in brackets, unless it has no space outside any.
pub(crate) fn operand(text: &str) -> String {
    let mut depth = 0;
    let is_loose = text.chars().any(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ' ' && depth == 0
    });
    if is_loose { format!("({text})") } else { text.into() }
}

impl Writer<'_> {
    pub(crate) fn condition(&mut self, term: Term) -> Result<String> {
        self.shared(term, None)
    }

    pub(crate) fn number(&mut self, term: Term) -> Result<String> {
        self.value(term, Type::real())
    }

    /// A term as the values of this type are written.
    pub(crate) fn value(&mut self, term: Term, ty: Type) -> Result<String> {
        self.shared(term, Some(ty))
    }

    fn shared(&mut self, term: Term, ty: Option<Type>) -> Result<String> {
        if let Some(known) = self.scope.known.get(&(term, ty)) {
            return Ok(known.clone());
        }
        let mut text = descend(|| match ty {
            Some(ty) => self.write_value(term, ty),
            None => self.write_condition(term),
        })?;
        if text.len() > LONGEST_INLINE {
            text = self.define_part("part", if ty.is_some() { "Value" } else { "Bool" }, &text);
        }
        self.scope.known.insert((term, ty), text.clone());
        Ok(text)
    }

    fn write_condition(&mut self, term: Term) -> Result<String> {
        Ok(match term.kind() {
            Kind::Bool(value) => value.to_string(),
            Kind::Compare(Relation::Equal, polynomial) => self.equality(*polynomial, "==")?,
            Kind::Compare(relation, polynomial) => {
                let (left, right) = sides(*polynomial);
                let (sign, mirrored) = if *relation == Relation::Below { ("<", ">") } else { ("<=", ">=") };
                let (left, sign, right) =
                    if left.as_number().is_some() { (right, mirrored, left) } else { (left, sign, right) };
                format!("{} {sign} {}", self.number(left)?, self.number(right)?)
            }
            Kind::Equal(a, b) => {
                let ty = if path(*a).0.as_var().is_some() { a.ty() } else { b.ty() };
                format!("{} == {}", operand(&self.value(*a, ty)?), operand(&self.value(*b, ty)?))
            }
            Kind::Not(opposite) => match opposite.kind() {
                Kind::Compare(Relation::Equal, polynomial) => self.equality(*polynomial, "=/=")?,
                _ => format!("not {}", operand(&self.condition(*opposite)?)),
            },
            Kind::And(parts) | Kind::Or(parts) => {
                let mut texts = Vec::new();
                for part in parts {
                    texts.push(operand(&self.condition(*part)?));
                }
                texts.join(if matches!(term.kind(), Kind::And(_)) { ALL.operator } else { SOME.operator })
            }
            Kind::Ite(test, a, b) => {
                choice(&self.condition(*test)?, &self.condition(*a)?, &self.condition(*b)?)
            }
            Kind::Bind(Binder::Forall, local, body) if local.ty.is_numeric() && !local.ty.is_integer() => {
                self.all_instants(*local, *body)?
            }
            Kind::Bind(binder, local, body) => {
                let body = self.condition(*body)?;
                self.fold(if *binder == Binder::Forall { &ALL } else { &SOME }, *local, &body)?
            }
            _ => format!("holds({})", self.value(term, Type::bool())?),
        })
    }

    /// Values of an enum are compared by their names.
    fn equality(&mut self, polynomial: Term, sign: &str) -> Result<String> {
        let (left, right) = sides(polynomial);
        let (left, right) = if left.as_number().is_some() { (right, left) } else { (left, right) };
        let is_named =
            is_enum(left.ty()) && (right.ty() == left.ty() || self.enum_value(right, left.ty()).is_some());
        let ty = if is_named { left.ty() } else { Type::real() };
        Ok(format!("{} {sign} {}", self.value(left, ty)?, self.value(right, ty)?))
    }

    fn enum_value(&mut self, term: Term, ty: Type) -> Option<String> {
        Some(self.declared(ty).forms.get(term.as_number()?.to_usize()?)?.0.clone())
    }

    fn write_value(&mut self, term: Term, ty: Type) -> Result<String> {
        let element = || ty.element().expect("only arrays and sequences have items");
        Ok(match term.kind() {
            Kind::Ite(test, a, b) => {
                choice(&self.condition(*test)?, &self.value(*a, ty)?, &self.value(*b, ty)?)
            }
            Kind::List(_, items) if items.is_empty() => "list(nil)".into(),
            Kind::List(_, items) => {
                let items = items.iter().map(|item| self.value(*item, element()));
                format!("list({})", items.collect::<Result<Vec<_>>>()?.join(" ; "))
            }
            Kind::Bind(Binder::Array, local, body) => self.list(*local, *body, element())?,
            Kind::Store(whole, at, item) | Kind::Insert(whole, at, item) => {
                let name = if matches!(term.kind(), Kind::Store(..)) { "store" } else { "insert" };
                call(
                    name,
                    &[self.value(*whole, ty)?, self.offset(*whole, *at)?, self.value(*item, element())?],
                )
            }
            Kind::Remove(whole, at) => call("remove", &[self.value(*whole, ty)?, self.offset(*whole, *at)?]),
            Kind::Construct(_, tag, fields) => {
                let types = &ty.constructors()[*tag as usize].fields;
                let fields = fields.iter().zip(types).map(|(field, (_, ty))| self.value(*field, *ty));
                let fields = fields.collect::<Result<Vec<_>>>()?;
                call(&self.declared(ty).forms[*tag as usize].0, &fields)
            }
            _ if self.is_spread(term) || !written_alike(term.ty(), ty) => self.rebuild(term, ty)?,
            _ if let Some(read) = self.observation(term)? => read,
            Kind::Now => self.number(self.model.now.expect("a system that reads the time keeps it"))?,
            Kind::Elapsed => DURATION.into(),
            Kind::Local(local) => self.local(*local),
            Kind::Number(value) => value.to_string(),
            Kind::Sum(..) => self.sum(term)?,
            Kind::Product(_) => self.monomial(term, &Num::ONE)?,
            Kind::Inverse(a) => call("inverse", &[self.number(*a)?]),
            Kind::Floor(a) => call("floor", &[self.number(*a)?]),
            Kind::Bind(Binder::Sum, local, body) => {
                let body = self.number(*body)?;
                self.fold(&SUM, *local, &body)?
            }
            Kind::Select(whole, at) => {
                call("item", &[self.value(*whole, whole.ty())?, self.offset(*whole, *at)?])
            }
            Kind::Fold(so_far, first, steps) => self.accumulation(*so_far, *first, *steps)?,
            Kind::Length(whole) => call("length", &[self.value(*whole, whole.ty())?]),
            Kind::Tag(whole) => call("ord", &[self.value(*whole, whole.ty())?]),
            Kind::Field(whole, tag, at) => {
                let reader = &self.declared(whole.ty()).forms[*tag as usize].1[*at as usize];
                call(reader, &[self.value(*whole, whole.ty())?])
            }
            Kind::Rate(_) => {
                return refusal(self.scope.span, "a flow constrains the rate of what is not analog");
            }
            _ => call("bool", &[self.condition(term)?]),
        })
    }

    /// A value from its parts, each written as this type writes it.
    fn rebuild(&mut self, term: Term, ty: Type) -> Result<String> {
        match ty.kind() {
            TypeKind::Array { element, .. } | TypeKind::Seq { element, .. } => {
                let position = self.model.fresh(term.positions());
                self.list(position, term.select(position.into()), *element)
            }
            TypeKind::Data { constructors, .. } => {
                let forms = (0..constructors.len() as u32).map(|tag| {
                    let fields = 0..constructors[tag as usize].fields.len() as u32;
                    (term.is(tag), Term::construct(ty, tag, fields.map(|at| term.field(tag, at))))
                });
                self.write_value(cases(forms.collect()), ty)
            }
            _ if is_enum(ty) => match self.enum_value(term, ty) {
                Some(name) => Ok(name),
                None => Ok(call(&self.declared(ty).sort, &[self.number(term)?])),
            },
            _ => Ok(call("ord", &[self.value(term, term.ty())?])),
        }
    }

    fn list(&mut self, position: Local, item: Term, element: Type) -> Result<String> {
        let item = self.value(item, element)?;
        Ok(call("list", &[self.fold(&ITEMS, position, &item)?]))
    }

    fn offset(&mut self, whole: Term, at: Term) -> Result<String> {
        self.number(at - first_position(whole.ty()))
    }

    fn sum(&mut self, polynomial: Term) -> Result<String> {
        let (added, taken) = sides(polynomial);
        if taken != Term::int(0) {
            let taken = operand(&self.number(taken)?);
            let is_negation = added == Term::int(0);
            return Ok(if is_negation {
                format!("(- {taken})")
            } else {
                format!("{} - {taken}", operand(&self.number(added)?))
            });
        }
        let mut parts = Vec::new();
        for (monomial, k) in polynomial.monomials() {
            parts.push(self.monomial(monomial, &k)?);
        }
        parts.extend(Some(polynomial.constant()).filter(|c| !c.is_zero()).map(|c| c.to_string()));
        Ok(parts.join(" + "))
    }

    fn monomial(&mut self, monomial: Term, k: &Num) -> Result<String> {
        let mut factors = Vec::from_iter((!k.is_one()).then(|| k.to_string()));
        for factor in monomial.factors() {
            let mut text = self.number(factor)?;
            if text.starts_with("if ") {
                // Multiplying out repeats a factor, so a choice gets a name.
                text = self.define_part("case", "Value", &text);
                self.scope.known.insert((factor, Some(Type::real())), text.clone());
            }
            factors.push(operand(&text));
        }
        Ok(factors.join(" * "))
    }
}

pub(crate) fn choice(test: &str, a: &str, b: &str) -> String {
    format!("if {test} then {a} else {b} fi")
}

/// A polynomial as the difference of two that have no negative coefficient.
fn sides(polynomial: Term) -> (Term, Term) {
    let constant = polynomial.constant().max(Num::ZERO);
    let added = Term::linear(constant, polynomial.monomials().filter(|(_, k)| k.is_positive()));
    (added, added - polynomial)
}
