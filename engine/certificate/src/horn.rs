//! Transition systems as linear Horn clauses, in the format of CHC-COMP.

use polytick_ir::{Instance, Kind, Leaves, Remark, Rewriter, Term};

use crate::document::Document;
use crate::smtlib::{all, apply, sort};

/// Whether a path from `initial` along `step` reaches `bad`. Locals, and variables that are not
/// listed, take any value of their sort in each condition.
pub struct Reachability {
    /// What a comment calls it.
    pub title: String,
    /// The variables of the instance that make up a state.
    pub variables: Vec<Term>,
    /// Over the variables.
    pub initial: Term,
    /// Over the variables, their next values and locals.
    pub step: Term,
    /// Over the variables.
    pub bad: Term,
}

/// Three clauses over one predicate for each question. They are satisfiable exactly if no question
/// has such a path.
pub fn horn_clauses(instance: &Instance, questions: &[Reachability]) -> Result<String, Remark> {
    let mut document = Document::new(instance);
    document.line("(set-logic HORN)");
    let predicates: Vec<_> = (1..=questions.len()).map(|number| format!("reached{number}")).collect();
    for (question, predicate) in questions.iter().zip(&predicates) {
        let sorts: Vec<_> = question.variables.iter().map(|variable| sort(*variable)).collect();
        document.comment(&question.title);
        document.line(&format!("(declare-fun {predicate} ({}) Bool)", sorts.join(" ")));
    }
    for (Reachability { variables, initial, step, bad, .. }, predicate) in questions.iter().zip(&predicates) {
        let next = |variable: &Term| Some(Term::next(variable.as_var()?, variable.ty()));
        let after: Vec<_> = variables.iter().filter_map(next).collect();
        clause(&mut document, predicate, None, *initial, Some(variables))?;
        clause(&mut document, predicate, Some(variables), *step, Some(&after))?;
        clause(&mut document, predicate, Some(variables), *bad, None)?;
    }
    document.line("\n(check-sat)");
    Ok(document.finish())
}

fn clause(
    document: &mut Document,
    predicate: &str,
    body: Option<&[Term]>,
    constraint: Term,
    head: Option<&[Term]>,
) -> Result<(), Remark> {
    // Locals of different types may share an id, and so a symbol.
    let apart = |term: Term| match term.kind() {
        Kind::Local(local) => Some(document.fresh(local.ty)),
        _ => None,
    };
    let constraint = Rewriter::new(Leaves::LOCAL, apart).apply(constraint);
    let mut leaves = Vec::new();
    let arguments = body.into_iter().chain(head).flatten().copied();
    Term::walk(arguments.chain([constraint]), Leaves::ANY, |term| {
        leaves.extend((term.depth() == 0).then_some(term));
    });
    leaves.sort_by_key(|leaf| leaf.order());
    let atom = |arguments: &[Term]| -> Result<String, Remark> {
        let shown: Result<Vec<_>, _> = arguments.iter().map(|argument| document.show(*argument)).collect();
        Ok(apply(predicate, &shown?))
    };
    let premise = all(body.map(atom).transpose()?.into_iter().chain([document.show(constraint)?]));
    let conclusion = head.map(atom).transpose()?.unwrap_or_else(|| "false".into());
    document.assert_for_all(&leaves, &format!("(=> {premise}\n    {conclusion})"));
    Ok(())
}
