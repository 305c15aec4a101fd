//! What expressions mean, and when they are defined.

use polytick_ir::Claim;

use crate::support::{result, system, table};

const PRELUDE: &str = "
    const N: int = 3
    enum Colour { red, green, blue }
    enum Light { off, red }
    record Point { x: real, y: int }
    type Digit = int in 0..=9
    var zero: int = 0
    var a: [int; N] = [10, 20, 30]
    var q: seq<int, 5> = [4, 5, 6]
    var empty: seq<int>= []
    var nothing: option<int> = none
    var seven: option<int> = some(7)
    var shade: Colour = green
    process P[i in 1..=N] { var n: int = i * i  fn twice() -> int = 2 * n + i }
    process Gate { const WIDTH: int = 2  var open: bool = true }
    fn successor(d: Digit) -> Digit = d + 1
    fn total() -> int { sum k in a: k }
    fn größer(s: seq<int>, bound: int) -> bool = exists k in s: k > bound
";

/// Rows are `type = expression`.
fn values(rows: &str) {
    table(rows, |declared| result(&system(&format!("var result: {declared}\n{PRELUDE}"))));
}

#[test]
fn arithmetic_is_exact() {
    values(
        "real = 0.1 + 0.2 ==> 3/10
        real = 1 + 2 * 3 - 8 / 4 / 4 ==> 13/2
        real = 1e-3 * 1_000 - -2 ==> 3
        int = 10 - 3 - 2 ==> 5
        int = (zero - 7) div 2 ==> -4
        int = (zero - 7) % N ==> 2
        int = 7 % -N ==> -2
        real = 7.5 % 2 ==> 3/2
        int = min(4, N, 9) + max(N, 1) + abs(zero - 5) ==> 11
        [int; 2] = [floor(zero - 1/2), ceil(zero + 1/2)] ==> [-1, 1]
        int = 9223372036854775807 + N ==> 9223372036854775810
        real = now ==> 0",
    );
}

#[test]
fn logic_and_quantifiers() {
    values(
        "bool = 0 <= zero < N <= 3 ==> true
        bool = 0 < N < 2 ==> false
        bool = N == 3 || N == 4 && zero == 1 ==> true
        bool = zero == 1 implies zero == 2 implies zero == 3 ==> true
        bool = zero == 0 || N == 0 implies N == 0 ==> false
        bool = forall i in 0..N, j in 0..i: a[j] < a[i] ==> true
        bool = exists i in 0..zero: true ==> false
        bool = N == 3 && exists c in Colour: c == blue && c != shade ==> true
        int = count b in bool, c in Colour: b ==> 3
        int = sum i in P: P[i].n ==> 14
        int = sum k in 0..len(q): k * q[k] ==> 17
        int = let count = 2; let sum = count + 1; count * sum ==> 6
        [bool; 4] = [5 in q, 7 in q, N in 0..3, N in 0..=3] ==> [true, false, false, true]
        [bool; 3] = [1/2 in [0, 1], shade in [red, blue], N in [1, 3, 5]] ==> [true, false, true]
        bool = 12 in Digit ==> false",
    );
}

#[test]
fn choices_and_functions() {
    values(
        "real = if N < 2 { 1 } else if N < 4 { 1/2 } else { 3 } ==> 1/2
        int = match shade { red | blue => 1, green => 2 } ==> 2
        int = match N { 1 => 10, N => 20, _ => 30 } ==> 20
        int = match Gate.open { false => 0, true => Gate.WIDTH } ==> 2
        int = match seven { none => 0, some(v) => v + 1 } ==> 8
        int = match nothing { some(v) => v, _ => -1 } ==> -1
        bool = (if N > 5 { none } else { some(7) }) == seven ==> true
        Light = red ==> 1
        bool = red == shade || Light.red == off ==> false
        int = successor(successor(N)) + total() ==> 65
        int = P[2].twice() ==> 10
        [int; 1..=N] = P.n ==> [1, 4, 9]
        bool = größer(q, 5) && !größer([1, 2], 5) ==> true",
    );
}

