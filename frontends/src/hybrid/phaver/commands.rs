//! The commands outside automata. Those on sets of states become the statements of a script.

use polytick_ir::script::{Command, Direction, Operation, Region, Statement, Test};
use polytick_ir::{Role, Span, Term, VarId};

use super::{Composite, Reader};
use crate::Outcome;
use crate::diagnostics::fail;
use crate::hybrid::expression::Logic;
use crate::hybrid::network::{Network, unknown};
use crate::hybrid::regions::limit_statements;
use crate::hybrid::scanner::{Name, Scanner};

/// Settings that tune PHAVer's own search.
const TUNING_SETTINGS: &str = "CONSTRAINT_BITSIZE LIMIT_CONSTRAINTS_METHOD MAINTAIN_BOXED_CCVS MEMORY_MODE \
    MINIMIZE_FILTER_THRESHOLD PARSER_FIX_DPOST POLY_KIND SEARCH_METHOD SEARCH_METHOD_TOPSORT_TOKENS \
    SNAPSHOT_INTERVAL TP_CONSTRAINT_LIMIT";
const TUNING_PREFIXES: [&str; 4] = ["REACH_", "REFINE_", "PARTITION_", "TIME_POST_"];
/// Commands on an automaton that tune PHAVer's search or draw the automaton.
const IGNORED: &str = "print print_graph refine_loc_deriv refine_locs save_fp_invars save_fp_surface_inv \
    set_partition_constraints set_refine_constraints unlock_locs unlock_surface_locs";
const UNSUPPORTED: &str = "invariant_assign loc_intersection reachable_forward_iter rename";
const ON_AUTOMATA: &str = "add_label initial_states reverse";
const OF_AUTOMATA: &str = "get_invariants initial_states is_reachable is_reachable_fb reachable";
const ON_SETS: &str = "contains difference_assign intersection_assign is_empty is_intersecting loc_union print \
    project_to remove save_con_fp save_gen_fp";
const OF_SETS: &str = "loc_union merge_splitted";

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

fn no_such_command<T>(name: Name, known: &str) -> Outcome<T> {
    if is_among(UNSUPPORTED, name.text) {
        return fail(name.span, format!("the command `{}` is not supported", name.text));
    }
    unknown("command", name, known.split(' '))
}

/// Passes over the arguments of a command that is ignored.
fn skip_arguments(scanner: &mut Scanner) {
    while scanner.peek().is_some_and(|next| next != b';') {
        scanner.any_token();
    }
}

/// Reads the value of a setting.
fn setting(name: Name, scanner: &mut Scanner) -> Outcome<()> {
    if name.text == "REACH_USE_TIME_ELAPSE" && scanner.word() == "false" {
        return fail(name.span, "a search in which no time passes is not supported");
    }
    skip_arguments(scanner);
    Ok(())
}

impl Reader {
    /// Reads a command up to its semicolon.
    pub(super) fn command(&mut self, scanner: &mut Scanner, network: &mut Network) -> Outcome<()> {
        let name = scanner.name("`automaton` or a command")?;
        if scanner.eat(":=") {
            return self.constant(name, scanner, network);
        }
        self.command_count += 1;
        limit_statements(self.command_count, scanner)?;
        if scanner.eat("=") {
            let is_setting = TUNING_PREFIXES.iter().any(|prefix| name.text.starts_with(prefix));
            if is_setting || is_among(TUNING_SETTINGS, name.text) {
                return setting(name, scanner);
            }
            return self.assignment(name, scanner, network);
        }
        if scanner.eat(".") {
            let command = scanner.name("a command")?;
            return match self.regions.get(name.text) {
                Some(set) => self.on_set(set, name, command, scanner, network),
                None => self.on_automaton(name, command, scanner, network),
            };
        }
        match name.text {
            "echo" => self.emit(Command::PrintText(scanner.quoted()?.text.into()), name.span),
            "who" => {}
            "get_parameters" => self.print_parameters(name.span, scanner, network)?,
            _ => return unknown("command", name, ["automaton", "echo", "get_parameters", "who"]),
        }
        Ok(())
    }

    fn emit(&mut self, command: Command, span: Span) {
        self.statements.push(Statement { command, span });
    }

    /// Prints the first text if the test holds, and the second if not.
    fn answer(&mut self, test: Test, texts: [&str; 2], span: Span) {
        let [yes, no] = texts.map(|text| vec![Statement { command: Command::PrintText(text.into()), span }]);
        self.emit(Command::If(test, yes, no), span);
    }

