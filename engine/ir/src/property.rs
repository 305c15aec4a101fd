//! The questions that can be asked of a system.

use std::sync::Arc;

use crate::{Checked, Span, Temporal};

/// A named question.
#[derive(Clone, Debug)]
pub struct Property {
    /// What results call it.
    pub name: String,
    /// What it claims.
    pub claim: Claim,
    /// The declaration.
    pub span: Span,
}

/// What a [`Property`] claims.
#[derive(Clone, Debug)]
pub enum Claim {
    /// The condition holds at every instant of every run.
    Always {
        /// The condition.
        condition: Checked,
        /// Where it says anything, if it was written as an implication: a lemma whose premise
        /// never holds is vacuous.
        premise: Option<crate::Term>,
    },
    /// The condition holds at some instant of some run.
    Reachable(Checked),
    /// In every reachable state a transition can be taken or time can pass.
    DeadlockFree,
    /// From every reachable state, transitions lead to one in which time can pass.
    TimelockFree,
    /// No reachable state or step breaks a [`Check`](crate::Check) or leaves the bounds of a type.
    WellDefined,
    /// A formula of LTL or of the mu-calculus holds, or a game can be won.
    Temporal(Arc<Temporal>),
}

impl Property {
    /// The properties that every system can be asked without declaring them.
    pub fn built_in() -> [Property; 3] {
        [
            ("deadlock_free", Claim::DeadlockFree),
            ("timelock_free", Claim::TimelockFree),
            ("well_defined", Claim::WellDefined),
        ]
        .map(|(name, claim)| Property { name: name.into(), claim, span: Span::default() })
    }

    /// The condition on states that the property is about, if it has one. That of a temporal property only
    /// says where its atoms are defined.
    pub fn condition(&self) -> Option<&Checked> {
        match &self.claim {
            Claim::Always { condition, .. } | Claim::Reachable(condition) => Some(condition),
            Claim::Temporal(temporal) => Some(&temporal.defined),
            Claim::DeadlockFree | Claim::TimelockFree | Claim::WellDefined => None,
        }
    }

    /// Every condition on states that the property reads.
    pub fn atoms(&self) -> Vec<&Checked> {
        match &self.claim {
            Claim::Temporal(temporal) => temporal.logic.atoms(),
            _ => self.condition().into_iter().collect(),
        }
    }
}
