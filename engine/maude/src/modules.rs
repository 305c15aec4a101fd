//! The modules and the commands of an export.

use polytick_ir::{Claim, Role, Span};

use crate::model::refusal;
use crate::names::{rename, token};
use crate::rule::Rule;
use crate::writer::{BEFORE, DURATION, Writer, line};
use crate::{Dialect, Export, Result};

const VALUES: &str = include_str!("values.maude");

const SOUP: &str = "  sorts OValue Observations .
  subsorts OValue < Observations < System .
  op empty : -> Observations [ctor] .
  op __ : Observations Observations -> Observations [ctor assoc comm prec 65 id: empty] .
  vars S S' NEW : Observations .  vars T V W : Value .  var VS : Values .
";

const UPDATE: &str = "
  *** The first state, with the observer values of the second in place of its own.
  op update : Observations Observations -> Observations .
  eq update(S, NEW) = S [owise] .
";

/// How many steps the sample run takes.
const RUN_LENGTH: usize = 20;

/// The searches for the properties, and the rules by which a property is itself a fault.
#[derive(Default)]
struct Searches {
    commands: String,
    faults: String,
}

impl Writer<'_> {
    pub(crate) fn modules(mut self) -> Result<Export> {
        let (model, options) = (self.model, self.model.options);
        model.system.variables.iter().for_each(|variable| self.declare_types(variable.ty));
        let mut observers = String::new();
        for (id, variable) in model.system.declared() {
            match (&variable.initial, variable.role) {
                (Some(value), Role::Constant) => {
                    let name = self.observers[id.index()].clone();
                    self.enter(&name, variable.span);
                    let value = self.value(value.term, variable.ty)?;
                    self.declare(&name, &[], &[], "Value");
                    self.equation(&name, &value);
                }
                _ => observers += &format!("\n{}", self.observer_declaration(id)),
            }
        }
        let searches = self.searches()?;
        let invariant =
            self.state_test("invariant", model.clauses(|dynamics| dynamics.invariants.clone()))?;
        let mut steps = self.initial_rules(&invariant)?;
        steps.extend(self.discrete_rules(&invariant)?);
        let mut rules: String = steps.iter().map(|rule| rule.text("", "")).collect();
        let mut faults: String = steps.iter().map(|rule| rule.faults(None)).collect();
        if model.is_timed {
            let mut tick = self.tick_rule()?;
            self.definitions += &format!("\n  op step : -> Value .\n  eq step = {} .\n", options.step);
            let sampled = format!("{DURATION} := step");
            faults += &tick.faults(Some(&sampled));
            rules += &match options.dialect {
                Dialect::Maude => {
                    tick.start_with(sampled);
                    tick.text("", "")
                }
                Dialect::RealTime => tick.text(&format!(" in time {DURATION}"), " [nonexec]"),
            };
        }
        faults += &searches.faults;
        self.warnings.dedup();
        Ok(Export {
            text: self.assemble(&observers, &rules, &searches.commands, &faults),
            warnings: self.warnings,
        })
    }

    fn searches(&mut self) -> Result<Searches> {
        let mut searches = Searches::default();
        for property in &self.model.system.properties {
            let (condition, sign, meaning) = match &property.claim {
                Claim::Always { condition, .. } => (condition, "not ", "a counterexample to"),
                Claim::Reachable(condition) => (condition, "", "a witness of"),
                Claim::WellDefined => continue,
                Claim::DeadlockFree | Claim::TimelockFree | Claim::Temporal(_) => {
                    return refusal(
                        Span::default(),
                        format!("`{}` is no condition on one state", property.name),
                    );
                }
            };
            self.enter(&property.name, property.span);
            let body = self.condition(condition.term)?;
            let mut wanted = format!("{sign}{}", self.define(&property.name, "Bool", &body));
            if !condition.defined().is_true() {
                let body = self.condition(condition.defined())?;
                let defined = self.define_part("defined", "Bool", &body);
                wanted = format!("{defined} and {wanted}");
                let mut rule = Rule::new(token(&property.name), BEFORE);
                rule.check(defined);
                searches.faults += &rule.faults(None);
            }
            // A command knows only the variables that it declares.
            let wanted = rename(&wanted, BEFORE, "S:Observations");
            searches.commands +=
                &format!("\n*** A solution is {meaning} {}.\n", property.name.escape_default());
            searches.commands += &self.search(&format!("{{S:Observations}} such that {wanted}"));
        }
        Ok(searches)
    }

    /// How long Real-Time Maude's clock, which starts at 0, may run.
    fn time_limit(&self) -> Option<String> {
        let before = self.model.options.before.as_ref()?;
        Some(format!("in time < {}", before - &self.model.system.start_time))
    }

    fn search(&self, goal: &str) -> String {
        match (self.model.options.dialect, self.time_limit()) {
            (Dialect::Maude, _) => format!("search [1] {{init}} =>* {goal} .\n"),
            (Dialect::RealTime, Some(limit)) => format!("(tsearch [1] {{init}} =>* {goal} {limit} .)\n"),
            (Dialect::RealTime, None) => format!("(utsearch [1] {{init}} =>* {goal} .)\n"),
        }
    }

    /// A module. Real-Time Maude reads what stands in brackets.
    fn module(&self, [start, end]: [&str; 2], name: &str, body: &str) -> String {
        match self.model.options.dialect {
            Dialect::Maude => format!("\n{start} {name} is\n{body}{end}\n"),
            Dialect::RealTime => format!("\n({start} {name} is\n{body}{end})\n"),
        }
    }

    fn assemble(&self, observers: &str, rules: &str, searches: &str, faults: &str) -> String {
        let (system, options) = (&self.model.system, self.model.options);
        let stem = token(&system.name).to_uppercase();
        let [values, data, state, main, faulty] =
            ["VALUES", "DATA", "STATE", "SYSTEM", "FAULTS"].map(|part| format!("{stem}-{part}"));
        let functional = ["fmod", "endfm"];
        let (tool, rewriting, prelude, time, run) = match options.dialect {
            Dialect::Maude => (
                "Maude",
                ["mod", "endm"],
                "  sorts System GlobalSystem .\n  op `{_`} : System -> GlobalSystem [ctor] .\n",
                "  vars S S' : Observations .  var T : Value .\n",
                format!("rew [{RUN_LENGTH}] {{init}} .\n"),
            ),
            Dialect::RealTime => (
                "Real-Time Maude",
                ["tmod", "endtm"],
                "  including TIMED-PRELUDE .\n  protecting POSRAT-TIME-DOMAIN .\n",
                "  vars S S' : Observations .  var T : Time .\n",
                format!(
                    "(set tick def {} .)\n(trew [{RUN_LENGTH}] {{init}} {} .)\n",
                    options.step,
                    self.time_limit().unwrap_or("with no time limit".into())
                ),
            ),
        };
        let with_variables = |head: String, body: &str| format!("{head}{}{body}", self.declarations(body));
        let mut text =
            format!("*** The model {}, for {tool}. Written by polytick.\n", system.name.escape_default());
        for warning in &self.warnings {
            text += &format!("*** Sampled: {}.\n", warning.message.escape_default());
        }
        text += &self.module(functional, &values, VALUES);
        let head = format!("  including {values} .\n  var V : Value .\n");
        text += &self.module(functional, &data, &with_variables(head, &self.data.text));
        let head = format!("  including {data} .\n{prelude}{SOUP}");
        let body = format!("{UPDATE}{observers}{}", self.definitions);
        text += &self.module(functional, &state, &with_variables(head, &body));
        text +=
            &self.module(rewriting, &main, &with_variables(format!("  protecting {state} .\n{time}"), rules));
        text += &format!("\n*** One run.\n{run}{searches}");
        if !faults.is_empty() {
            let head = format!("  including {main} .\n{}{time}", line("op fault : -> System [ctor] ."));
            text += &self.module(rewriting, &faulty, &with_variables(head, faults));
            text +=
                &format!("\n*** A solution is a counterexample to well_defined.\n{}", self.search("{fault}"));
        }
        text
    }
}