    fn set(&self, name: Name) -> Outcome<Region> {
        Ok(Operation::Named(self.regions.find("set of states", name)?).at(name.span))
    }

    /// Reads `(set)`.
    fn argument(&self, scanner: &mut Scanner) -> Outcome<Region> {
        scanner.expect("(")?;
        let set = self.set(scanner.name("a set of states")?)?;
        scanner.expect(")")?;
        Ok(set)
    }

    fn named_composite(&self, name: Name) -> Outcome<Composite> {
        match self.composites.get(name.text) {
            Some(composite) => Ok(composite.clone()),
            None if self.left_out.contains(name.text) => {
                fail(name.span, format!("`{}` is no part of the automaton that is analysed", name.text))
            }
            None => unknown("automaton or set", name, self.composites.keys().chain(&self.regions.names)),
        }
    }

    fn assignment(&mut self, name: Name, scanner: &mut Scanner, network: &mut Network) -> Outcome<()> {
        if scanner.peek().is_some_and(|byte| byte.is_ascii_digit())
            || matches!(scanner.word(), "true" | "false")
        {
            return unknown("setting", name, TUNING_SETTINGS.split(' '));
        }
        let source = scanner.name("an automaton or a set of states")?;
        let has_command = scanner.eat(".");
        let value = match self.set(source) {
            Ok(set) if has_command => match scanner.name("a command")? {
                Name { text: "loc_union", span } => Operation::ForgetLocations(set.into()).at(span),
                Name { text: "merge_splitted", .. } => set,
                other => return no_such_command(other, OF_SETS),
            },
            Ok(set) => set,
            Err(_) if has_command => self.of_automaton(source, scanner, network)?,
            Err(_) => return self.composition(name, source, scanner),
        };
        let set = self.regions.number(name.text);
        self.emit(Command::Assign(set, value), name.span);
        Ok(())
    }

    fn composition(&mut self, name: Name, first: Name, scanner: &mut Scanner) -> Outcome<()> {
        let mut members = Vec::new();
        while scanner.eat("&") {
            members.push(scanner.name("an automaton")?);
        }
        if members.iter().chain([&first]).any(|member| self.left_out.contains(member.text)) {
            self.left_out.insert(name.text.into());
            return Ok(());
        }
        let mut whole = self.named_composite(first)?;
        let mut initial = vec![whole.initial];
        for member in members {
            let part = self.named_composite(member)?;
            if part.parts.iter().any(|at| whole.parts.contains(at)) || part.direction != whole.direction {
                return fail(
                    member.span,
                    format!("`{}` repeats an automaton, or runs the other way in time", member.text),
                );
            }
            whole.parts.extend(part.parts);
            whole.variables.extend(part.variables);
            initial.push(part.initial);
        }
        whole.initial = Logic::junction(true, initial, name.span);
        self.define(name, whole);
        Ok(())
    }

    /// Reads what follows `= automaton.`.
    fn of_automaton(&mut self, name: Name, scanner: &mut Scanner, network: &mut Network) -> Outcome<Region> {
        let composite = self.named_composite(name)?;
        let start = scanner.position();
        if scanner.eat("{") {
            let states = self.states(&composite, scanner, network)?;
            scanner.expect("}")?;
            return Ok(Operation::Predicate(states).at(scanner.span_from(start)));
        }
        let command = scanner.name("`{` or a command")?;
        match command.text {
            "initial_states" => Ok(composite.initial),
            "get_invariants" => {
                let machines = composite.parts.iter().map(|at| &network.machines[*at]);
                let invariants = machines.flat_map(|machine| {
                    let locations = machine.locations.iter().enumerate();
                    locations.map(|(at, location)| machine.is_in(&[at]).implies(location.invariant))
                });
                Ok(Operation::Predicate(Term::all(invariants)).at(command.span))
            }
            "reachable" if scanner.peek() == Some(b'(') => {
                self.search(composite, Some(self.argument(scanner)?), name)
            }
            "reachable" => self.search(composite, None, name),
            "is_reachable" | "is_reachable_fb" => {
                let (target, reached) = (self.argument(scanner)?, self.search(composite, None, name)?);
                let met = Operation::And(vec![reached.clone(), target]).at(command.span);
                self.answer(Test::Empty(met), ["not reachable", "reachable"], command.span);
                Ok(reached)
            }
            _ => no_such_command(command, OF_AUTOMATA),
        }
    }

