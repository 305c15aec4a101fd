//! Operators on lists for found lemmas to be written with, since a specification may have none
//! that fit.

use polytick_ir::Span;

use super::lower::{ListForm, Style};
use super::ots::{Lemma, Ots};
use super::spec::{Builtin, Equation, Expr, Form, Module, OpId, SortId};

#[derive(Clone, Copy, Debug)]
pub(super) struct ListWords {
    pub(super) sort: SortId,
    pub(super) is_empty: OpId,
    pub(super) head: OpId,
    pub(super) tail: OpId,
    same: OpId,
    /// Whether the first list is the second, or a tail of it.
    pub(super) ends: OpId,
}

impl ListWords {
    /// `None` for a set, and for a list that cannot be empty.
    pub(super) fn add(module: &mut Module, form: ListForm) -> Option<ListWords> {
        let (truth, span) = (module.truth(), Span::default());
        let empty = module.apply(form.empty?, Vec::new(), span);
        let (sort, lone_items) = match form.style {
            Style::Cons(item) => (module.arguments(form.op)[1 - item], false),
            Style::Joined { unordered: false, empty_matches, .. } => {
                (module.arguments(form.op)[0], !empty_matches)
            }
            Style::Joined { .. } => return None,
        };
        let stem = module.sort(sort).name.to_lowercase();
        let mut declare = |word: &str, arguments: &[SortId], result| {
            let mut name = format!("{stem}-{word}");
            while module.operators.iter().any(|operator| operator.name == name) {
                name.push('\'');
            }
            module.add_function(&name, arguments.to_vec(), result)
        };
        let words = ListWords {
            sort,
            is_empty: declare("empty?", &[sort], truth),
            head: declare("head", &[sort], form.element),
            tail: declare("tail", &[sort], sort),
            same: declare("same?", &[sort, sort], truth),
            ends: declare("ends?", &[sort, sort], truth),
        };
        let variable =
            |name: &str, sort| Expr::new(Form::Variable(format!("{name}-{stem}").into()), sort, span);
        let (item, rest, other) = (variable("X", form.element), variable("L", sort), variable("M", sort));
        let call =
            |op, arguments: &[&Expr]| module.apply(op, arguments.iter().copied().cloned().collect(), span);
        let logic = |builtin, arguments: &[&Expr]| Some(call(module.builtin(builtin)?, arguments));
        let longer =
            call(form.op, &if form.style == Style::Cons(1) { [&rest, &item] } else { [&item, &rest] });
        let other_is_empty = call(words.is_empty, &[&other]);
        let mut sides = vec![
            (call(words.is_empty, &[&empty]), logic(Builtin::True, &[])?),
            (call(words.tail, &[&empty]), empty.clone()),
            (call(words.same, &[&other, &empty]), other_is_empty.clone()),
            (call(words.ends, &[&other, &empty]), other_is_empty.clone()),
        ];
        for (list, tail) in [(&longer, &rest)].into_iter().chain(lone_items.then_some((&item, &empty))) {
            let starts_alike = logic(Builtin::Equal, &[&call(words.head, &[&other]), &item])?;
            let goes_on_alike = call(words.same, &[&call(words.tail, &[&other]), tail]);
            let same = logic(
                Builtin::And,
                &[&logic(Builtin::Not, &[&other_is_empty])?, &starts_alike, &goes_on_alike],
            )?;
            let ends = logic(
                Builtin::Or,
                &[&call(words.same, &[&other, list]), &call(words.ends, &[&other, tail])],
            )?;
            sides.extend([
                (call(words.is_empty, &[list]), logic(Builtin::False, &[])?),
                (call(words.head, &[list]), item.clone()),
                (call(words.tail, &[list]), tail.clone()),
                (call(words.same, &[&other, list]), same),
                (call(words.ends, &[&other, list]), ends),
            ]);
        }
        let equation = |(left, right)| Equation {
            left,
            right,
            condition: None,
            inert: false,
            behavioural: false,
            layer: 0,
            span,
        };
        module.equations.extend(sides.into_iter().map(equation));
        Some(words)
    }
}

impl Module {
    /// `op name : A B -> C`.
    fn declaration_text(
        &self,
        name: &str,
        arguments: impl Iterator<Item = SortId>,
        result: SortId,
    ) -> String {
        let arguments: String = arguments.map(|sort| format!("{} ", self.sort(sort).name)).collect();
        format!("op {name} : {arguments}-> {}\n", self.sort(result).name)
    }

    /// An equation whose left side has declared these variables.
    fn equation_text(&self, left: &str, variables: &[Expr], right: &Expr) -> String {
        let right = variables.iter().fold(self.print(right), |text, variable| match variable.form() {
            Form::Variable(name) => text.replacen(&self.print(variable), name, 1),
            _ => text,
        });
        format!("eq {left} = ({right}) .\n")
    }
}

impl Ots {
    /// The declarations and equations of the operators that found lemmas use and the specification
    /// lacks, a line each.
    pub fn vocabulary<'l>(&self, lemmas: impl IntoIterator<Item = &'l Lemma>) -> String {
        let module = &self.module;
        let mut used: Vec<_> =
            lemmas.into_iter().flat_map(|lemma| lemma.body.subterms()).filter_map(Expr::head).collect();
        let mut needed = Vec::new();
        for words in self.list_words.values() {
            let all = [words.is_empty, words.head, words.tail, words.same, words.ends];
            used.extend(all.into_iter().filter(|_| used.contains(&words.ends)).collect::<Vec<_>>());
            needed.extend(all.into_iter().filter(|op| used.contains(op)));
        }
        needed.sort();
        let declared = needed.iter().map(|op| {
            module.declaration_text(
                &module.operator(*op).name,
                module.arguments(*op).iter().copied(),
                module.range(*op),
            )
        });
        let equations = needed
            .iter()
            .flat_map(|op| module.equations.iter().filter(|equation| equation.head() == Some(*op)));
        let defined = equations.map(|Equation { left, right, .. }| {
            module.equation_text(&module.print(left), &left.variables(), right)
        });
        declared.chain(defined).collect()
    }

    /// A lemma as the declaration and the equation of a predicate.
    pub fn definition(&self, Lemma { name, variables, body, .. }: &Lemma) -> String {
        let (module, name) = (&self.module, name.replace('_', "-"));
        let parameters: Vec<_> = variables.iter().map(|variable| module.print(variable)).collect();
        module.declaration_text(&name, variables.iter().map(Expr::sort), module.truth())
            + &module.equation_text(&format!("{name}({})", parameters.join(",")), variables, body)
    }
}