#[test]
fn structures() {
    values(
        "[real; N] = [1, 1/2, 0] ==> [1, 1/2, 0]
        [int; 1..=N] = [7; N] ==> [7, 7, 7]
        [[int; 2]; Colour] = [[0; 2]; Colour] ==> [[0, 0], [0, 0], [0, 0]]
        int = [k * k for k in 2..=4][3] ==> 9
        int = let t: [int; 1..=N] = [5, 6, 7]; t[1] + len(t) ==> 8
        [int; N] = replace(a, 1, 0) ==> [10, 0, 30]
        bool = a == [10, 20, 30] && [] == empty && q != [4, 5] ==> true
        Point = Point { y: 2, x: 1/2 } ==> #0(1/2, 2)
        real = Point { x: 3, y: 2 }.x / 2 ==> 3/2
        seq<int> = push(insert(remove(q, 1), 0, 1), 9) ==> [1, 4, 6, 9]
        seq<real> = push([1], 1/2) ==> [1, 1/2]
        seq<int> = [first(q), last(q), len(rest(q))] ==> [4, 6, 2]
        seq<option<real>> = [none, some(1)] ==> [#0(), #1(1)]
        int = unwrap(seven) + unwrap_or(nothing, 1) ==> 8
        bool = is_some(seven) && is_none(nothing) && is_empty(empty) && contains(a, 20) ==> true",
    );
}

#[test]
fn undefined_expressions_are_faults() {
    values(
        "real = 0 * (1 / zero) ==> fault: division by zero
        int = 1 % zero ==> fault: division by zero
        int = a[N] - a[N] ==> fault: index out of range
        int = q[zero - 1] ==> fault: index out of range
        int = P[zero].n ==> fault: `P` has no such member
        int = first(empty) ==> fault: `first` of an empty sequence
        int = last(empty) ==> fault: `last` of an empty sequence
        seq<int> = remove(q, 3) ==> fault: index out of range
        seq<int> = insert(q, 4, 0) ==> fault: index out of range
        int = unwrap(nothing) ==> fault: `unwrap` of `none`
        int = successor(zero - 1) ==> fault: the argument `d` of `successor` is outside its range
        int = successor(9) ==> fault: the result of `successor` is outside its range
        int = let d: Digit = a[0]; 1 ==> fault: `d` is outside its range
        [int; N] = [1, 2] ==> fault: the array has size N, but this has 2 items
        [int; N div (N - 3)] = [] ==> fault: division by zero
        bool = forall i in 0..N: a[i] < a[i + 1] ==> fault: index out of range
        [int; N] = [a[i - 1] for i in 0..N] ==> fault: index out of range
        real = a[9] / zero ==> fault: index out of range",
    );
}

#[test]
fn what_is_not_evaluated_is_no_fault() {
    values(
        "bool = zero != 0 && 1 / zero > 0 ==> false
        bool = 1 / zero > 0 && zero != 0 ==> fault: division by zero
        bool = N > 5 || zero == 0 || N > 6 || 1 / zero > 0 ==> true
        bool = N > 5 || zero == 1 || N > 6 || 1 / zero > 0 ==> fault: division by zero
        bool = N > 0 implies zero > 0 implies a[9] > 0 ==> true
        bool = 0 < zero < 1 / zero ==> false
        real = if zero == 0 { 0 } else if 1 / zero > 0 { a[9] } else { a[8] } ==> 0
        real = if zero == 1 { 0 } else { 1 / zero } ==> fault: division by zero
        int = match nothing { some(v) => 1 div v, none => 2 } ==> 2
        bool = forall i in 0..N: i > 0 implies a[i - 1] < a[i] ==> true
        bool = forall i in 0..zero: a[9] > 0 ==> true
        bool = forall i in 0..zero, j in 0..a[9]: true ==> true",
    );
}

#[test]
fn declared_ranges_spare_checks_and_implications_have_premises() {
    table(
        "forall i in 1..N: a[i - 1] < a[i] ==> 0 checks, no premise
        forall k in 0..len(q): q[k] > 0 ==> 0 checks, no premise
        forall i in 0..N: a[i + 1] > 0 ==> 1 checks, no premise
        zero > 0 implies a[zero] > 0 ==> 1 checks, premise false
        forall i in 0..N: forall j in 0..N: a[i] > a[j] implies i > j ==> 0 checks, premise true
        forall i in 0..N: a[i] > 30 implies false ==> 0 checks, premise false",
        |lemma| {
            let system = system(&format!("{PRELUDE} lemma l: {lemma}"));
            let Claim::Always { condition, premise } = &system.properties[0].claim else { unreachable!() };
            let start = polytick_ir::Interpreter::new(&system).initial(|_, _| None).unwrap();
            let holds = premise.map(|premise| polytick_ir::Evaluator::of(&start).holds(premise).unwrap());
            let premise = holds.map_or("no premise".into(), |holds| format!("premise {holds}"));
            format!("{} checks, {premise}", condition.checks.len())
        },
    );
}
