//! Terms as text that CafeOBJ parses back to the same term.

use polytick_ir::descend;

use super::notation::{LOOSEST, Part};
use super::spec::{Expr, Form, Module, OpId};

impl Module {
    /// The text of a term. A variable has its sort where it first occurs, as in `P:Pid`.
    pub fn print(&self, term: &Expr) -> String {
        let mut printer = Printer { module: self, text: String::new(), variables: Vec::new() };
        printer.term(term, false);
        printer.text
    }

    /// Whether another operator has the same name and number of arguments.
    fn is_overloaded(&self, op: OpId) -> bool {
        let operator = self.operator(op);
        let namesakes = match operator.notation.parts.as_slice() {
            [Part::Word(word), ..] => &self.lexicon.leading[word],
            [_, Part::Word(word), ..] => &self.lexicon.following[word],
            _ => &self.lexicon.juxtaposing,
        };
        let mut others = namesakes.iter().filter(|&&other| other != op).map(|&other| self.operator(other));
        others.any(|other| other.name == operator.name && other.notation.arity() == operator.notation.arity())
    }
}

struct Printer<'a> {
    module: &'a Module,
    text: String,
    variables: Vec<&'a str>,
}

impl<'a> Printer<'a> {
    /// Where the kind is not `known` from the context, a term that could be of several gets its sort.
    fn term(&mut self, term: &'a Expr, known: bool) {
        let module = self.module;
        let sort = &module.sort(term.sort()).name;
        let unclear = !known && self.is_unclear(term);
        if unclear {
            self.text.push('(');
        }
        match term.form() {
            Form::Number(value) => self.text += &value.to_string(),
            Form::Variable(name) => {
                self.text += name;
                if !self.variables.contains(&&**name) {
                    self.variables.push(name);
                    self.text.extend([":", sort]);
                }
            }
            Form::Apply(op, arguments) => descend(|| self.application(*op, arguments)),
        }
        if unclear {
            self.text.extend(["):", sort]);
        }
    }

    /// Whether the same text is also a term of another kind.
    fn is_unclear(&self, term: &Expr) -> bool {
        let module = self.module;
        match term.form() {
            Form::Variable(_) => false,
            Form::Number(value) => module.lexicon.leading.contains_key(&value.to_string()),
            Form::Apply(op, arguments) if arguments.is_empty() => {
                let number = module.operator(*op).name.parse().ok();
                module.is_overloaded(*op) || number.is_some_and(|n| module.number_sort(&n).is_some())
            }
            Form::Apply(op, _) if !module.is_overloaded(*op) => false,
            Form::Apply(op, arguments) => {
                let operator = module.operator(*op);
                let rivals = module.operators.iter().filter(|other| other.name == operator.name);
                let mut ranks = rivals.filter_map(|other| other.ranks.first());
                ranks.any(|rank| {
                    let mut pairs = rank.arguments.iter().zip(arguments);
                    !module.connected(rank.result, term.sort())
                        && rank.arguments.len() == operator.notation.arity()
                        && pairs.all(|(&sort, argument)| module.connected(sort, argument.sort()))
                })
            }
        }
    }

    fn application(&mut self, op: OpId, mut arguments: &'a [Expr]) {
        let operator = self.module.operator(op);
        let (parts, spaced) = (&operator.notation.parts, operator.notation.mixfix || arguments.is_empty());
        let known = !operator.ranks.is_empty() && !self.module.is_overloaded(op);
        // An `assoc` operator is written nested to the right: all before its last argument is repeated.
        let last = parts.iter().rposition(|part| matches!(part, Part::Hole(_))).unwrap_or(0);
        let repeats = if operator.assoc { arguments.len() - 1 } else { 1 };
        let order = (0..repeats).flat_map(|_| 0..last).chain([last]);
        let order = order.chain((0..repeats).flat_map(|_| last + 1..parts.len()));
        for (count, at) in order.enumerate() {
            if count > 0 && spaced {
                self.text.push(' ');
            }
            match &parts[at] {
                Part::Word(word) => self.text += word,
                Part::Hole(level) => {
                    let limit = if *level == LOOSEST { LOOSEST } else { operator.notation.precedence };
                    let bracketed = self.needs_brackets(&arguments[0], op, limit);
                    self.text.extend(bracketed.then_some('('));
                    self.term(&arguments[0], known);
                    self.text.extend(bracketed.then_some(')'));
                    arguments = &arguments[1..];
                }
            }
        }
    }

    /// An argument goes without brackets if it binds tighter than `limit` and none of its words could
    /// be taken for another operator's.
    fn needs_brackets(&self, argument: &Expr, parent: OpId, limit: u8) -> bool {
        let Form::Apply(op, _) = argument.form() else { return false };
        let lexicon = &self.module.lexicon;
        let notation = &self.module.operator(*op).notation;
        let juxtaposed = lexicon.juxtaposing.contains(&parent);
        match notation.parts.as_slice() {
            _ if !notation.mixfix => notation.precedence > limit,
            [Part::Word(word), ..] if juxtaposed && lexicon.following.contains_key(word) => true,
            [Part::Word(_), .., Part::Word(_)] => notation.precedence >= limit.max(1),
            [Part::Hole(_), Part::Word(word), ..] if lexicon.inner.contains(word) => true,
            _ => notation.precedence >= limit,
        }
    }
}
