//! An SMT-LIB script while it is being written.

use polytick_ir::{Instance, Local, Remark, Term, Type};

use crate::smtlib::{Symbols, apply, escaped, sort};

pub(crate) struct Document {
    symbols: Symbols,
    local_count: u32,
    text: String,
}

/// A defined formula over some leaves.
pub(crate) struct Predicate {
    name: &'static str,
    parameters: Vec<Term>,
}

impl Document {
    pub(crate) fn new(instance: &Instance) -> Document {
        Document { symbols: Symbols::new(instance), local_count: instance.local_count, text: String::new() }
    }

    pub(crate) fn finish(self) -> String {
        self.text
    }

    pub(crate) fn line(&mut self, line: &str) {
        self.text += line;
        self.text += "\n";
    }

    /// One line of comment, whatever the text holds.
    pub(crate) fn comment(&mut self, text: &str) {
        self.line(&format!("; {}", escaped(text)));
    }

    /// A leaf that occurs nowhere else.
    pub(crate) fn fresh(&mut self, ty: Type) -> Term {
        self.local_count += 1;
        Local { id: self.local_count - 1, ty }.into()
    }

    /// A fresh real that is named after its purpose, and after the variable that it is a copy of.
    pub(crate) fn real(&mut self, purpose: &str, original: Option<Term>) -> Term {
        let local = self.fresh(Type::real());
        self.symbols.name(local, purpose, original);
        local
    }

    pub(crate) fn show(&self, formula: Term) -> Result<String, Remark> {
        self.symbols.show(formula, false)
    }

    fn sorted(&self, leaf: Term) -> String {
        format!("{} {}", self.symbols.of(leaf).expect("only leaves are declared"), sort(leaf))
    }

    pub(crate) fn declare(&mut self, leaves: &[Term]) {
        leaves.iter().for_each(|leaf| self.line(&format!("(declare-const {})", self.sorted(*leaf))));
    }

    pub(crate) fn assert_for_all(&mut self, leaves: &[Term], formula: &str) {
        self.line(&match self.parameters(leaves) {
            none if none.is_empty() => format!("\n(assert {formula})"),
            bound => format!("\n(assert (forall ({bound})\n  {formula}))"),
        });
    }

    fn parameters(&self, leaves: &[Term]) -> String {
        leaves.iter().map(|leaf| format!("({})", self.sorted(*leaf))).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn define(
        &mut self,
        name: &'static str,
        about: &str,
        parameters: &[Term],
        body: &str,
    ) -> Predicate {
        self.line("");
        self.comment(about);
        self.line(&format!("(define-fun {name} ({}) Bool\n  {body})", self.parameters(parameters)));
        Predicate { name, parameters: parameters.to_vec() }
    }

    pub(crate) fn call(&self, predicate: &Predicate, arguments: &[Term]) -> Result<String, Remark> {
        let pairs = arguments.iter().zip(&predicate.parameters);
        let shown =
            pairs.map(|(argument, parameter)| self.symbols.show(*argument, sort(*parameter) == "Real"));
        Ok(apply(predicate.name, &shown.collect::<Result<Vec<_>, _>>()?))
    }

    /// Asks for values of the leaves, these further ones included, that satisfy the premises and
    /// not the conclusion.
    pub(crate) fn oblige(&mut self, title: &str, leaves: &[Term], premises: &[String], conclusion: &str) {
        self.line("");
        self.comment(title);
        self.line("(push 1)");
        self.declare(leaves);
        for premise in premises.iter().filter(|premise| *premise != "true") {
            self.line(&format!("(assert {premise})"));
        }
        self.line(&format!("(assert (not {conclusion}))\n(check-sat)\n(pop 1)"));
    }
}
