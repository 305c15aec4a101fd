//! The `.cfg` file: which component to analyse, from where, and what to avoid.

use ahash::AHashMap;
use polytick_ir::{Span, Term, VarId};

use crate::Outcome;
use crate::diagnostics::fail;
use crate::hybrid::expression::{Clause, Meaning, Parser, Scope};
use crate::hybrid::network::{Network, declared_twice, unknown};
use crate::hybrid::scanner::{Dialect, Name, Scanner};

const SETTINGS: Dialect = Dialect { line_comments: &["#"], name_marks: b"-", ..super::DIALECT };

/// Settings that tune SpaceEx's own search or its output.
const IGNORED: &str = "abs-err clustering directions flowpipe-tolerance flowpipe-tolerance-rel intersection-error \
    intersection-method iter-max map-zero-duration-jump-sets ode-abs-tol ode-rel-tol output-error output-file \
    output-format output-variables rel-err sampling-time scenario set-aggregation simu-init-sampling-points \
    time-horizon verbosity";

#[derive(Default)]
pub(super) struct Config<'t> {
    pub system: Option<Name<'t>>,
    pub initially: Option<Name<'t>>,
    pub forbidden: Option<Name<'t>>,
}

impl<'t> Config<'t> {
    pub fn read(text: &'t str, whole: Span) -> Outcome<Self> {
        let (mut config, scanner) = (Config::default(), &mut Scanner::new(&SETTINGS, text, whole));
        while scanner.peek().is_some() {
            let key = scanner.name("a setting")?;
            let line = scanner.rest().split(['\n', '\r', '#']).next().unwrap_or_default();
            scanner.expect("=")?;
            let value = match line[1..].trim_ascii() {
                "" => continue,
                quoted if quoted.starts_with('"') => scanner.quoted()?,
                bare => {
                    let start = scanner.position();
                    scanner.advance(bare.len());
                    Name { text: bare, span: scanner.span_from(start) }
                }
            };
            let slot = match key.text {
                "system" => &mut config.system,
                "initially" => &mut config.initially,
                "forbidden" => &mut config.forbidden,
                other if IGNORED.split(' ').any(|ignored| ignored == other) => continue,
                _ => {
                    return unknown(
                        "setting",
                        key,
                        IGNORED.split(' ').chain(["system", "initially", "forbidden"]),
                    );
                }
            };
            if slot.is_some() {
                return declared_twice("setting", key);
            }
            *slot = Some(value).filter(|value| !value.text.trim().is_empty());
        }
        Ok(config)
    }
}

/// Things with dotted paths, of which any ending that fits only one of them will do.
struct Paths<T> {
    by_last_part: AHashMap<String, Vec<(String, T)>>,
}

fn last_part(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

impl<T: Copy> Paths<T> {
    fn new(entries: impl Iterator<Item = (String, T)>) -> Self {
        let mut by_last_part = AHashMap::<_, Vec<_>>::new();
        entries.for_each(|entry| by_last_part.entry(last_part(&entry.0).to_owned()).or_default().push(entry));
        Paths { by_last_part }
    }

    fn find(&self, kind: &str, name: Name, root: &str) -> Outcome<T> {
        let candidates = self.by_last_part.get(last_part(name.text)).map_or(&[][..], Vec::as_slice);
        let below_root = name.text.strip_prefix(root).and_then(|rest| rest.strip_prefix('.'));
        if let Some((_, exact)) =
            candidates.iter().find(|(path, _)| path == name.text || Some(&**path) == below_root)
        {
            return Ok(*exact);
        }
        let mut fitting = candidates
            .iter()
            .filter(|(path, _)| path.strip_suffix(name.text).is_some_and(|rest| rest.ends_with('.')));
        match (fitting.next(), fitting.next()) {
            (Some((_, only)), None) => Ok(*only),
            (Some((first, _)), Some((second, _))) => {
                fail(name.span, format!("`{}` could be `{first}` or `{second}`", name.text))
            }
            _ => unknown(kind, name, self.by_last_part.values().flatten().map(|(path, _)| path)),
        }
    }
}

/// The names that conditions on the whole system may read.
pub(super) struct SystemNames {
    root: String,
    variables: Paths<VarId>,
    machines: Paths<usize>,
}

impl SystemNames {
    pub fn new(root: &str, network: &Network) -> Self {
        let reals = network.unknowns(|_, _| true).into_iter();
        SystemNames {
            root: root.into(),
            variables: Paths::new(reals.map(|id| (network.system.variable(id).full_name(), id))),
            machines: Paths::new(network.machines.iter().map(|machine| machine.name.clone()).zip(0..)),
        }
    }

    pub fn condition(&mut self, scanner: &mut Scanner, network: &mut Network) -> Outcome<Term> {
        let condition = Parser::new(scanner, network, self, Clause::State).condition()?;
        scanner.expect_end()?;
        Ok(condition)
    }
}

impl Scope for SystemNames {
    type Truth = Term;

    fn meaning(&self, name: Name, _: Clause) -> Outcome<Meaning> {
        self.variables.find("variable", name, &self.root).map(Meaning::Variable)
    }

    /// `loc(automaton) == location`
    fn own_condition(Parser { scanner, network, scope, .. }: &mut Parser<Self>) -> Outcome<Option<Term>> {
        let mut ahead = scanner.clone();
        if !(ahead.eat_word("loc") && ahead.eat("(")) {
            return Ok(None);
        }
        **scanner = ahead;
        let machine = if network.machines.len() == 1 && scanner.peek() == Some(b')') {
            0
        } else {
            scope.machines.find("automaton", scanner.name("the name of an automaton")?, &scope.root)?
        };
        scanner.expect(")")?;
        let differs = scanner.eat("!=");
        if !(differs || scanner.eat("==") || scanner.eat("=")) {
            return scanner.expected("`==` or `!=`");
        }
        let is_there = network.machines[machine].is_at(scanner.name("a location")?)?;
        Ok(Some(if differs { !is_there } else { is_there }))
    }
}
