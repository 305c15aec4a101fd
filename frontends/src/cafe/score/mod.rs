//! Proof scores: passages that CafeOBJ reduces to `true`, for invariants that have been proved.

mod case;
mod constructors;
mod data;
mod encode;
mod facts;
mod obstacles;
mod search;
mod write;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Span, Term};

pub use facts::Fact;

use super::notation::Notation;
use super::rewrite::{Id, Mode, Rewriter};
use super::spec::{Equation, Expr, Form, Module, OpId, Operator, Rank, SortId};
use super::{Lemma, Ots};
use case::{Case, Literal};
use constructors::Constructors;
use data::DataFact;
use search::{Passage, Source, Task};
use write::Section;

/// Short words that CafeOBJ reads as commands.
const KEYWORDS: [&str; 6] = ["in", "op", "eq", "cq", "ax", "as"];

/// The part that an invariant has in a proof score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It gets passages.
    Goal,
    /// It gets passages if another passage uses it.
    Auxiliary,
    /// It may be used, and gets none.
    Assumed,
}

/// What the caller decides for a proof score.
pub struct Oracle<'a> {
    /// Refutes a conjunction with a checked proof, and gives the positions of the parts that it needs, in order.
    pub refute: &'a dyn Fn(&[Term]) -> Option<Vec<usize>>,
    /// Whether there is time left. Once there is none, the remaining cases are written as open.
    pub may_go_on: &'a dyn Fn() -> bool,
}

/// A proof score, and how far it goes.
pub struct Score {
    /// The file for CafeOBJ.
    pub text: String,
    /// How many passages it has.
    pub passages: usize,
    /// How many of them do not reduce to `true`.
    pub open_passages: usize,
    /// The invariants and steps that those belong to.
    pub open: Vec<String>,
    /// The invariants that it uses without proof.
    pub assumed: Vec<String>,
    /// The arithmetic that it states, in the order of their numbers.
    pub facts: Vec<Fact>,
}

struct Invariant {
    name: String,
    operator: OpId,
    variables: Vec<(String, SortId)>,
    /// The lemma by the name of its operator, unless the model defines it.
    undeclared: Option<Lemma>,
    standing: Standing,
}

struct Prover<'a> {
    rewriter: Rewriter,
    constructors: Constructors,
    state: SortId,
    invariants: Vec<Invariant>,
    oracle: &'a Oracle<'a>,
    answers: AHashMap<Vec<Term>, Option<Vec<usize>>>,
    /// What the model states of its numeric constants.
    stated: Vec<Literal>,
    /// The words that the model has taken.
    taken: AHashSet<String>,
    constants: AHashMap<String, Id>,
    passages: Vec<Passage>,
    facts: Vec<Fact>,
    data: Vec<DataFact>,
    /// The position in `data` of each statement that was tried by induction on a term, if it holds.
    conjectures: AHashMap<(Id, Id), Option<usize>>,
    /// The cases that have been looked at, and the count at which attempts give up.
    cases: usize,
    case_limit: usize,
    /// Those that were given up in the step at hand. Each makes the next attempts shorter.
    open_cases: usize,
}

/// Writes the score of invariants that are inductive together. `files` are the paths that it reads the model by.
pub fn proof_score(ots: &Ots, files: &[String], lemmas: &[(Lemma, Standing)], oracle: &Oracle) -> Score {
    let mut prover = Prover::new(ots, lemmas, oracle);
    let mut used: Vec<_> = (0..lemmas.len()).filter(|at| lemmas[*at].1 == Standing::Goal).collect();
    let (mut sections, mut data) = (Vec::new(), Vec::new());
    while let Some(&position) = used.get(sections.len()) {
        let section = prover.section(ots, position);
        for premise in section.passages.iter().flat_map(|passage| &passage.premises) {
            match premise.source {
                Source::Invariant(other) if !used.contains(&other) => used.push(other),
                Source::Data(fact) if !data.contains(&fact) => data.push(fact),
                _ => {}
            }
        }
        sections.push(section);
    }
    for fact in data {
        let heading =
            format!("A fact about data: {}", prover.rewriter.store.print(prover.data[fact].statement));
        sections.push(Section { heading, passages: std::mem::take(&mut prover.data[fact].passages) });
    }
    prover.write(ots, files, &used, &sections)
}

/// The name, or else the name with a number, that is free.
fn numbered(stem: &str) -> impl Iterator<Item = String> {
    [stem.to_owned()].into_iter().chain((1..).map(move |number| format!("{stem}{number}")))
}

