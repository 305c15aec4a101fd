//! What is refused, with which words, and where.

use crate::support::{errors, table, try_load};

fn refused(prelude: &str, rows: &str) {
    table(rows, |items| errors(try_load(&format!("{prelude}\n{items}"))));
}

const PRELUDE: &str = "
    const N: int = 2
    enum Pedal { accel, brake }
    record Point { x: real, y: real }
    var speed: real = 0
    var n: int = 0
    var pedal: Pedal = accel
    var o: option<int> = none
    var q: seq<real> = []
    process Car[i in 0..N] { var gap: real = 0  transition go(k in 0..2) {} }
";

#[test]
fn syntax() {
    refused(
        "",
        "var x = 1 ==> `x` needs a type, as in `x: int` @ x
        const N: int ==> expected `=` and a value (a constant without one is a `param`), found the end of the text @ int
        var in: int ==> expected a name, found the keyword `in` @ in
        lemma a: x = 1 ==> expected a declaration, found `=`; a comparison is written `==` @ =
        transition t when a and b {} ==> expected `{`, found `and`; a conjunction is written `&&` @ and
        transition t { x = 1 } ==> expected `:=`, found `=` @ =
        transtion t {} ==> expected a declaration such as `transition`, found `transtion` @ transtion
        flow x = 1 ==> expected `'`, as in `flow x' = 1`, found `=` @ =
        lemma a: 2x > 0 ==> `2x` is not a number such as 3, 0.25 or 7/2 @ 2x
        lemma a: if b { true } ==> expected `else`, found the end of the text @ }
        process P { var x: int ==> process `P` is never closed with `}` @ P
        process P { lemma a: true } ==> `lemma` cannot be inside a process @ lemma
        model a model b ==> the model already has a name @ model b
        /* open ==> this comment is never closed with `*/` @ /* open
        # note ==> unexpected `#`; a comment starts with `//` @ # note
        flow x’ = 1 ==> unexpected character `’` (U+2019); write `'` @ ’
        lemma a: 1 − 1 ≤ 0 ==> unexpected character `−` (U+2212); write `-` @ −⏎unexpected character `≤` (U+2264); write `<=` @ ≤
        var\u{a0}x: int ==> found a non-breaking or other special space (U+00A0); write a plain space @ \u{a0}",
    );
}

#[test]
fn parsing_goes_on_at_the_next_item() {
    refused(
        "",
        "lemma a: 1 +⏎lemma b: )⏎lemma c: true ==> expected an expression, found the keyword `lemma` @ +⏎expected an expression, found `)` @ )
        process P {⏎transition t { x := }⏎var : int⏎}⏎tick x ==> expected an expression, found `}` @ }⏎expected a name, found `:` @ :⏎expected `to` or `from`, found `x` @ x
        process P {⏎transition t { x := 1⏎transition u {}⏎} ==> expected an assignment or `}`, found the keyword `transition` @ 1
        process P[i 0..2] {⏎var x: int⏎}⏎var y: int ==> expected `in`, found `0` @ 0",
    );
}

#[test]
fn names() {
    refused(
        PRELUDE,
        "lemma a: sped > 0  lemma b: pedal == brak ==> unknown name `sped`; did you mean `speed`? @ sped⏎unknown name `brak`; did you mean `brake`? @ brak
        var p: Pedl ==> unknown type `Pedl`; did you mean `Pedal`? @ Pedl
        lemma a: Car[0].gaps > 0 ==> unknown variable `gaps`; did you mean `gap`? @ gaps
        lemma a: gap > 0 ==> `gap` belongs to a process; write `Car[i].gap` @ gap
        lemma a: lem(q) > 0 ==> unknown function `lem`; did you mean `len`? @ lem
        lemma a: Point { x: 0, y: 0 }.z > 0 ==> unknown field `z`; did you mean `x`? @ z
        var n: bool ==> `n` is declared twice @ n
        var brake: bool ==> `brake` is also a value of `Pedal` @ brake
        enum Other { brake } lemma a: brake == brake ==> `brake` is in several enums; write `Pedal.brake` or `Other.brake` @ brake
        lemma a: true  reachable a: true ==> `a` is declared twice @ a
        lemma well_defined: true ==> `well_defined` is the name of a built-in property @ well_defined
        const A: int = B  const B: int = A ==> `A` is defined in terms of itself @ A
        record List { next: option<List> } ==> `List` is defined in terms of itself @ List
        fn f(k: int) -> int = g(k)  fn g(k: int) -> int = f(k - 1) ==> `f` calls itself; a function cannot be recursive @ f
        fn f(k: int) -> int = j  lemma a: f(1) > 0  lemma b: f(2) > 0 ==> unknown name `j`; did you mean `N`? @ j",
    );
}