    fn search(&mut self, composite: Composite, from: Option<Region>, name: Name) -> Outcome<Region> {
        if self.is_searched && self.subject.as_ref().is_some_and(|subject| subject.parts != composite.parts) {
            return fail(name.span, "a script can search only one automaton or composition");
        }
        let from = from.unwrap_or_else(|| composite.initial.clone());
        let reached = Operation::Reach(composite.direction, from.into()).at(name.span);
        (self.subject, self.is_searched) = (Some(composite), true);
        Ok(reached)
    }

    fn on_automaton(
        &mut self,
        name: Name,
        command: Name,
        scanner: &mut Scanner,
        network: &mut Network,
    ) -> Outcome<()> {
        if is_among(IGNORED, command.text) && self.left_out.contains(name.text) {
            skip_arguments(scanner);
            return Ok(());
        }
        let mut composite = self.named_composite(name)?;
        match command.text {
            "reverse" if composite.direction == Direction::Forward => {
                composite.direction = Direction::Backward
            }
            "reverse" => composite.direction = Direction::Forward,
            "initial_states" => {
                // A copy, since the set may change before the search.
                let value = self.argument(scanner)?;
                let copy = self.regions.number(&format!("{}.initial_states", name.text));
                self.emit(Command::Assign(copy, value), command.span);
                composite.initial = Operation::Named(copy).at(command.span);
            }
            "add_label" => {
                scanner.expect("(")?;
                let label = network.labels.number(scanner.name("a label")?.text);
                scanner.expect(")")?;
                if !composite.parts.iter().any(|at| network.machines[*at].labels.contains(&label)) {
                    network.machines[composite.parts[0]].labels.insert(label);
                }
            }
            ignored if is_among(IGNORED, ignored) => skip_arguments(scanner),
            _ => return no_such_command(command, &format!("{ON_AUTOMATA} {IGNORED}")),
        }
        self.composites.insert(name.text.into(), composite);
        Ok(())
    }

    fn on_set(
        &mut self,
        set: usize,
        name: Name,
        command: Name,
        scanner: &mut Scanner,
        network: &Network,
    ) -> Outcome<()> {
        let (this, span) = (self.set(name)?, name.span.to(command.span));
        let assign = |operation: Operation| Command::Assign(set, operation.at(span));
        match command.text {
            "is_empty" => self.answer(Test::Empty(this), ["empty", "not empty"], span),
            "is_intersecting" => {
                let common = Operation::And(vec![this, self.argument(scanner)?]).at(span);
                self.answer(Test::Empty(common), ["disjoint", "intersecting"], span);
            }
            "contains" => {
                self.answer(Test::Subset(self.argument(scanner)?, this), ["contained", "not contained"], span)
            }
            "intersection_assign" => {
                self.emit(assign(Operation::And(vec![this, self.argument(scanner)?])), span)
            }
            "difference_assign" => {
                self.emit(assign(Operation::Diff(this.into(), self.argument(scanner)?.into())), span)
            }
            "loc_union" => self.emit(assign(Operation::ForgetLocations(this.into())), span),
            "remove" | "project_to" => {
                scanner.expect("(")?;
                let find = |name: Name| match self.variables.get(name.text) {
                    Some(id) => Ok(*id),
                    None => unknown("variable", name, self.variables.keys()),
                };
                let listed =
                    scanner.names("a variable")?.into_iter().map(find).collect::<Outcome<Vec<_>>>()?;
                scanner.expect(")")?;
                let hidden = network.unknowns(|id, _| listed.contains(&id) == (command.text == "remove"));
                self.emit(assign(Operation::Hide(hidden, this.into())), span);
            }
            "print" | "save_con_fp" | "save_gen_fp" => {
                skip_arguments(scanner);
                self.emit(Command::Print { region: this, omitted: Vec::new() }, span);
            }
            _ => return no_such_command(command, ON_SETS),
        }
        Ok(())
    }

    /// Reads what follows `get_parameters`.
    fn print_parameters(&mut self, span: Span, scanner: &mut Scanner, network: &Network) -> Outcome<()> {
        scanner.expect("(")?;
        let set = self.set(scanner.name("a set of states")?)?;
        scanner.expect(",")?;
        if scanner.word() == "false" {
            return fail(span, "the parameters common to all locations are not supported; ask with `true`");
        }
        scanner.expect_word("true")?;
        let hidden: Vec<VarId> = network.unknowns(|_, role| role != Role::Constant);
        let region = Operation::Hide(hidden, set.into()).at(span);
        self.emit(Command::Print { region, omitted: (0..network.machines.len()).collect() }, span);
        scanner.expect(")")
    }
}
