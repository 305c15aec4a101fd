//! Predicates and arithmetic, with their types.

use polytick_ir::{Check, Checked, Span, Term, Type, TypeKind, descend, unknown_name};

use super::declarations::Meaning;
use super::{Lowering, Value, next};
use crate::Outcome;
use crate::cod::syntax::{Expr, ExprKind};
use crate::definedness::{essential, guard, short_circuit};
use crate::diagnostics::fail;
use crate::products::{check_coefficients, product_work};

/// What an expression may read.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// Outside all instances, the name of one may stand before a dot.
    pub instance: Option<usize>,
    pub reads_state: bool,
    /// In an operation, the fields of its message.
    pub ports: Option<Vec<(String, Value)>>,
    /// What a process has received; the latest is last.
    pub locals: Vec<(String, Value)>,
    /// What `len` and each `dur` of a phase stand for, by their places in the text.
    pub measures: Vec<(Span, Term)>,
}

impl Scope {
    pub(super) fn over_constants(instance: Option<usize>) -> Scope {
        Scope { instance, ..Scope::default() }
    }

    pub(super) fn over_state(instance: Option<usize>) -> Scope {
        Scope { instance, reads_state: true, ..Scope::default() }
    }
}

fn is_number(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Number { .. })
}

fn show(ty: Type) -> &'static str {
    match ty.kind() {
        TypeKind::Enum { name, .. } => name,
        TypeKind::Number { integer, .. } => {
            if *integer {
                "Int"
            } else {
                "Real"
            }
        }
        _ => "Bool",
    }
}

/// The type that values of two types both have.
pub(super) fn common(a: Type, b: Type, span: Span) -> Outcome<Type> {
    match () {
        () if a == b => Ok(a),
        () if is_number(a) && is_number(b) => Ok(Type::real()),
        () => fail(span, format!("expected `{}`, found `{}`", show(a), show(b))),
    }
}

fn truth(term: Term) -> Value {
    Value { term, ty: Type::bool() }
}

