//! Text and stored forms, on systems that are built by hand.

use polytick_ir::{
    Action, Automaton, Component, Dynamics, Firing, Flow, Interpreter, Law, Num, Participant, Rendezvous,
    Role, Span, State, System, Term, Tick, Trace, Transition, Type, TypeKind, Update, VarId, Variable,
};
use polytick_record::{Entry, Notation, Recording, read_value, show_value, table, write_csv};

/// An automaton `A` with two edges called `go`, of which one sets `n`; a process `B` whose `go`
/// joins in and chooses `pick`; and a clock `c` with a rate from 1 to 2.
fn system() -> System {
    let mut system = System::default();
    let mut declare = |name, ty| system.declare(Variable::new(name, ty, Role::State, Some(Term::int(0))));
    declare("at", Type::enumeration("At", vec!["here".into(), "there".into()]));
    let n = declare("n", Type::int());
    let pick = declare("pick", Type::range(Term::int(0), Term::int(3)));
    let c = declare("c", Type::real());
    let span = Span::default();
    let go = Transition { label: Some(0), ..Transition::new("go", span) };
    let edge = Transition { edge: Some((0, 1)), ..go.clone() };
    let set = Update { when: Term::bool(true), place: n.into(), value: Term::int(7).into(), span };
    let law = Law::Rate { place: c, low: Term::int(1).into(), high: Term::int(2).into() };
    system.components = vec![
        Component {
            name: "A".into(),
            automaton: Some(Automaton { variable: VarId(0), locations: vec![Dynamics::default(); 2] }),
            transitions: vec![edge.clone(), Transition { updates: vec![set], ..edge }],
            ..Component::default()
        },
        Component {
            name: "B".into(),
            dynamics: Dynamics {
                flows: vec![Flow { binders: Vec::new(), law, span }],
                ..Dynamics::default()
            },
            transitions: vec![Transition { chosen: vec![pick.into()], ..go }],
            ..Component::default()
        },
    ];
    let joins =
        |component| Participant { component, member: None, label: 0, arguments: Vec::new(), weak: false };
    system.labels = vec!["go".into()];
    system.rendezvous = vec![Rendezvous {
        name: "go".into(),
        binders: Vec::new(),
        participants: vec![joins(0), joins(1)],
        span,
    }];
    system
}

fn command(system: &System, state: &State, text: &str) -> Result<Vec<Action>, String> {
    Notation::new(system).read_command(state, text, || Ok(Num::ONE))
}

fn initial(system: &System) -> State {
    Interpreter::new(system).initial(|_, _| None).unwrap()
}

/// Takes the second `go`, and ends inside a time step.
fn trace(system: &System) -> Trace {
    let start = initial(system);
    let is_second =
        |action: &Action| matches!(action, Action::Fire(Firing { moves, .. }) if moves[0].transition == 1);
    let go = command(system, &start, "go(pick = 2)").unwrap().into_iter().find(is_second).unwrap();
    let Action::Tick(tick) = command(system, &start, "tick(1/2)").unwrap().remove(0) else {
        panic!("not a tick")
    };
    let inside = Action::Tick(Tick { ends: false, ..tick.clone() });
    Interpreter::new(system).run(&start, vec![go, inside.clone(), inside], vec![tick]).unwrap()
}

#[test]
fn values_read_back_as_they_are_shown() {
    let pid = Type::new(TypeKind::Opaque { name: "Pid".into(), stem: "p".into(), size: Term::int(2) });
    let fields =
        vec![("a".into(), Type::real()), ("b".into(), Type::option(pid)), ("c".into(), Type::bool())];
    let ty = Type::seq(Type::record("Msg", fields), None);
    for text in ["[]", "[Msg { a: -19/2, b: none, c: true }, Msg { a: 1, b: some(p2), c: false }]"] {
        assert_eq!(show_value(&read_value(text, ty).unwrap(), ty), text);
    }
    for text in [
        "",
        "[",
        "[,]",
        "x[]",
        "[Msg {}]",
        "[Msg { a: 1, a: 1, c: true }]",
        "[Msg { a: 1, b: some, c: true }]",
    ] {
        assert!(read_value(text, ty).is_err(), "{text}");
    }
}

