//! What transitions, rendezvous and flows do from the initial state.

use crate::support::{successors, system, table};

fn steps(prelude: &str, rows: &str) {
    table(rows, |items| successors(&system(&format!("{prelude}\n{items}"))));
}

const STORE: &str = "
    record Pair { left: int, right: int }
    enum Mode { slow, fast }
    var x: int in 0..=3 = 1
    var y: int in 0..=3 = 2
    var r: real = 0
    var mode: Mode = fast
    var a: [int; 3] = [0; 3]
    var pairs: [Pair; 2] = [Pair { left: 0, right: 0 }; 2]
    var q: seq<int, 2> = [5, 6]
    var empty: seq<int> = []
";

#[test]
fn assignments_are_simultaneous() {
    steps(
        STORE,
        "transition t { x := y; y := x } ==> x=2 y=1
        transition t { let next = x + 1⏎ x := next⏎ a[x] := next } ==> x=2 a=[0, 2, 0]
        transition t { pairs[x].right := 7; q[0] := 1 } ==> pairs=[#0(0, 0), #0(0, 7)] q=[1, 6]
        transition t when x > 1 { x := 0 } ==> stuck
        transition t { x := y + 2 } ==> fault: `x` would be 4, outside its range
        transition t { q := push(q, 1) } ==> fault: `q` leaves its range
        transition t { a[3] := 1 } ==> fault: index out of range
        transition t { let unused = 1 / r } ==> fault: division by zero
        transition t when r != 0 { r := 1 / r } ==> stuck
        process P[i in 0..2] { var n: int = i  transition t { P[1 - i].n := 9 } } ==> P.n=[0, 9] | P.n=[9, 1]",
    );
}

#[test]
fn a_branch_that_is_not_taken_writes_nothing() {
    steps(
        STORE,
        "transition t { if x == 1 { y := 0 } else { y := 3; r := 1 } } ==> y=0
        transition t { if x == 0 { y := 0 } else if x == 1 { r := 1 } else { y := 3 } } ==> r=1
        transition t { if x == 0 { y := 0 } if x == 1 { y := 3 } } ==> y=3
        transition t { if x == 1 { if y == 1 { r := 1 } else { r := 2 } } } ==> r=2
        transition t { match mode { slow => { x := 0 } fast => { y := 0 } } } ==> y=0
        transition t { if x == 0 { a[x] := 5 } a[y - 1] := 6 } ==> a=[0, 6, 0]
        transition t { if y > 2 { a[y + 1] := 5 } a[0] := 6 } ==> a=[6, 0, 0]
        transition t { if y < 3 { a[y] := 5 } a[0] := 6 } ==> a=[6, 0, 5]
        transition t { if !is_empty(empty) { empty[0] := 1 } } ==> same
        transition t { if x == 0 { q := [] } q[1] := 0 } ==> q=[5, 0]
        transition t { if x == 0 { q[1] := 0 } q := [1] } ==> q=[1]
        transition t { if x == 0 { pairs[0] := pairs[1] } pairs[0].left := 1 } ==> pairs=[#0(1, 0), #0(0, 0)]
        transition t { if r != 0 { r := 1 / r } } ==> same
        transition t { if x == 1 { a[y + 1] := 5 } } ==> fault: index out of range
        transition t { if x == 1 { y := 0 } if y == 2 { y := 1 } } ==> fault: `y` is given two different values in one step
        transition t { if x == 1 { a[x] := 5 } a[1] := 6 } ==> fault: `a` is given two different values in one step",
    );
}

#[test]
fn parameters_and_choices() {
    steps(
        STORE,
        "transition t(m: Mode, b: bool) when b { mode := m } ==> mode=0 | same
        transition t(k in 0..len(q)) { q := remove(q, k) } ==> q=[5] | q=[6]
        transition t(j: int in 0..y, k in 0..j) { x := k } ==> x=0
        transition t(d: real in [x, y]) when d > 3/2 { r := d } ==> r=2 | r=7/4
        transition t { x := any } ==> same | x=0 | x=2 | x=3
        transition t { x := any where x' > x } ==> x=2 | x=3
        transition t { x := any; y := any where x' + y' == 6 } ==> x=3 y=3
        transition t { y := 0; x := any where x' == y' } ==> x=0 y=0
        process P[i in 0..2] { var b: bool = false  transition t { b := any where b' } } ==> P.b=[false, true] | P.b=[true, false]
        init x < y  transition t {} ==> same
        process P[i in 0..2] { init i < x } ==> no start: an initial condition does not hold",
    );
}

#[test]
fn rendezvous() {
    steps(
        "process Train[i in 1..=2] { var near: bool = false  transition approach { near := true } }
        process Gate { var seen: int = 0  transition sense(who in 1..=2) { seen := who } }",
        "sync s(i in 1..=2): Train[i].approach, Gate.sense(i) ==> Train.near=[false, true] Gate.seen=2 | Train.near=[true, false] Gate.seen=1
        sync s: Train.approach, Gate.sense ==> Train.near=[true, true] Gate.seen=1 | Train.near=[true, true] Gate.seen=2
        sync s: Train[3].approach ==> no start: `Train` has no such member
        sync s: Gate.sense(3) ==> no start: this argument is outside its parameter's range
        sync s(i in Train, j in Train): Train[i].approach, Train[j].approach ==> no start: this process already takes part",
    );
    steps(
        "var ready: bool = true
        process A { var n: int = 0  transition one on go { n := 1 }  transition two on go { n := 2 } }",
        "process B { var n: int = 0  transition t on go { n := 1 } } ==> A.n=1 B.n=1 | A.n=2 B.n=1
        process B { transition t on go when !ready {} } ==> stuck
        transition t on go { ready := false } ==> ready=false A.n=1 | ready=false A.n=2
        process B[i in 0..2] { var n: int = 0  transition t when i == 1 { n := 1 } } sync s: A.go, weak B.t ==> A.n=1 B.n=[0, 1] | A.n=2 B.n=[0, 1]",
    );
}

#[test]
fn time() {
    steps(
        "var x: real = 0  var v: real = 1  var c: [real; 2] = [0; 2]",
        "flow x' = v  flow v' = 2 ==> tick x=2 v=3
        flow x' in [1/2, 2] ==> tick x=1/2 | tick x=2
        flow forall k in 0..2: c[k]' = k + 1 ==> tick c=[1, 2]
        flow x' = 1 / c[0] ==> fault: division by zero
        flow c[2]' = 1 ==> fault: index out of range
        flow x' = 1  invariant x <= 1/2 ==> stuck
        flow x' = 1  tick to x >= 1  tick from x == 0 ==> tick x=1
        flow x' = 1  tick from x >= 1 ==> stuck
        flow x' = 1  urgent when x >= 1/2 ==> stuck
        flow x' = 1  urgent transition t(k in 0..2) when k > x { v := 0 } ==> v=0
        flow x' = 1  urgent transition t when x >= 1 { v := 0 } ==> tick x=1
        transition t when now > 0 {} ==> tick",
    );
}
