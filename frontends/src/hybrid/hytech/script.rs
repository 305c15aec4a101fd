//! The statements, tests and region expressions that follow the automata.

use polytick_ir::script::{Command, Direction, Operation, Region, Statement, Test};
use polytick_ir::{Role, Term};

use super::Declarations;
use crate::Outcome;
use crate::hybrid::expression::{Clause, Meaning, Parser, Scope};
use crate::hybrid::network::unknown;
use crate::hybrid::regions::limit_statements;
use crate::hybrid::scanner::Name;

const COMMANDS: [&str; 8] = ["automaton", "var", "print", "prints", "printsize", "if", "while", "free"];

impl Scope for Declarations {
    type Truth = Region;

    fn meaning(&self, name: Name, _: Clause) -> Outcome<Meaning> {
        self.variable(name).map(Meaning::Variable)
    }

    fn own_condition(parser: &mut Parser<Self>) -> Outcome<Option<Region>> {
        let (start, word) = (parser.scanner.position(), parser.scanner.word());
        let rule: fn(&mut Parser<Self>) -> Outcome<Operation> = match word {
            _ if parser.scope.variables.contains_key(word) => return Ok(None),
            "loc" => |parser| parser.location(),
            "reach" => |parser| parser.reach(),
            "hide" => |parser| parser.hide(),
            "iterate" => |parser| parser.iterate(),
            "pre" => |parser| parser.argument().map(Operation::Pre),
            "post" => |parser| parser.argument().map(Operation::Post),
            "hull" => |parser| parser.argument().map(Operation::Hull),
            "diff" => |parser| parser.difference(Operation::Diff),
            "weakdiff" => |parser| parser.difference(Operation::WeakDiff),
            _ if parser.scope.regions.get(word).is_some() => {
                return Ok(Some(Operation::Named(parser.region_name()?).at(parser.scanner.span_from(start))));
            }
            _ => return Ok(None),
        };
        parser.scanner.advance(word.len());
        Ok(Some(rule(parser)?.at(parser.scanner.span_from(start))))
    }
}

impl Parser<'_, '_, Declarations> {
    pub(super) fn statement(&mut self) -> Outcome<Statement> {
        let start = self.scanner.position();
        let first = self.scanner.name("a statement")?;
        let command = match first.text {
            _ if self.scanner.eat(":=") => {
                Command::Assign(self.scope.regions.find("region", first)?, self.condition()?)
            }
            "prints" => Command::PrintText(self.scanner.quoted()?.text.into()),
            "printsize" => Command::PrintSize(self.condition()?),
            "print" => self.print()?,
            "free" => {
                Command::Assign(self.region_name()?, Operation::Predicate(Term::bool(false)).at(first.span))
            }
            "if" => {
                let test = self.test()?;
                self.scanner.expect_word("then")?;
                let then = self.block()?;
                let otherwise = if self.scanner.eat_word("else") { self.block()? } else { Vec::new() };
                self.scanner.expect_word("endif")?;
                Command::If(test, then, otherwise)
            }
            "while" => {
                let test = self.test()?;
                self.scanner.expect_word("do")?;
                let body = self.block()?;
                self.scanner.expect_word("endwhile")?;
                Command::While(test, body)
            }
            _ => return unknown("command", first, COMMANDS),
        };
        let span = self.scanner.span_from(start);
        self.scanner.expect(";")?;
        self.scope.statement_count += 1;
        limit_statements(self.scope.statement_count, self.scanner)?;
        Ok(Statement { command, span })
    }

    fn block(&mut self) -> Outcome<Vec<Statement>> {
        let mut statements = Vec::new();
        // What is no word, such as `}` or the end of the text, ends a block too.
        while !["else", "endif", "endwhile", ""].contains(&self.scanner.word()) {
            statements.push(self.nested(Self::statement)?);
        }
        Ok(statements)
    }

    fn print(&mut self) -> Outcome<Command> {
        let mut ahead = self.scanner.clone();
        if ahead.eat_word("trace") && ahead.eat_word("to") {
            *self.scanner = ahead;
            let target = self.condition()?;
            self.scanner.expect_word("using")?;
            return Ok(Command::PrintTrace { target, reached: self.region_name()? });
        }
        let mut omitted = Vec::new();
        if self.scanner.eat_word("omit") {
            omitted = if self.scanner.eat_word("all") {
                (0..self.network.machines.len()).collect()
            } else {
                let names = self.scanner.names("an automaton")?.into_iter();
                names.map(|name| self.scope.automata.find("automaton", name)).collect::<Outcome<_>>()?
            };
            self.scanner.expect_word("locations")?;
        }
        Ok(Command::Print { region: self.condition()?, omitted })
    }

