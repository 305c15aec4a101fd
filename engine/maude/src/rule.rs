//! Rules, as the stages that a step goes through.

use polytick_ir::{Ranges, Span, Term};

use crate::Result;
use crate::expression::operand;
use crate::names::rename;
use crate::writer::{AFTER, BEFORE, Writer, line};

pub(crate) struct Rule {
    label: String,
    from: &'static str,
    stages: Vec<Stage>,
}

enum Stage {
    /// Where it fails, there is no step.
    Require(String),
    /// Where it fails, the step is a fault.
    Check(String),
}

/// The conditions of the dynamics in one state, as calls on the state after a step.
#[derive(Default)]
pub(crate) struct StateTest {
    defined: Option<String>,
    holds: Option<String>,
}

impl Rule {
    pub(crate) fn new(label: String, from: &'static str) -> Rule {
        Rule { label, from, stages: Vec::new() }
    }

    pub(crate) fn require(&mut self, condition: String) {
        self.stages.push(Stage::Require(condition));
    }

    pub(crate) fn start_with(&mut self, condition: String) {
        self.stages.insert(0, Stage::Require(condition));
    }

    pub(crate) fn check(&mut self, condition: String) {
        self.stages.push(Stage::Check(condition));
    }

    pub(crate) fn arrive(&mut self, state: &str) {
        self.require(format!("{AFTER} := {state}"));
    }

    pub(crate) fn test(&mut self, test: &StateTest) {
        self.stages.extend(test.defined.clone().map(Stage::Check));
        self.stages.extend(test.holds.clone().map(Stage::Require));
    }

    /// The rule of the step. `timing` follows its right side, and `attributes` its conditions.
    pub(crate) fn text(&self, timing: &str, attributes: &str) -> String {
        self.write(&self.label, &format!("{{{AFTER}}}{timing}"), self.conditions().collect(), attributes)
    }

    /// A rule to `{fault}` for each check. `first` goes before their conditions.
    pub(crate) fn faults(&self, first: Option<&str>) -> String {
        let checks = self.stages.iter().enumerate().filter_map(|(at, stage)| match stage {
            Stage::Check(condition) => Some((at, format!("not {}", operand(condition)))),
            Stage::Require(_) => None,
        });
        let rule = |(at, broken): (usize, String)| {
            let conditions = first.into_iter().chain(self.conditions().take(at)).chain([broken.as_str()]);
            self.write(&format!("{}-fault", self.label), "{fault}", conditions.collect(), "")
        };
        checks.map(rule).collect()
    }

    fn conditions(&self) -> impl Iterator<Item = &str> {
        self.stages.iter().map(|(Stage::Require(condition) | Stage::Check(condition))| condition.as_str())
    }

    fn write(&self, label: &str, to: &str, conditions: Vec<&str>, attributes: &str) -> String {
        let mut text = format!("\n  crl [{label}] : {{{}}} => {to}", self.from);
        for (at, condition) in conditions.iter().enumerate() {
            text += "\n  ";
            text += line(&format!("{} {condition}", if at == 0 { "if" } else { "/\\" })).trim_end();
        }
        format!("{text}{attributes} .\n")
    }
}

impl Writer<'_> {
    /// Starts a rule from any state.
    pub(crate) fn rule(&mut self, name: &str, span: Span) -> Rule {
        let label = self.names.claim(name);
        self.enter(&label, span);
        Rule::new(label, BEFORE)
    }

    /// A condition as an operator of its own, unless it is `true`.
    fn named(&mut self, name: &str, condition: Term) -> Result<Option<String>> {
        if condition.is_true() {
            return Ok(None);
        }
        let body = self.condition(condition)?;
        Ok(Some(self.define(name, "Bool", &body)))
    }

    /// Adds an effective condition, which is named `c-` and the rule.
    pub(crate) fn require(&mut self, rule: &mut Rule, suffix: &str, condition: Term) -> Result<()> {
        let name = format!("c-{}-{suffix}", rule.label);
        rule.stages.extend(self.named(&name, condition)?.map(Stage::Require));
        Ok(())
    }

    pub(crate) fn check(&mut self, rule: &mut Rule, suffix: &str, condition: Term) -> Result<()> {
        let name = format!("{}-{suffix}", rule.label);
        let condition = Term::all(condition.conjuncts().filter(|part| Ranges::may_hold(!*part)));
        rule.stages.extend(self.named(&name, condition)?.map(Stage::Check));
        Ok(())
    }

    /// Defines when some clauses are defined and when they hold, for the state after a step.
    pub(crate) fn state_test(&mut self, name: &str, [defined, holds]: [Term; 2]) -> Result<StateTest> {
        self.enter(name, Span::default());
        let afterwards = |call: String| rename(&call, BEFORE, AFTER);
        Ok(StateTest {
            defined: self.named(&format!("{name}-defined"), defined)?.map(afterwards),
            holds: self.named(name, holds)?.map(afterwards),
        })
    }
}