impl Lowering<'_> {
    /// Runs a step, and gives the checks that it makes.
    pub(super) fn apart<T>(
        &mut self,
        step: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<(T, Vec<Check>)> {
        let outer = std::mem::take(&mut self.checks);
        let result = step(self)?;
        Ok((result, essential(std::mem::replace(&mut self.checks, outer))))
    }

    pub(super) fn checked(&mut self, step: impl FnOnce(&mut Self) -> Outcome<Term>) -> Outcome<Checked> {
        self.apart(step).map(|(term, checks)| Checked { term, checks })
    }

    pub(super) fn condition(&mut self, expr: &Expr, scope: &Scope) -> Outcome<Checked> {
        self.checked(|this| this.typed(expr, Type::bool(), scope))
    }

    pub(super) fn typed(&mut self, expr: &Expr, ty: Type, scope: &Scope) -> Outcome<Term> {
        let value = self.value(expr, scope)?;
        if common(ty, value.ty, expr.span)? == ty {
            Ok(value.term)
        } else {
            fail(expr.span, "expected `Int`, found `Real`")
        }
    }

    fn number(&mut self, expr: &Expr, scope: &Scope) -> Outcome<Value> {
        let value = self.value(expr, scope)?;
        common(Type::real(), value.ty, expr.span).map(|_| value)
    }

    pub(super) fn value(&mut self, expr: &Expr, scope: &Scope) -> Outcome<Value> {
        let span = expr.span;
        self.spend(1, span)?;
        descend(|| match &*expr.kind {
            ExprKind::Bool(value) => Ok(truth(Term::bool(*value))),
            ExprKind::Number(value) => Ok(Value {
                term: value.clone().into(),
                ty: if value.is_integer() { Type::int() } else { Type::real() },
            }),
            ExprKind::Name(name) => self.name(name, scope, span),
            ExprKind::Primed(name) => match (self.meaning(name, scope.instance), &scope.ports) {
                (Some(Meaning::State(value)), Some(_)) => Ok(Value { term: next(value.term), ..*value }),
                _ => self
                    .name(name, scope, span)
                    .and_then(|_| fail(span, "only a state variable in a `com` has a prime")),
            },
            ExprKind::Port(name) => {
                let port =
                    scope.ports.iter().flatten().find(|(port, _)| port == name).map(|(_, value)| *value);
                port.map_or_else(
                    || {
                        fail(
                            span,
                            format!(
                                "`{name}` is no field of a message here; `/=` says that two values differ"
                            ),
                        )
                    },
                    Ok,
                )
            }
            ExprKind::Length | ExprKind::Duration(_) => {
                match scope.measures.iter().find(|(place, _)| *place == span) {
                    Some((_, term)) => Ok(Value { term: *term, ty: Type::real() }),
                    None => {
                        fail(span, "`len` and `dur` stand only in a comparison in a trace, outside `[ ]`")
                    }
                }
            }
            ExprKind::Not(inner) => Ok(truth(!self.typed(inner, Type::bool(), scope)?)),
            ExprKind::Negate(inner) => {
                self.number(inner, scope).map(|value| Value { term: -value.term, ..value })
            }
            ExprKind::Member(item, ty) => {
                let (item, domain) = (self.value(item, scope)?, self.domain(ty, scope.instance)?);
                let is_whole = if domain.base == Type::int() {
                    item.term.floor().equals(item.term)
                } else {
                    Term::bool(true)
                };
                common(domain.base, item.ty, span).map(|_| truth(is_whole & domain.contains(item.term)))
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let condition = self.typed(condition, Type::bool(), scope)?;
                let mut branch = |expr, path| {
                    let (value, mut checks) = self.apart(|this| this.value(expr, scope))?;
                    guard(path, &mut checks);
                    self.checks.extend(checks);
                    Ok(value)
                };
                let (a, b) = (branch(then, condition)?, branch(otherwise, !condition)?);
                Ok(Value {
                    term: Term::ite(condition, a.term, b.term),
                    ty: common(a.ty, b.ty, otherwise.span)?,
                })
            }
            ExprKind::Chain(first, rest) => match rest[0].0 {
                "and" | "or" | "=>" => self.connective(first, rest, scope),
                "+" | "-" | "*" | "/" | "div" | "mod" => self.arithmetic(first, rest, scope),
                _ => self.comparisons(first, rest, scope),
            },
        })
    }

    fn name(&self, name: &str, scope: &Scope, span: Span) -> Outcome<Value> {
        let among =
            |values: &[(String, Value)]| values.iter().rfind(|(own, _)| own == name).map(|(_, value)| *value);
        if let Some(value) = among(&scope.locals) {
            return Ok(value);
        }
        let mut found = Vec::from_iter(self.meaning(name, scope.instance));
        let visible = self.instances.iter().filter(|_| scope.instance.is_none());
        if found.is_empty() {
            let own_name = |instance: &str| {
                name.strip_prefix(instance).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
            };
            found.extend(visible.clone().filter_map(|instance| instance.names.get(own_name(instance.name))));
        }
        match (&found[..], scope.ports.as_deref().and_then(among)) {
            ([Meaning::Constant(value)], _) => Ok(*value),
            ([Meaning::State(value)], _) if scope.reads_state => Ok(*value),
            ([Meaning::State(_)], _) => {
                fail(span, format!("`{name}` is a state variable, and only constants can stand here"))
            }
            ([Meaning::Type(_)], _) => fail(span, format!("`{name}` is a type")),
            ([], Some(port)) => Ok(port),
            ([], None) => {
                let own = scope
                    .instance
                    .map(|instance| &self.instances[instance])
                    .into_iter()
                    .chain(visible.clone());
                let mut known: Vec<_> = own
                    .flat_map(|instance| instance.names.keys())
                    .chain(self.globals.keys())
                    .cloned()
                    .collect();
                known.extend(visible.flat_map(|it| it.names.keys().map(|own| format!("{}.{own}", it.name))));
                fail(span, unknown_name("name", name, known.iter().map(String::as_str)))
            }
            _ => fail(
                span,
                format!("several instances have `{name}`; write the name of one and a dot before it"),
            ),
        }
    }

    /// Operands are evaluated until one settles the matter. `=>` groups to the right.
    fn connective(&mut self, first: &Expr, rest: &[(&str, Expr)], scope: &Scope) -> Outcome<Value> {
        let (operator, mut going_on) = (rest[0].0, Vec::new());
        for operand in [first].into_iter().chain(rest.iter().map(|(_, operand)| operand)) {
            let Checked { term, checks } = self.condition(operand, scope)?;
            let stops_if_true = operator == "or" || (operator == "=>" && going_on.len() == rest.len());
            going_on.push(Checked { term: if stops_if_true { !term } else { term }, checks });
        }
        self.checks.extend(short_circuit(&going_on));
        let terms = going_on.iter().map(|step| step.term);
        Ok(truth(if operator == "and" { Term::all(terms) } else { Term::any(terms.map(|term| !term)) }))
    }

    /// `a = b = c` is `a = b and b = c`.
    fn comparisons(&mut self, first: &Expr, rest: &[(&str, Expr)], scope: &Scope) -> Outcome<Value> {
        let (mut left, mut links) = (self.value(first, scope)?, Vec::new());
        for (operator, operand) in rest {
            let right = self.value(operand, scope)?;
            let ty = common(left.ty, right.ty, operand.span)?;
            let needed = match *operator {
                "=" | "/=" => ty,
                "<=>" => Type::bool(),
                _ => Type::real(),
            };
            common(needed, ty, operand.span)?;
            let (a, b) = (std::mem::replace(&mut left, right).term, right.term);
            links.push(match *operator {
                "<" => a.lt(b),
                "<=" => a.le(b),
                ">" => a.gt(b),
                ">=" => a.ge(b),
                "/=" => !a.equals(b),
                _ => a.equals(b),
            });
        }
        Ok(truth(Term::all(links)))
    }

    fn arithmetic(&mut self, first: &Expr, rest: &[(&str, Expr)], scope: &Scope) -> Outcome<Value> {
        let mut left = self.number(first, scope)?;
        for (operator, operand) in rest {
            let (right, span) = (self.number(operand, scope)?, first.span.to(operand.span));
            let (a, b, ty) = (left.term, right.term, common(left.ty, right.ty, span)?);
            let is_sum = matches!(*operator, "+" | "-");
            self.spend(if is_sum { a.monomials().count() } else { product_work(a, b, span)? }, span)?;
            if !is_sum && *operator != "*" {
                self.checks.push(Check::new(!b.equals(Term::int(0)), span, "division by zero"));
            }
            left = match *operator {
                "+" => Value { term: a + b, ty },
                "-" => Value { term: a - b, ty },
                "*" => Value { term: a * b, ty },
                "/" => Value { term: a / b, ty: Type::real() },
                "div" => Value { term: (a / b).floor(), ty: Type::int() },
                _ => Value { term: a.modulo(b), ty },
            };
            check_coefficients(left.term, span)?;
        }
        Ok(left)
    }
}
