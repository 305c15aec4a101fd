//! What a request changes about a model.

use polytick_frontends::{Request, load_mhots};

use crate::support::{errors, result, table};

const MODEL: &str = "
    const N: int = 2
    const SIZE: int = 2 * N
    param RATE: real where RATE > 0
    process P[i in 0..N] {}
    process Gate { const WIDTH: int = 1 }
    var result: [real; SIZE] = [RATE * Gate.WIDTH; SIZE]
    lemma own: true
";

/// A request from words such as `N=3`, and `N` for an arbitrary constant.
fn overriding(words: &str) -> Request {
    let mut request = Request::default();
    for word in words.split(' ') {
        match word.split_once('=') {
            Some((name, value)) => request.set.push((name.into(), value.into())),
            None => request.any.push(word.into()),
        }
    }
    request
}

#[test]
fn constants_are_overridden() {
    table(
        "RATE=1/2 ==> [1/2, 1/2, 1/2, 1/2]
        RATE=N+1 N=1 Gate.WIDTH=3 ==> [6, 6]
        RATE=0 ==> fault: an initial condition does not hold
        RATE=1 N ==> fault: `N` has no value
        SISE=1 ==> --set: unknown constant `SISE`; did you mean `SIZE`?
        result ==> --any: `result` is a variable, not a constant
        N=1 N ==> --any: `N` is given more than once
        N=0.5 ==> expected `int`, found `real`; `floor` and `div` give integers @ 0.5
        N=SIZE ==> `N` is defined in terms of itself @ N
        N=1) ==> expected an operator or the end of the expression, found `)` @ )",
        |words| match load_mhots("m.mhots", MODEL, &overriding(words)) {
            Ok(model) => result(&model.system),
            refused => errors(refused),
        },
    );
}

#[test]
fn an_arbitrary_number_of_processes_is_at_least_one() {
    let system = load_mhots("m.mhots", MODEL, &overriding("N")).unwrap().system;
    let name = |id| system.variable(id).full_name();
    let assumed: Vec<_> =
        system.assumptions.iter().map(|given| given.term.named(&name).to_string()).collect();
    assert_eq!(assumed, ["0 < RATE", "1 <= N"]);
}

#[test]
fn candidates_replace_the_properties() {
    let folder = tempfile::tempdir().unwrap();
    let lemmas = folder.path().join("lemmas.mhots");
    let invariants = vec!["N > 0".into(), "N > 1".into()];
    let init = Some("result[0] > 1".into());
    let request = Request { invariants, lemmas: Some(lemmas.clone()), init, ..Request::default() };
    table(
        "const K: int = 1  fn big() -> bool = N > K  lemma own: big()  reachable r: big() ==> invariant invariant2 own r
        var x: int ==> a file of lemmas holds only properties, `fn`, and `const` without `where` @ var x: int",
        |text| {
            std::fs::write(&lemmas, text).unwrap();
            match load_mhots("m.mhots", MODEL, &request) {
                Ok(model) => {
                    assert_eq!(model.init.unwrap().checks.len(), 1);
                    model.system.properties.into_iter().map(|asked| asked.name).collect::<Vec<_>>().join(" ")
                }
                refused => errors(refused),
            }
        },
    );
}

#[test]
fn a_config_is_refused() {
    let request = Request { config: Some("query.cfg".into()), ..Request::default() };
    assert_eq!(errors(load_mhots("m.mhots", MODEL, &request)), "`--config` does not apply to a .mhots model");
}