impl Invariant {
    /// Adds the lemma to the module unless it is there.
    fn new(
        module: &mut Module,
        taken: &mut AHashSet<String>,
        lemma: &Lemma,
        standing: Standing,
    ) -> Invariant {
        let name = |variable: &Expr| {
            if let Form::Variable(name) = variable.form() { name.to_string() } else { String::new() }
        };
        let variables: Vec<_> =
            lemma.variables.iter().map(|variable| (name(variable), variable.sort())).collect();
        let operator = lemma.declared.unwrap_or_else(|| {
            let span = Span::default();
            let arguments = variables.iter().map(|(_, sort)| *sort).collect();
            let rank =
                Rank { arguments, result: lemma.body.sort(), constructor: false, behavioural: false, span };
            let name = numbered(&lemma.name.replace('_', "-"))
                .find(|name| taken.insert(name.clone()))
                .unwrap_or_default();
            let operator = module.add_operator(Operator {
                notation: Notation::new(&name, variables.len(), None, None),
                name,
                ranks: vec![rank],
                assoc: false,
                comm: false,
                idempotent: false,
                identity: None,
                builtin: None,
            });
            let left = module.apply(operator, lemma.variables.clone(), span);
            module.equations.push(Equation {
                left,
                right: lemma.body.clone(),
                condition: None,
                inert: false,
                behavioural: false,
                layer: 0,
                span,
            });
            operator
        });
        let name = module.operator(operator).name.clone();
        let undeclared = lemma.declared.is_none().then(|| Lemma { name, ..lemma.clone() });
        Invariant { name: lemma.name.clone(), operator, variables, undeclared, standing }
    }
}

impl<'a> Prover<'a> {
    fn new(ots: &Ots, lemmas: &[(Lemma, Standing)], oracle: &'a Oracle) -> Prover<'a> {
        let mut module = ots.module.clone();
        let words = module.operators.iter().flat_map(|operator| operator.name.split(['_', ' ']));
        let words = words.chain(module.variables.keys().map(|name| &**name)).chain(KEYWORDS);
        let mut taken: AHashSet<_> = words.map(String::from).collect();
        let invariants = lemmas
            .iter()
            .map(|(lemma, standing)| Invariant::new(&mut module, &mut taken, lemma, *standing))
            .collect();
        let mut rewriter = Rewriter::new(module, Mode::Proofs);
        Prover {
            constructors: Constructors::new(&mut rewriter, ots.roles.state),
            stated: facts::stated_comparisons(&mut rewriter.store),
            rewriter,
            state: ots.roles.state,
            invariants,
            oracle,
            answers: AHashMap::new(),
            taken,
            constants: AHashMap::new(),
            passages: Vec::new(),
            facts: Vec::new(),
            data: Vec::new(),
            conjectures: AHashMap::new(),
            cases: 0,
            case_limit: 0,
            open_cases: 0,
        }
    }

    /// A constant that is new to the case, named after a variable or else after its sort.
    fn constant(&mut self, case: &mut Case, variable: Option<&str>, sort: SortId) -> Id {
        let store = &mut self.rewriter.store;
        let name =
            variable.unwrap_or(&store.module.sort(sort).name).chars().take_while(char::is_ascii_alphabetic);
        let stem = name.take(if variable.is_some() { 2 } else { 1 }).collect::<String>().to_ascii_lowercase();
        // A name has one sort throughout the file, so that it never needs qualifying.
        let is_free = |name: &String| match self.constants.get(name) {
            Some(known) => store[*known].sort == sort && !case.constants.contains(known),
            None => !self.taken.contains(name),
        };
        let name = numbered(if stem.is_empty() { "x" } else { &stem }).find(is_free).unwrap_or_default();
        let constant = *self.constants.entry(name).or_insert_with_key(|name| {
            let operator = store.module.add_constant(name, sort);
            store.apply(operator, Vec::new())
        });
        case.constants.push(constant);
        constant
    }

    /// The base case and the steps of one invariant.
    fn section(&mut self, ots: &Ots, position: usize) -> Section {
        let Invariant { name, operator, variables, standing, .. } = &self.invariants[position];
        let (name, operator, variables) = (name.clone(), *operator, variables.clone());
        if *standing == Standing::Assumed {
            return Section {
                heading: format!("{name} is assumed, and has no passages"),
                passages: Vec::new(),
            };
        }
        for step in [ots.roles.init].iter().chain(&ots.roles.transitions) {
            let declared = ots.module.operator(*step);
            for rank in declared.ranks.iter().filter(|rank| ots.module.within(rank.result, ots.roles.state)) {
                let mut case = Case::default();
                let before = self.constant(&mut case, Some("s"), ots.roles.state);
                let mut argument = |name: Option<&str>, sort| {
                    if sort == ots.roles.state { before } else { self.constant(&mut case, name, sort) }
                };
                let arguments: Vec<_> =
                    variables.iter().map(|(name, sort)| argument(Some(name), *sort)).collect();
                let parameters = rank.arguments.iter().map(|sort| argument(None, *sort)).collect();
                let store = &mut self.rewriter.store;
                let (after, hypothesis) = (store.apply(*step, parameters), store.apply(operator, arguments));
                let is_base = *step == ots.roles.init;
                let title = if is_base {
                    format!("{name}, base case")
                } else {
                    format!("{name}, step {}", declared.name)
                };
                let task = Task {
                    before: (!is_base).then_some(before),
                    premises: Vec::from_iter(
                        (!is_base).then(|| search::Premise::new(hypothesis, Source::Invariant(position))),
                    ),
                    unfoldings: data::UNFOLDINGS,
                    may_induct: true,
                    ..Task::new(title, store.replace(hypothesis, &[(before, after)]))
                };
                self.open_cases = 0;
                self.close(&case, &[], &task);
            }
        }
        Section { heading: name, passages: std::mem::take(&mut self.passages) }
    }
}