#[test]
fn a_trace_survives_storage() {
    let system = system();
    let (notation, trace) = (Notation::new(&system), trace(&system));
    let entries = notation.record(&trace);
    assert_eq!(entries[1].moves, ["A.go", "B.go"]);
    assert_eq!(entries[2].rates["c"], "3/2");
    let stored = Recording::parse(&serde_json::to_string(&entries).unwrap()).unwrap();
    assert_eq!(notation.replay(&stored.runs[0].entries).unwrap(), trace);
}

#[test]
fn choices_and_durations_can_be_left_to_the_states() {
    let system = system();
    let (notation, trace) = (Notation::new(&system), trace(&system));
    let mut entries = notation.record(&trace);
    entries[1].chosen.clear();
    entries[2].duration = None;
    assert_eq!(notation.replay(&entries).unwrap(), trace);
}

#[test]
fn a_misfit_names_its_step_and_field() {
    type Tamper = fn(&mut Entry);
    let system = system();
    let notation = Notation::new(&system);
    let cases: [(usize, &str, Tamper); 10] = [
        (0, "state", |entry| entry.state["n"] = "1".into()),
        (1, "state", |entry| entry.state["n"] = "8".into()),
        (1, "moves", |entry| entry.moves[1] = "B.stop".into()),
        (1, "action", |entry| entry.moves.reverse()),
        (1, "action", |entry| entry.action = "stop".into()),
        (1, "chosen", |entry| entry.chosen["pick"] = "1/2".into()),
        (1, "fault", |entry| entry.fault = Some("made up".into())),
        (2, "rates", |entry| entry.rates.clear()),
        (2, "time", |entry| entry.time = "9".into()),
        (3, "completion", |entry| entry.completion.clear()),
    ];
    for (step, field, tamper) in cases {
        let mut entries = notation.record(&trace(&system));
        tamper(&mut entries[step]);
        let misfit = notation.replay(&entries).unwrap_err();
        assert_eq!((misfit.step, misfit.field), (step, field), "{misfit}");
    }
}

#[test]
fn commands_read_back_and_refuse_what_they_cannot_use() {
    let system = system();
    let start = initial(&system);
    for text in ["go(pick = 3)", "tick(4, c = 11/10)"] {
        assert_eq!(
            Notation::new(&system).show_command(&start, &command(&system, &start, text).unwrap()[0]),
            text
        );
    }
    for text in
        ["og", "go(1)", "go(n = 1)", "tick(1, 2)", "tick(1, n = 1)", "tick(1, c = 1, c = 2)", "tick(1", "]["]
    {
        assert!(command(&system, &start, text).is_err(), "{text}");
    }
}

#[test]
fn a_table_shows_changes_and_folds_ticks() {
    let system = system();
    let entries = Notation::new(&system).record(&trace(&system));
    let expected = "  step  time  action         changes
     0     0  init           at = here, n = 0, pick = 0, c = 0
     1     0  go             at = there, n = 7, pick = 2
   2-3     1  2 x tick(1/2)  c = 3/2
";
    assert_eq!(table(&entries, &[]), expected);
    assert_eq!(table(&entries, &[2]).lines().count(), 5);
}

#[test]
fn csv_keeps_numbers_numbers_and_text_text() {
    let state = [("=a", "-19/2"), ("b", "-3"), ("c", "@SUM(A1)"), ("d", "[1, 2]"), ("e", "1/10")];
    let state = state.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
    let mut out = Vec::new();
    write_csv(&[Entry { action: "+go".into(), time: "1/2".into(), state, ..Entry::default() }], &mut out)
        .unwrap();
    let expected = "step,time,action,'=a,b,c,d,e\n0,0.5,'+go,-9.5,-3,'@SUM(A1),\"[1, 2]\",0.1\n";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}
