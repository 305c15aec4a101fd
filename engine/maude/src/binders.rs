//! Quantifiers, sums and folds, as operators that recurse on a list of values.

use indexmap::IndexSet;
use polytick_ir::{Local, Term, Type};

use crate::Result;
use crate::data::{constructors, is_enum};
use crate::dynamics::turning_points;
use crate::expression::operand;
use crate::model::refusal;
use crate::names::rename;
use crate::writer::{Writer, call};

/// Stands for the recursive call in the text of a recursion. No name has this character.
const SO_FAR: &str = "@";

/// How the values of a body over a range are put together.
pub(crate) struct Fold {
    pub(crate) name: &'static str,
    pub(crate) sort: &'static str,
    pub(crate) neutral: &'static str,
    pub(crate) operator: &'static str,
}

pub(crate) const ALL: Fold = Fold { name: "all", sort: "Bool", neutral: "true", operator: " and " };
pub(crate) const SOME: Fold = Fold { name: "some", sort: "Bool", neutral: "false", operator: " or " };
pub(crate) const SUM: Fold = Fold { name: "sum", sort: "Value", neutral: "0", operator: " + " };
pub(crate) const ITEMS: Fold = Fold { name: "items", sort: "Values", neutral: "nil", operator: " ; " };

impl Writer<'_> {
    /// The values of a finite scalar type, of sort `Values`.
    pub(crate) fn domain(&mut self, ty: Type) -> Result<String> {
        Ok(match ty.bounds() {
            _ if ty.is_bool() => "bool(false) ; bool(true)".into(),
            _ if is_enum(ty) => constructors(&self.declared(ty).forms),
            (Some(low), Some(high)) if ty.is_integer() => {
                call("range", &[self.number(low)?, self.number(high)?])
            }
            _ => return refusal(self.scope.span, "a quantifier ranges over infinitely many values"),
        })
    }

    /// Puts together the values of a body for each value of a local.
    pub(crate) fn fold(&mut self, fold: &Fold, local: Local, body: &str) -> Result<String> {
        let domain = self.domain(local.ty)?;
        self.fold_over(fold, (local, &domain), body)
    }

    fn fold_over(&mut self, fold: &Fold, range: (Local, &str), body: &str) -> Result<String> {
        let step = format!("{}{}{SO_FAR}", operand(body), fold.operator);
        self.recursion([fold.name, fold.sort], range, fold.neutral, &step)
    }

    /// A condition on an interval of reals, judged where it can change and between those points.
    pub(crate) fn all_instants(&mut self, instant: Local, body: Term) -> Result<String> {
        let ((Some(low), Some(high)), Some(points)) =
            (instant.ty.bounds(), turning_points(instant.into(), body))
        else {
            let why = "an invariant or an urgency condition can be followed throughout a time step only if \
                       its comparisons are linear in time, or it is one quadratic invariant";
            return refusal(self.scope.span, why);
        };
        let (low, high, body) = (self.number(low)?, self.number(high)?, self.condition(body)?);
        let mut texts = vec![low.clone(), high.clone()];
        for point in points {
            texts.push(self.number(point)?);
        }
        let points: IndexSet<_> = texts.into_iter().collect();
        let domain = call("instants", &[low, high, Vec::from_iter(points).join(" ; ")]);
        self.fold_over(&ALL, (instant, &domain), &body)
    }

    pub(crate) fn accumulation(&mut self, so_far: Local, first: Term, steps: Term) -> Result<String> {
        let (index, step) = steps.fold_step();
        let (first, step) = (self.value(first, so_far.ty)?, self.value(step, so_far.ty)?);
        let step = self.define_part("step", "Value", &step);
        let step = rename(&step, &self.local(so_far), SO_FAR);
        let domain = self.domain(index.ty)?;
        self.recursion(["fold", "Value"], (index, &domain), &first, &step)
    }

    /// Defines an operator by recursion on the values of a local, and gives its call on them all.
    fn recursion(
        &mut self,
        [name, sort]: [&str; 2],
        (local, domain): (Local, &str),
        base: &str,
        step: &str,
    ) -> Result<String> {
        let own = self.local(local);
        let mut others = self.read_by(&format!("{base} {step}"));
        others.retain(|variable| *variable != own);
        let name = self.names.claim(&format!("{}-{name}", self.scope.name));
        let over = |values: &str| call(&name, &[&others[..], &[values.into()]].concat());
        self.declare(&name, &others, &["Values"], sort);
        self.equation(&over("nil"), base);
        self.equation(&over(&format!("{own} ; VS")), &step.replace(SO_FAR, &over("VS")));
        Ok(over(domain))
    }
}
