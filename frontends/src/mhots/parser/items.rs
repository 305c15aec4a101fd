//! Declarations, and recovery between them.

use polytick_ir::{Fairness, nearest};

use super::Parser;
use crate::Outcome;
use crate::diagnostics::fail;
use crate::mhots::lexer::TokenKind;
use crate::mhots::syntax::{
    ConditionKind, ExprKind, Flow, Function, Item, ItemKind, Parameter, Participant, Process, Property,
    PropertyKind, Sync, Transition, Variable,
};

const ANYWHERE: [&str; 13] = [
    "const",
    "param",
    "var",
    "fn",
    "transition",
    "urgent",
    "flow",
    "invariant",
    "tick",
    "init",
    "fair",
    "strongly",
    "controllable",
];
const OUTSIDE_PROCESSES: [&str; 12] = [
    "model",
    "import",
    "enum",
    "record",
    "type",
    "process",
    "sync",
    "lemma",
    "reachable",
    "ltl",
    "mu",
    "control",
];
const BEFORE_A_NAME: [&str; 5] = ["urgent", "fair", "strongly", "controllable", "transition"];

impl Parser<'_> {
    /// The items up to the end of the file, or to that of the process.
    pub(super) fn items(&mut self, in_process: bool) -> Vec<Item> {
        let mut items = Vec::new();
        while self.peek(0).kind != TokenKind::End && !self.errors.is_full() {
            if in_process && (self.at("}") || self.at("process")) {
                break;
            }
            let (position, start) = (self.position, self.peek(0).span);
            match self.item(in_process) {
                Ok(kind) => items.push(Item { kind, span: self.since(start) }),
                Err(error) => {
                    self.report(error);
                    self.recover(position, in_process);
                }
            }
            self.eat(";");
        }
        items
    }

    /// Whether a line starts here with what can only be an item.
    pub(super) fn at_next_item(&self) -> bool {
        let (token, next) = (self.peek(0), self.peek(1));
        let is_keyword = ANYWHERE.contains(&token.text) || OUTSIDE_PROCESSES.contains(&token.text);
        let could_be_name = self.is_name(0) && next.kind == TokenKind::Symbol && next.text != "!";
        token.starts_line && is_keyword && !could_be_name
    }

    /// Skips the broken item that starts at a position.
    fn recover(&mut self, start: usize, in_process: bool) {
        let (failed_at, mut open_braces) = (self.position, 0);
        let is_process = self.tokens[start].text == "process";
        self.position = start;
        loop {
            match self.advance().text {
                "{" => open_braces += 1,
                "}" => open_braces -= 1,
                "" => return,
                _ => {}
            }
            let is_inside = is_process && open_braces > 0 && !self.at("process");
            let ends_process = in_process && open_braces <= 0 && self.at("}");
            if self.position >= failed_at && (ends_process || (self.at_next_item() && !is_inside)) {
                return;
            }
        }
    }

    fn item(&mut self, in_process: bool) -> Outcome<ItemKind> {
        let keyword = self.peek(0);
        if OUTSIDE_PROCESSES.contains(&keyword.text) {
            if in_process {
                return fail(keyword.span, format!("`{}` cannot be inside a process", keyword.text));
            }
        } else if !ANYWHERE.contains(&keyword.text) {
            let near = nearest(keyword.text, ANYWHERE.into_iter().chain(OUTSIDE_PROCESSES));
            return match near.filter(|_| keyword.starts_line) {
                Some(near) => self.expected(&format!("a declaration such as `{near}`")),
                None => self.expected("a declaration"),
            };
        }
        self.advance();
        Ok(match keyword.text {
            "model" => ItemKind::Model(self.name()?),
            "import" if self.peek(0).kind == TokenKind::Quoted => {
                ItemKind::Import(self.advance().text.trim_matches('"').into())
            }
            "import" => return self.expected("a path in double quotes"),
            "enum" | "record" | "type" => ItemKind::Type(self.type_declaration(keyword.text)?),
            "const" | "param" | "var" => ItemKind::Variable(self.variable(keyword.text)?),
            "fn" => ItemKind::Function(self.function()?),
            "process" => ItemKind::Process(self.process()?),
            "urgent" if self.eat("when") => ItemKind::Condition(ConditionKind::Urgent, self.expression()?),
            "transition" | "urgent" | "fair" | "strongly" | "controllable" => {
                ItemKind::Transition(self.transition(keyword.text)?)
            }
            "tick" if self.eat("to") => ItemKind::Condition(ConditionKind::TickTo, self.expression()?),
            "tick" if self.eat("from") => ItemKind::Condition(ConditionKind::TickFrom, self.expression()?),
            "tick" => return self.expected("`to` or `from`"),
            "invariant" => ItemKind::Condition(ConditionKind::Invariant, self.expression()?),
            "init" => ItemKind::Condition(ConditionKind::Init, self.expression()?),
            "flow" => ItemKind::Flow(self.flow()?),
            "sync" => ItemKind::Sync(self.sync()?),
            _ => {
                let name = self.name()?;
                self.expect(":")?;
                let kind = match keyword.text {
                    "lemma" => PropertyKind::Lemma,
                    "reachable" => PropertyKind::Reachable,
                    "ltl" => PropertyKind::Ltl,
                    "mu" => PropertyKind::Mu,
                    _ => PropertyKind::Control,
                };
                ItemKind::Property(Property { name, kind, condition: self.formula(kind)? })
            }
        })
    }

    fn variable(&mut self, keyword: &str) -> Outcome<Variable> {
        let (name, ty) = self.typed_name()?;
        let value = self.after("=", Self::expression)?;
        match (keyword, &value) {
            ("const", None) => return self.expected("`=` and a value (a constant without one is a `param`)"),
            ("param", Some(value)) => return fail(value.span, "a `param` has no value; write `const`"),
            _ => {}
        }
        let is_constant = keyword != "var";
        let assumption = if is_constant { self.after("where", Self::expression)? } else { None };
        Ok(Variable { name, is_constant, ty, value, assumption })
    }

    fn function(&mut self) -> Outcome<Function> {
        let name = self.name()?;
        self.expect("(")?;
        let parameters = self.list(")", Self::typed_name)?;
        self.expect("->")?;
        let result = self.type_expression()?;
        if !self.at("{") {
            self.expect("=")?;
        }
        Ok(Function { name, parameters, result, body: self.expression()? })
    }

    fn process(&mut self) -> Outcome<Process> {
        let name = self.name()?;
        let member = self.at("[").then(|| self.between("[", "]", Self::binding)).transpose()?;
        self.expect("{")?;
        let items = self.items(true);
        if !self.eat("}") {
            return fail(name.span, format!("process `{}` is never closed with `}}`", name.text));
        }
        Ok(Process { name, member, items })
    }

    /// What follows the first word, which is `transition` or one that may stand before it.
    fn transition(&mut self, first: &str) -> Outcome<Transition> {
        let mut words = vec![first];
        while let Some(last) = words.last().filter(|last| **last != "transition") {
            let (allowed, wanted) = match *last {
                "strongly" => (&["fair"][..], "`fair`"),
                "urgent" if words.len() == 1 => (&BEFORE_A_NAME[..], "`transition` or `when`"),
                _ => (&BEFORE_A_NAME[..], "`transition`"),
            };
            match allowed.iter().find(|word| !words.contains(word) && self.eat(word)) {
                Some(word) => words.push(word),
                None => return self.expected(wanted),
            }
        }
        let fairness = [("strongly", Fairness::Strong), ("fair", Fairness::Weak)]
            .into_iter()
            .find(|(word, _)| words.contains(word));
        Ok(Transition {
            is_urgent: words.contains(&"urgent"),
            is_controllable: words.contains(&"controllable"),
            fairness: fairness.map_or(Fairness::None, |(_, fairness)| fairness),
            name: self.name()?,
            parameters: self.after("(", |parser| parser.list(")", Self::parameter))?.unwrap_or_default(),
            label: self.after("on", Self::name)?,
            guard: self.after("when", Self::expression)?,
            body: self.block()?,
        })
    }

    fn parameter(&mut self) -> Outcome<Parameter> {
        if self.peek(1).text == "in" {
            return self.binding().map(Parameter::Ranging);
        }
        self.typed_name().map(|(name, ty)| Parameter::Typed(name, ty))
    }

    fn flow(&mut self) -> Outcome<Flow> {
        let bindings = self.after("forall", Self::bindings)?.unwrap_or_default();
        let derivative = self.postfix()?;
        let ExprKind::Prime(place) = *derivative.kind else {
            return self.expected("`'`, as in `flow x' = 1`");
        };
        if self.eat("in") {
            let (low, high) = self.interval()?;
            return Ok(Flow { bindings, place, low, high: Some(high) });
        }
        self.expect("=")?;
        Ok(Flow { bindings, place, low: self.expression()?, high: None })
    }

    fn sync(&mut self) -> Outcome<Sync> {
        let name = self.name()?;
        let bindings = self.after("(", |parser| parser.list(")", Self::binding))?.unwrap_or_default();
        self.expect(":")?;
        let participants = self.separated(|parser| {
            let is_weak = parser.is_name(1) && parser.eat("weak");
            Ok(Participant { is_weak, action: parser.postfix()? })
        })?;
        Ok(Sync { name, bindings, participants })
    }
}
