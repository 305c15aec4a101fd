//! Loading models from scratch files, and playing runs on them.

use polytick_frontends::{Diagnostics, Model, Request, load};
use polytick_ir::script::{Command, Operation, Region, Statement, Test};
use polytick_ir::{
    Action, Evaluator, Firing, Interpreter, Move, Num, Place, Role, State, System, Tick, Value, combinations,
};

/// Writes the files to one folder, and loads the first.
pub fn load_files(files: &[(&str, &[u8])], request: &Request) -> Result<Model, Diagnostics> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let config = request.config.as_ref().map(|name| folder.path().join(name));
    load(&folder.path().join(files[0].0), &Request { config, ..request.clone() })
}

/// The request of options such as `set a=1, any b, invariant x <= 1`.
pub fn request(options: &str) -> Request {
    let mut request = Request::default();
    for (option, value) in options.split(", ").filter_map(|option| option.split_once(' ')) {
        match option {
            "set" => request.set.extend(value.split_once('=').map(|(name, text)| (name.into(), text.into()))),
            "any" => request.any.push(value.into()),
            "invariant" => request.invariants.push(value.into()),
            "init" => request.init = Some(value.into()),
            "config" => request.config = Some(value.into()),
            _ => request.lemmas = Some(value.into()),
        }
    }
    request
}

/// Plays a run such as `p=1; wait 2 x=1; go y=3`, and describes where it ends: the variables, and
/// then the properties that fail there. The run gives open initial values, then time steps with
/// their rates and transitions with their chosen values. A value that it leaves out is 0.
pub fn play(loaded: &Result<Model, Diagnostics>, run: &str) -> String {
    let system = &loaded.as_ref().unwrap_or_else(|errors| panic!("{errors}")).system;
    let interpreter = Interpreter::new(system);
    let mut steps = run.split(';').map(str::trim);
    let start = steps.next().unwrap();
    let Ok(mut state) =
        interpreter.initial(|id, _| Some(given(start, &system.variable(id).full_name()).into()))
    else {
        return "no start".into();
    };
    for step in steps {
        match actions(system, &state, step).iter().find_map(|action| interpreter.step(&state, action).ok()) {
            Some(after) => state = after,
            None => return format!("no {step}"),
        }
    }
    describe(system, &state)
}

fn given(step: &str, name: &str) -> Num {
    let mut pairs = step.split(' ').filter_map(|word| word.split_once('='));
    pairs.find(|(key, _)| *key == name).map_or(Num::ZERO, |(_, value)| value.parse().unwrap())
}

fn actions(system: &System, state: &State, step: &str) -> Vec<Action> {
    let valued =
        |id| (Place { variable: id, path: Vec::new() }, given(step, &system.variable(id).full_name()));
    let words: Vec<_> = step.split(' ').collect();
    if words[0] == "wait" {
        let analog = system.declared().filter(|(_, variable)| variable.role == Role::Analog);
        let rates = analog.map(|(id, _)| valued(id)).collect();
        return vec![Action::Tick(Tick { duration: words[1].parse().unwrap(), rates, ends: true })];
    }
    let moves = |component: usize| -> Vec<Move> {
        let owner = &system.components[component];
        let here = state.values[owner.automaton.as_ref().unwrap().variable.index()].as_number().unwrap();
        let transitions = owner.transitions.iter().enumerate();
        transitions
            .filter(|(_, found)| found.name == words[0] && Num::int(found.edge.unwrap().0.into()) == *here)
            .map(|(transition, _)| Move { component, member: None, transition, arguments: Vec::new() })
            .collect()
    };
    let meeting = system.rendezvous.iter().position(|meeting| meeting.name == words[0]);
    let ways = match meeting.map(|at| &system.rendezvous[at].participants) {
        Some(seats) => {
            combinations(&seats.iter().map(|seat| moves(seat.component)).collect::<Vec<_>>()).unwrap()
        }
        None => (0..system.components.len()).flat_map(moves).map(|one| vec![one]).collect(),
    };
    let fire = |moves: Vec<Move>| {
        let open =
            moves.iter().flat_map(|one| &system.components[one.component].transitions[one.transition].chosen);
        let chosen = open.map(|place| valued(place.term.as_var().unwrap()));
        let chosen = chosen.map(|(place, value)| (place, Value::from(value))).collect();
        Action::Fire(Firing { rendezvous: meeting.map(|at| (at, Vec::new())), moves, chosen })
    };
    ways.into_iter().map(fire).collect()
}

