//! Calls, each evaluated once for each argument, and values that axioms fix.

use std::rc::Rc;

use polytick_ir::{Check, Span, Term, descend};

use super::Lowering;
use super::domains::Limit;
use super::value::{Val, position};
use crate::diagnostics::fail;
use crate::rsl::program::{Body, Expr, Function, Kind, Ty};
use crate::rsl::syntax::Quantifier;
use crate::{Outcome, limits};

/// What a call comes to, wherever it stands.
pub(super) struct Evaluated {
    /// The checks of the precondition, and those of the body.
    checks: [Vec<Check>; 2],
    precondition: Term,
    value: Val,
}

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self, id: usize, argument: Val, span: Span) -> Outcome<Val> {
        let Function { name, body, .. } = &self.program.functions[id];
        let name = &name.text;
        let mut has_field = |whole: &Val, sites: &[(usize, usize)]| {
            let has_it = Term::any(sites.iter().map(|(form, _)| whole.is(*form)));
            self.require(has_it, span, || format!("`{name}` is applied to a variant without that field"));
        };
        Ok(match body {
            Body::Constructor(data, form) => self.construct(*data, *form, argument),
            Body::Destructor(sites) => {
                has_field(&argument, sites);
                Val::first_of(sites.iter().map(|&(form, at)| (argument.is(form), argument.field(form, at))))
            }
            Body::Reconstructor(sites) => {
                let (new, whole) = (argument.field(0, 0), argument.field(0, 1));
                has_field(whole, sites);
                let mut forms = whole.forms().to_vec();
                for &(form, at) in sites {
                    forms
                        .get_mut(form)
                        .and_then(|fields| fields.get_mut(at))
                        .into_iter()
                        .for_each(|old| *old = new.clone());
                }
                Val::Data(whole.number(), forms.into())
            }
            Body::Explicit { .. } | Body::Axiomatic => {
                let call = self.remembered(id, argument, span)?;
                self.checks.extend_from_slice(&call.checks[0]);
                self.require(call.precondition, span, || {
                    format!("the precondition of `{name}` does not hold")
                });
                self.checks.extend_from_slice(&call.checks[1]);
                call.value.clone()
            }
        })
    }

    pub(super) fn construct(&self, data: usize, form: usize, argument: Val) -> Val {
        let data = &self.program.data[data];
        match data.forms[form].1.len() {
            0 if data.is_enumeration() => position(form).into(),
            1 => Val::form(form, vec![argument]),
            _ => Val::form(form, argument.fields(0).to_vec()),
        }
    }

    fn remembered(&mut self, id: usize, argument: Val, span: Span) -> Outcome<Rc<Evaluated>> {
        let key = (id, argument);
        if let Some(known) = self.calls.get(&key) {
            return Ok(known.clone());
        }
        let evaluated = Rc::new(descend(|| self.evaluate_call(id, &key.1, span))?);
        self.calls.insert(key, evaluated.clone());
        Ok(evaluated)
    }

    fn evaluate_call(&mut self, id: usize, argument: &Val, span: Span) -> Outcome<Evaluated> {
        let function = &self.program.functions[id];
        let name = &function.name.text;
        let whole = |(value, checks)| Evaluated {
            checks: [Vec::new(), checks],
            precondition: Term::bool(true),
            value,
        };
        let earlier = self.active[id].last().cloned();
        if earlier.is_some() && function.is_constant {
            return fail(span, format!("`{name}` is defined by itself"));
        }
        let is_known = argument.literal().is_some();
        let limit = if is_known { limits::RECURSION } else { limits::SYMBOLIC_RECURSION };
        if earlier.as_ref() == Some(argument) || self.active[id].len() >= limit {
            // The states that would get here need not be reachable, so this is no error of the model yet.
            let message = format!("the recursion of `{name}` does not end within {limit} calls");
            return Ok(whole((Val::Absent, vec![Check::new(Term::bool(false), span, message)])));
        }
        let is_axiomatic = matches!(function.body, Body::Axiomatic);
        let cases = match earlier {
            _ if is_known => None,
            _ if is_axiomatic => self.cases(argument),
            Some(earlier) => self.towards_an_end(&function.parameter, &earlier, argument),
            None => None,
        };
        if let Some(cases) = cases {
            return self.apart(|this| this.call_by_cases(id, argument, cases, span)).map(whole);
        }
        let outer = std::mem::take(&mut self.frame);
        self.active[id].push(argument.clone());
        let evaluated = match &function.body {
            Body::Explicit { parameter, value, precondition } => self
                .apart(|this| {
                    let matches = this.bind(parameter, argument)?;
                    let Some(condition) = precondition else { return Ok(matches) };
                    Ok(this.under(matches, |this| this.eval(condition))?.truth() & matches)
                })
                .and_then(|(precondition, before)| {
                    let (value, inside) =
                        self.apart(|this| this.under(precondition, |this| this.eval(value)))?;
                    Ok(Evaluated { checks: [before, inside], precondition, value })
                }),
            _ => self.apart(|this| this.by_axioms(id, argument, span)).map(whole),
        };
        self.active[id].pop();
        self.frame = outer;
        evaluated
    }

    /// A recursion that changes only parts that depend on the state would unfold for ever. This gives
    /// the argument with the first such part replaced by each of its possible values.
    fn towards_an_end(&self, ty: &Ty, earlier: &Val, argument: &Val) -> Option<Vec<Val>> {
        if !matches!(ty.base(), Ty::Product(_)) {
            return self.cases(argument);
        }
        let parts = argument.fields(0);
        let changed = || (0..parts.len()).filter(|at| parts[*at] != *earlier.field(0, *at));
        let (at, cases) = changed()
            .filter(|at| parts[*at].literal().is_none())
            .find_map(|at| Some((at, self.cases(&parts[at])?)))?;
        if changed().any(|other| parts[other].literal().is_some()) && !matches!(parts[at], Val::Scalar(_)) {
            return None;
        }
        Some(
            cases
                .into_iter()
                .map(|case| Val::product([&parts[..at], &[case], &parts[at + 1..]].concat()))
                .collect(),
        )
    }

    fn call_by_cases(&mut self, id: usize, argument: &Val, cases: Vec<Val>, span: Span) -> Outcome<Val> {
        let mut results = Vec::new();
        for case in cases {
            // The caller has checked the type of the argument.
            if !self.belongs(&case, &self.program.functions[id].parameter, span)?.is_false() {
                let applies = case.equals(argument);
                results.push((applies, self.under(applies, |this| this.call(id, case, span))?));
            }
        }
        Ok(Val::first_of(results.iter().map(|(applies, value)| (*applies, value))))
    }

    fn by_axioms(&mut self, id: usize, argument: &Val, span: Span) -> Outcome<Val> {
        let Function { name, result, is_constant, parameter, .. } = &self.program.functions[id];
        if !self.belongs(argument, parameter, span)?.is_false() {
            for axiom in &self.program.axioms {
                if let Some(value) = self.equation_for(id, argument, axiom)? {
                    let belongs = self.belongs(&value, result, span)?;
                    self.require(belongs, name.span, || {
                        format!("the value of `{}` is not in its type", name.text)
                    });
                    return Ok(value);
                }
            }
        }
        let text = &name.text;
        if *is_constant {
            return fail(
                name.span,
                format!("`{text}` has no value; give it one with `=`, an axiom or `--set {text}=...`"),
            );
        }
        if argument.literal().is_none() {
            return fail(
                span,
                format!("only axioms define `{text}`, so its argument needs a small finite type"),
            );
        }
        let shown = self.show(argument, parameter);
        self.require(Term::bool(false), span, || format!("no axiom gives `{text}` a value for {shown}"));
        Ok(Val::Absent)
    }

    /// The value that an equation in an axiom gives a call.
    fn equation_for(&mut self, id: usize, argument: &Val, axiom: &'a Expr) -> Outcome<Option<Val>> {
        if !defines(axiom, id) {
            return Ok(None);
        }
        let mut found = None;
        match &*axiom.kind {
            Kind::Junction(true, parts) => {
                for part in parts {
                    found = if found.is_some() {
                        found
                    } else {
                        descend(|| self.equation_for(id, argument, part))?
                    };
                }
            }
            Kind::Junction(false, parts) if self.eval(&parts[0])?.truth().is_false() => {
                found = descend(|| self.equation_for(id, argument, &parts[1]))?;
            }
            Kind::Quantified(_, binders, body) => {
                self.for_each(binders, Limit::of(Quantifier::All, body), &mut |this, _| {
                    if found.is_none() {
                        found = this.equation_for(id, argument, body)?;
                    }
                    Ok(())
                })?;
            }
            Kind::Infix(_, left, right) => {
                if let Kind::Call(_, given) = &*left.kind
                    && self.eval(given)?.equals(argument).is_true()
                {
                    found = Some(self.eval(right)?);
                }
            }
            _ => {}
        }
        Ok(found)
    }
}

/// Whether an axiom has an equation for a function, under `/\`, `=>` and `all`.
fn defines(axiom: &Expr, id: usize) -> bool {
    descend(|| match &*axiom.kind {
        Kind::Junction(true, parts) => parts.iter().any(|part| defines(part, id)),
        Kind::Junction(false, parts) => {
            matches!(&parts[..], [unless, then] if matches!(*unless.kind, Kind::Prefix("~", _)) && defines(then, id))
        }
        Kind::Quantified(Quantifier::All, _, body) => defines(body, id),
        Kind::Infix("=", left, _) => matches!(*left.kind, Kind::Call(called, _) if called == id),
        _ => false,
    })
}