    fn test(&mut self) -> Outcome<Test> {
        self.joined("or", Test::Any, |parser| {
            parser.joined("and", Test::All, |parser| parser.nested(Self::simple_test))
        })
    }

    fn joined(
        &mut self,
        word: &str,
        join: fn(Vec<Test>) -> Test,
        part: fn(&mut Self) -> Outcome<Test>,
    ) -> Outcome<Test> {
        let mut parts = vec![part(self)?];
        while self.scanner.eat_word(word) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn simple_test(&mut self) -> Outcome<Test> {
        if self.scanner.eat_word("not") {
            return Ok(Test::Not(self.nested(Self::simple_test)?.into()));
        }
        if self.scanner.eat_word("empty") {
            return Ok(Test::Empty(*self.argument()?));
        }
        if self.opens_test() {
            self.scanner.expect("(")?;
            let test = self.test()?;
            self.scanner.expect(")")?;
            return Ok(test);
        }
        let left = self.condition()?;
        let signs = ["<=", ">=", "<", ">", "=", "weakle", "weakge", "weakeq"];
        let Some(sign) = signs.into_iter().find(|sign| self.scanner.eat(sign)) else {
            return self.scanner.expected("a comparison of regions");
        };
        let right = self.condition()?;
        let within = |inner: &Region, outer: &Region| match sign.starts_with("weak") {
            true => Test::Empty(
                Operation::WeakDiff(inner.clone().into(), outer.clone().into()).at(left.span.to(right.span)),
            ),
            false => Test::Subset(inner.clone(), outer.clone()),
        };
        let (below, above) = (within(&left, &right), within(&right, &left));
        Ok(match sign {
            "<=" | "weakle" => below,
            ">=" | "weakge" => above,
            "<" => Test::All(vec![below, Test::Not(above.into())]),
            ">" => Test::All(vec![above, Test::Not(below.into())]),
            _ => Test::All(vec![below, above]),
        })
    }

    /// Whether a bracket comes next that holds a test, and not a region that is then compared.
    fn opens_test(&self) -> bool {
        let (mut ahead, mut depth) = (self.scanner.clone(), 0);
        if !ahead.eat("(") {
            return false;
        }
        while depth >= 0 {
            match ahead.any_token() {
                "" => return true,
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
        }
        ahead.peek() == Some(b')') || ["then", "do", "and", "or"].contains(&ahead.word())
    }

    fn region_name(&mut self) -> Outcome<usize> {
        self.scope.regions.find("region", self.scanner.name("a region")?)
    }

    /// Reads a region between two words.
    fn between(&mut self, opening: &str, closing: &str) -> Outcome<Box<Region>> {
        self.scanner.expect_word(opening)?;
        let region = self.condition()?;
        self.scanner.expect_word(closing)?;
        Ok(region.into())
    }

    fn argument(&mut self) -> Outcome<Box<Region>> {
        self.scanner.expect("(")?;
        let region = self.condition()?;
        self.scanner.expect(")")?;
        Ok(region.into())
    }

    fn difference(&mut self, operation: fn(Box<Region>, Box<Region>) -> Operation) -> Outcome<Operation> {
        self.scanner.expect("(")?;
        let kept = self.condition()?;
        self.scanner.expect(",")?;
        let removed = self.condition()?;
        self.scanner.expect(")")?;
        Ok(operation(kept.into(), removed.into()))
    }

    fn location(&mut self) -> Outcome<Operation> {
        self.scanner.expect("[")?;
        let machine = self.scope.automata.find("automaton", self.scanner.name("an automaton")?)?;
        self.scanner.expect("]")?;
        self.scanner.expect("=")?;
        self.network.machines[machine].is_at(self.scanner.name("a location")?).map(Operation::Predicate)
    }

    fn reach(&mut self) -> Outcome<Operation> {
        let direction = if self.scanner.eat_word("backward") {
            Direction::Backward
        } else {
            self.scanner.expect_word("forward")?;
            Direction::Forward
        };
        Ok(Operation::Reach(direction, self.between("from", "endreach")?))
    }

    fn hide(&mut self) -> Outcome<Operation> {
        let hidden = if self.scanner.eat_word("all") {
            self.network.unknowns(|_, _| true)
        } else if self.scanner.eat_word("non_parameters") {
            self.network.unknowns(|_, role| role != Role::Constant)
        } else {
            let names = self.scanner.names("a variable")?.into_iter();
            names.map(|name| self.scope.variable(name)).collect::<Outcome<_>>()?
        };
        Ok(Operation::Hide(hidden, self.between("in", "endhide")?))
    }

    fn iterate(&mut self) -> Outcome<Operation> {
        let name = self.region_name()?;
        let from = self.between("from", "using")?;
        self.scanner.expect("{")?;
        let body = self.block()?;
        self.scanner.expect("}")?;
        Ok(Operation::Iterate { name, from, body })
    }
}
