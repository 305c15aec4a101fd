//! State predicates as invariants, for all values of their other arguments.

use polytick_ir::{Checked, Claim, Local, Property, Remark, Span, Term, TypeKind, unknown_name};

use super::Lowering;
use super::quantify::{exists, normal, replace};
use super::value::Sym;
use crate::Outcome;
use crate::cafe::ots::{Instances, Lemma};
use crate::cafe::spec::{Builtin, Expr, Form, OpId};
use crate::diagnostics::fail;

/// A property in the specification's own terms.
#[derive(Clone)]
pub(in crate::cafe) struct Question {
    pub(in crate::cafe) lemma: Lemma,
    pub(in crate::cafe) span: Span,
    /// Whether the user has named or given it.
    pub(in crate::cafe) is_asked: bool,
}

impl Lowering<'_> {
    /// The predicates with these names, or those that no equation uses. `is_eligible` is given the
    /// declaration of each.
    pub(super) fn predicates(
        &self,
        names: &[String],
        is_eligible: &dyn Fn(Span) -> bool,
    ) -> Outcome<Vec<Question>> {
        let module = self.module;
        let is_predicate = |op: &OpId| {
            module.range(*op) == module.truth()
                && module.position_of(*op, self.roles.state).is_some()
                && is_eligible(module.declaration(*op))
        };
        let mut all: Vec<_> = module.operator_ids().filter(is_predicate).collect();
        all.sort_by_key(|op| module.declaration(*op));
        let bodies = self.definitions.live.iter().flat_map(|equation| equation.body());
        let used: ahash::AHashSet<_> = bodies.flat_map(Expr::subterms).filter_map(Expr::head).collect();
        let name = |op: &OpId| module.operator(*op).name.as_str();
        let is_built_in = |name: &String| Property::built_in().iter().any(|property| property.name == *name);
        if let Some(unknown) =
            names.iter().find(|asked| !is_built_in(asked) && all.iter().all(|op| name(op) != *asked))
        {
            return fail(Span::default(), unknown_name("property", unknown, all.iter().map(name)));
        }
        let is_wanted = |op: &OpId| match names {
            [] => !used.contains(op) && !self.roles.observers.contains(op),
            _ => names.iter().any(|asked| asked == name(op)),
        };
        let mut questions: Vec<Question> = Vec::new();
        for op in all.into_iter().filter(is_wanted) {
            let span = module.declaration(op);
            if is_built_in(&name(&op).into())
                || questions.iter().any(|earlier| earlier.lemma.name == name(&op))
            {
                return fail(span, format!("another property is called `{}` too", name(&op)));
            }
            questions.push(Question { lemma: self.declared(op), span, is_asked: !names.is_empty() });
        }
        Ok(questions)
    }

    fn declared(&self, op: OpId) -> Lemma {
        let (name, sorts) = (self.module.operator(op).name.clone(), self.module.arguments(op));
        if let [equation] = self.definitions.equations(op)
            && equation.condition.is_none()
            && equation.left.variables() == equation.left.operands()
            && equation.left.operands().iter().map(Expr::sort).eq(sorts.iter().copied())
        {
            return Lemma {
                name,
                variables: equation.left.operands().to_vec(),
                body: equation.right.clone(),
                declared: Some(op),
            };
        }
        let variable = |(at, sort)| Expr::new(Form::Variable(format!("X{at}").into()), sort, Span::default());
        let variables: Vec<_> = (1..).zip(sorts.iter().copied()).map(variable).collect();
        Lemma {
            name,
            body: self.module.apply(op, variables.clone(), Span::default()),
            variables,
            declared: Some(op),
        }
    }

    /// `None` for a fact about all lists, which is a step of a proof, unless it was asked for.
    pub(super) fn property(
        &mut self,
        Question { lemma, span, is_asked }: &Question,
    ) -> Outcome<Option<(Property, Instances)>> {
        self.span = *span;
        let (mut bindings, mut locals, mut in_sorts, mut arguments) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for variable in &lemma.variables {
            if self.module.connected(variable.sort(), self.roles.state) {
                bindings.push((variable.clone(), Sym::Current));
                arguments.push(None);
                continue;
            }
            let any = self.arbitrary(variable.sort())?;
            arguments.push(Some(self.term(&any.value, variable.sort())?.term));
            locals.extend(any.locals.iter().map(|local| (*local, variable)));
            in_sorts.push(any.condition);
            bindings.push((variable.clone(), any.value));
        }
        let holds = self.evaluate(&lemma.body, &bindings)?;
        let in_sorts = Term::all(in_sorts);
        let mut holds = self.truth(&holds)?.map(|condition| in_sorts.implies(condition));
        let implies =
            lemma.body.head().filter(|op| self.module.operator(*op).builtin == Some(Builtin::Implies));
        let premise = implies.map(|_| self.evaluate(&lemma.body.operands()[0], &bindings)).transpose()?;
        let mut premise =
            premise.map(|premise| self.truth(&premise)).transpose()?.map(|premise| premise.term);

        // Lists go first, since only an equation can do away with one.
        let is_list = |local: &Local| matches!(local.ty.kind(), TypeKind::Seq { .. });
        locals.sort_by_key(|(local, _)| is_list(local));
        let mut bound = Vec::new();
        for (local, variable) in locals.into_iter().rev() {
            bound.push(local);
            if self.for_some(&bound, !holds.term).is_some()
                && self.for_some(&bound, !holds.defined()).is_some()
            {
                continue;
            }
            bound.pop();
            if is_list(&local) && !is_asked {
                let message = format!(
                    "`{0}` speaks of all lists, so it is left out; ask for it with `--property {0}`",
                    lemma.name
                );
                self.warnings.push(Remark::new(*span, message));
                return Ok(None);
            }
            // To hold for every value of a symbolic constant is to hold for all.
            let name = format!("{}.{}", lemma.name, variable.name());
            let constant = self.declare_constant(name, local.ty, *span)?;
            let fixed = |term| replace(term, local, constant);
            (holds, premise) = (holds.map(fixed), premise.map(fixed));
            arguments.iter_mut().flatten().for_each(|argument| *argument = fixed(*argument));
        }
        let mut for_all =
            |condition: Term| self.for_some(&bound, !condition).map(|fails| normal(fails, false));
        let checks =
            holds.checks.iter().filter_map(|check| for_all(check.condition).map(|all| check.map(|_| all)));
        let checks: Vec<_> = checks.collect();
        let (Some(term), true) = (for_all(holds.term), checks.len() == holds.checks.len()) else {
            return fail(*span, format!("it cannot be told for which lists `{}` has a value", lemma.name));
        };
        let premise = premise.and_then(|premise| self.for_some(&bound, premise));
        let claim = Claim::Always { condition: Checked { term, checks }.map(|term| term), premise };
        let instances = Instances { lemma: lemma.clone(), locals: bound, arguments, holds: holds.term };
        Ok(Some((Property { name: lemma.name.clone(), claim, span: *span }, instances)))
    }

    fn for_some(&mut self, locals: &[Local], condition: Term) -> Option<Term> {
        let has_infinite_arrays = self.observers.values().any(
            |array| matches!(array.ty().kind(), TypeKind::Array { index, .. } if index.bounds().1.is_none()),
        );
        locals.iter().try_fold(normal(condition, true), |inner, local| {
            // Where nothing can be enumerated anyway, induction gains by a lemma about all integers.
            let may_bind = local.ty.is_bool()
                || (local.ty.is_integer() && (local.ty.bounds().1.is_some() || has_infinite_arrays));
            exists(&mut self.system, *local, inner, may_bind)
        })
    }
}
