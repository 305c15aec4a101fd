//! Transition systems, in the guide's form and in that of RSL*.

use std::rc::Rc;

use super::Parser;
use crate::Outcome;
use crate::rsl::lexer::plain;
use crate::rsl::syntax::{Expr, Rule, TransitionSystem, Update, Variable};

impl Parser<'_> {
    pub(super) fn transition_system(&mut self) -> Outcome<TransitionSystem> {
        let Some(name) = self.label()? else { return self.expected("the name of the system, as in `[TS]`") };
        let mut variables = Vec::new();
        if self.eat("in") {
            self.variables(true, &mut variables)?;
        }
        if !(self.is("local") || self.is("variable") || self.is("out")) {
            return self.expected("`local` or `variable`");
        }
        while self.eat("local") || self.eat("variable") || self.eat("out") {
            self.variables(false, &mut variables)?;
        }
        let constraint = self.after("init_constraint", Self::expr)?;
        let is_star = self.eat("transition_rules");
        if !(is_star || self.eat("in")) {
            return self.expected("`,`, `in` or `transition_rules`");
        }
        let rules = self.rules()?;
        let named = |this: &mut Self| {
            let Some(name) = this.label()? else {
                return this.expected("the name of a rule, as in `[Move]`");
            };
            this.expect("=")?;
            Ok((name, this.rules()?))
        };
        let named_rules = self.after("where", |this| this.separated(",", named))?.unwrap_or_default();
        if !self.eat("end") {
            return self.expected("`[=]` or `end`");
        }
        Ok(TransitionSystem { name, variables, constraint, rules, is_star, named_rules })
    }

    fn variables(&mut self, is_input: bool, variables: &mut Vec<Variable>) -> Outcome<()> {
        let group = |this: &mut Self| {
            let names =
                this.before(":", |this| this.separated(",", |this| Ok((this.name()?, this.indices()?))))?;
            let ty = Rc::new(this.type_expr()?);
            let mut initial =
                if names.len() == 1 && !is_input { this.after(":=", Self::expr)? } else { None };
            for (name, indices) in names {
                variables.push(Variable { name, indices, ty: ty.clone(), initial: initial.take(), is_input });
            }
            Ok(())
        };
        self.separated(",", group).map(drop)
    }

    fn rules(&mut self) -> Outcome<Rule> {
        let choice = |this: &mut Self| {
            let mut rules = vec![this.rule()?];
            while this.eat_choice() {
                rules.push(this.rule()?);
            }
            Ok(Rule::Choice(rules))
        };
        self.nested(|this| this.separated("[>]", choice).map(Rule::Priority))
    }

    /// Whether `[]` comes next, which is how `[=]` looks in print.
    pub(super) fn is_box(&self) -> bool {
        self.is("[") && self.peek(1).text == "]"
    }

    fn eat_choice(&mut self) -> bool {
        let is_box = self.is_box();
        self.at += 2 * usize::from(is_box);
        is_box || self.eat("[=]")
    }

    fn rule(&mut self) -> Outcome<Rule> {
        if self.opens_rules() {
            self.at += 1;
            let typings = self.eat_choice().then(|| self.before(":-", Self::typings)).transpose()?;
            let rules = self.before(")", Self::rules)?;
            return Ok(if let Some(typings) = typings { Rule::Each(typings, rules.into()) } else { rules });
        }
        if self.is_name(0) && ["[=]", "[>]", "where", "end", ")", ","].contains(&self.peek(1).text) {
            return self.name().map(Rule::Named);
        }
        let (span, name) = (self.span(), self.label()?);
        let guard = if self.eat("else") { None } else { Some(self.guard()?) };
        let span = name.as_ref().map_or(self.since(span), |name| name.span);
        if !self.eat("=>") {
            self.expect("==>")?;
        }
        Ok(Rule::Command { name, guard, updates: self.updates()?, span })
    }

    /// In print `==>` looks like `=>`. Where there is no `==>`, the first `=>` outside brackets is it.
    fn guard(&mut self) -> Outcome<Expr> {
        let start = self.at;
        let guard = self.expr();
        if self.is("==>") {
            return guard;
        }
        let end = std::mem::replace(&mut self.at, start);
        let premise = self.disjunction();
        if premise.is_ok() && self.is("=>") {
            return premise;
        }
        self.at = end;
        guard
    }

    /// Whether a bracket here holds rules, and is not the start of a guard.
    fn opens_rules(&self) -> bool {
        if self.is("(") && self.peek(1).text == "[" && self.peek(2).text == "]" && self.is_name(3) {
            return true;
        }
        let mut depth = 0;
        for token in &self.tokens[self.at..] {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            if depth <= 0 || matches!(token.text, "[=]" | "[>]" | "==>") {
                return depth > 0;
            }
        }
        false
    }

    fn updates(&mut self) -> Outcome<Vec<Update>> {
        let mut updates = Vec::new();
        while self.is_name(0) || self.is("(") {
            updates.push(self.nested(Self::update)?);
            // A comma before `[` ends a named rule.
            if self.peek(1).text == "[" || !self.eat(",") {
                break;
            }
        }
        Ok(updates)
    }

    fn update(&mut self) -> Outcome<Update> {
        if self.eat("(") {
            self.expect("all")?;
            return Ok(Update::Each(self.before(":-", Self::typings)?, self.before(")", Self::updates)?));
        }
        let is_primed = plain(self.peek(0).text).ends_with('\'');
        let (mut name, mut indices) = (self.name()?, Vec::new());
        while self.eat("[") {
            indices.push(self.arguments("]")?);
        }
        if is_primed && self.eat("=") {
            name.text.pop();
        } else if !self.eat(":=") {
            return self.expected("an update such as `x' = e`");
        }
        Ok(Update::Assign(name, indices, self.expr()?))
    }
}