#[test]
fn types() {
    refused(
        PRELUDE,
        "transition t { n := speed; speed := true } ==> expected `int`, found `real`; `floor` and `div` give integers @ speed⏎expected `real`, found `bool` @ true
        const H: int = 4 / 2 ==> expected `int`, found `real`; `floor` and `div` give integers @ 4 / 2
        lemma a: pedal == 0 ==> expected `Pedal`, found `int` @ 0
        lemma a: pedal < brake ==> expected a number, found `Pedal` @ pedal
        lemma a: o + 1 > 0 ==> expected a number, found `option<int>`; `unwrap` or `match` it @ o
        lemma a: none == none ==> cannot tell the type of this `none`; give it one with `let` @ none
        fn unused() -> bool = 1 ==> expected `bool`, found `int` @ 1
        lemma a: min(1) > 0 ==> `min` takes 2 arguments, not 1 @ min(1)
        var a: [int; 2] = [1, 2, 3] ==> the array has size 2, but this has 3 items @ [1, 2, 3]
        var a: [int; 2] = [1, 0.5] ==> expected `[int; 2]`, found `[real; 2]` @ [1, 0.5]
        var a: [int; N] = [k for k in 1..=N] ==> expected `[int; N]`, found `[int; 1..=N]` @ [k for k in 1..=N]
        var p: Point = Point { x: 1 } ==> the field `y` is missing @ Point
        lemma a: match pedal { accel => true } ==> this `match` does not cover `brake` @ pedal
        lemma a: match o { none => true } ==> this `match` does not cover `some(_)` @ o
        lemma a: match n { 0 => true } ==> this `match` needs a last arm `_` @ n
        lemma a: match pedal { _ => true, brake => false } ==> an earlier arm already covers this @ brake
        lemma a: forall r in real: true ==> expected a range, an enum, `bool`, an array or a sequence @ real
        lemma a: n in [0, 5] ==> `[a, b]` could be an interval or two items here; write `a..=b` for the integers between, or name the items with `let` @ [0, 5]",
    );
}

#[test]
fn what_must_not_read_the_state() {
    refused(
        PRELUDE,
        "const C: real = speed ==> a constant may read only constants, not `speed` @ speed
        param C: real where C < now ==> an assumption may read only constants, not `now` @ C < now
        var a: [int; n] ==> the bounds of this type may read only constants, not `n` @ n
        process P[i in 0..N] { var k: int in 0..i } ==> the bounds of this type may read only constants, not an index or a parameter @ int in 0..i
        flow Car[n].gap' = 1 ==> the index of a flow may read only constants, not `n` @ Car[n].gap
        sync s: Car[0].go(n) ==> a `sync` may read only constants, not `n` @ Car[0].go(n)",
    );
}

#[test]
fn transitions_flows_and_syncs() {
    refused(
        PRELUDE,
        "transition t { N := 1 } ==> `N` is a constant, and cannot change @ N
        transition t { let m = n; m := 1 } ==> expected a variable, or an item or a field of one @ m
        transition t(p: Point) {} ==> a parameter is a `bool`, an enum, an `int in a..b` or a `real in [a, b]` @ Point
        transition t when n' > 0 {} ==> `'` stands only on the left of a flow, and in the `where` of an `any` @ n'
        transition t { if n > 0 { n := any } } ==> `any` cannot be in a branch; put the condition in its `where` @ n
        transition t { n := any; n := 1 } ==> this assigns what an `any` of the same transition chooses @ n := 1
        urgent transition t(d: real in [0, 1]) {} ==> an urgent transition needs finite parameters; use `urgent when` instead @ t
        urgent transition t on l {} ==> a synchronised transition cannot be urgent by its own guard; use `urgent when` @ t
        flow n' = 1 ==> only a `real` can flow, and this is `int` @ n
        var r: real in [0, 1]  flow r' = 1 ==> a real with a range cannot flow; bound it with an `invariant` instead @ r
        flow q[0]' = 1 ==> an item of a sequence cannot flow; keep it in an array or a process @ q[0]
        flow speed' = 1  flow speed' = 2 ==> this already has a flow; choose between rates with `if` or `match` @ speed
        sync s: Car[0].goo ==> unknown transition or label `goo`; did you mean `go`? @ Car[0].goo
        sync s: Cab[0].go ==> unknown process `Cab`; did you mean `Car`? @ Cab[0]
        sync s: Car[0].go, Car.go ==> this process already takes part @ Car.go
        sync s: weak Car.go ==> `go` takes 1 argument, not 0 @ Car.go
        process A { transition t on l {} } process B { transition u on l {} } sync s: A.l ==> this could never fire: a `sync` names its label, but none does for this process @ l",
    );
}

#[test]
fn errors_show_their_lines() {
    let shown = try_load("var x: int = 0\r\n\r\nlemma a: y > 0\r\nlemma b: x\r\n").unwrap_err().to_string();
    let expected = "\
error: unknown name `y`; did you mean `x`?
 --> m.mhots:3:10
  |
3 | lemma a: y > 0
  |          ^

error: expected `bool`, found `int`
 --> m.mhots:4:10
  |
4 | lemma b: x
  |          ^";
    assert_eq!(shown, expected);
}