fn describe(system: &System, state: &State) -> String {
    let values = system.variables.iter().zip(&state.values).map(|(variable, value)| {
        let number = value.as_number().unwrap();
        match variable.ty.kind() {
            polytick_ir::TypeKind::Enum { values, .. } => format!("@{}", values[number.to_usize().unwrap()]),
            _ => format!("{}={number}", variable.full_name()),
        }
    });
    let holds = |condition| Evaluator::of(state).checked_holds(condition).unwrap();
    let broken = system.properties.iter().filter(|property| !holds(property.condition().unwrap()));
    values.chain(broken.map(|property| format!("!{}", property.name))).collect::<Vec<_>>().join(" ")
}

/// The names of the properties, and then the script in a notation of no format.
pub fn outline(loaded: Result<Model, Diagnostics>) -> String {
    let model = loaded.unwrap_or_else(|errors| panic!("{errors}"));
    let properties: Vec<_> = model.system.properties.iter().map(|property| property.name.as_str()).collect();
    let script =
        model.script.as_ref().map(|script| Outline(&model.system, &script.names).block(&script.statements));
    format!("[{}] {}", properties.join(" "), script.unwrap_or("no script".into()))
}

struct Outline<'m>(&'m System, &'m [String]);

impl Outline<'_> {
    fn block(&self, statements: &[Statement]) -> String {
        let shown = statements.iter().map(|statement| match &statement.command {
            Command::Assign(name, value) => format!("{} = {}", self.1[*name], self.region(value)),
            Command::PrintText(text) => format!("{text:?}"),
            Command::Print { region, omitted } => format!("print{omitted:?} {}", self.region(region)),
            Command::PrintSize(region) => format!("size {}", self.region(region)),
            Command::PrintTrace { target, reached } => {
                format!("trace {} {}", self.region(target), self.1[*reached])
            }
            Command::If(test, a, b) => {
                format!("if {} {{{}}} {{{}}}", self.test(test), self.block(a), self.block(b))
            }
            Command::While(test, body) => format!("while {} {{{}}}", self.test(test), self.block(body)),
        });
        shown.collect::<Vec<_>>().join("; ")
    }

    fn test(&self, test: &Test) -> String {
        let list = |parts: &[Test]| parts.iter().map(|part| self.test(part)).collect::<Vec<_>>().join(", ");
        match test {
            Test::Empty(region) => self.call("empty", [region]),
            Test::Subset(inner, outer) => self.call("subset", [inner, outer]),
            Test::Not(inner) => format!("not {}", self.test(inner)),
            Test::All(parts) => format!("all({})", list(parts)),
            Test::Any(parts) => format!("any({})", list(parts)),
        }
    }

    fn call<'r>(&self, name: &str, arguments: impl IntoIterator<Item = &'r Region>) -> String {
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.region(argument)).collect();
        format!("{name}({})", arguments.join(", "))
    }

    fn region(&self, region: &Region) -> String {
        let name_of = |id| self.0.variable(id).full_name();
        match &region.operation {
            Operation::Predicate(term) if term.conjuncts().count() > 1 => "..".into(),
            Operation::Predicate(term) => term.named(&name_of).to_string(),
            Operation::Named(name) => self.1[*name].clone(),
            Operation::And(parts) => self.call("and", parts),
            Operation::Or(parts) => self.call("or", parts),
            Operation::Not(inner) => self.call("not", [&**inner]),
            Operation::Diff(a, b) => self.call("diff", [&**a, b]),
            Operation::WeakDiff(a, b) => self.call("weakdiff", [&**a, b]),
            Operation::Hull(inner) => self.call("hull", [&**inner]),
            Operation::Hide(hidden, inner) => {
                let names: Vec<_> = hidden.iter().map(|id| name_of(*id)).collect();
                self.call(&format!("hide[{}]", names.join(" ")), [&**inner])
            }
            Operation::ForgetLocations(inner) => self.call("anywhere", [&**inner]),
            Operation::Pre(inner) => self.call("pre", [&**inner]),
            Operation::Post(inner) => self.call("post", [&**inner]),
            Operation::Reach(direction, inner) => self.call(&format!("{direction:?}"), [&**inner]),
            Operation::Iterate { name, from, body } => {
                format!("iterate {} from {} {{{}}}", self.1[*name], self.region(from), self.block(body))
            }
        }
    }
}
