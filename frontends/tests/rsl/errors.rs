//! Bad specifications are refused with their cause and its place.

use polytick_frontends::Request;

use crate::common::{errors, table};
use crate::{load_files, load_text, remarks};

#[test]
fn declarations() {
    table(
        r"
        value n : Nat = true ==> expected `Nat`, found `Bool` @ true
        value n : Nat = -1 ==> this value is not in `Nat` @ -1
        value n : Nat = 1 / 0 ==> division by zero @ 1 / 0
        value n : Nat = n axiom n = 1 ==> warning: this axiom is not checked: `n` is defined by itself
        value count : Nat = 1, m : Nat = cuont ==> unknown name `cuont`; did you mean `count`? @ cuont
        value n : Nat = 1, n : Int = 2 ==> `n` is declared twice with one type @ n
        value n : Nat = [1 +> 2](3) ==> a map is applied outside its domain @ [1 +> 2](3)
        value m : Int -m-> Int = [1 +> 2, 1 +> 3] ==> this map gives one key two values @ [1 +> 2, 1 +> 3]
        value n : Nat = case 1 of 2 -> 3 end ==> no pattern matches this value @ 1
        value f : Nat -~-> Nat f(n) is n pre n > 0, z : Nat = f(0) ==> the precondition of `f` does not hold @ f(0)
        value f : Nat -> Nat f(n) as r post r > n ==> functions defined by `post` are not supported @ as
        value b : Bool = G(true) ==> `G` is only allowed in an LTL formula @ G
        type A = B, B = A-set value b : Bool = true ==> the type `A` is defined by itself @ A⏎the type `B` is defined by itself @ B
        type A == a | b(f : Nat) value n : Nat = f(a) ==> `f` is applied to a variant without that field @ f(a)
        type A == x, B == x axiom x = x ==> `x` is ambiguous here; give its type, as in `(x : T)` @ x
        type L = Nat-list ==> lists are not supported @ -list
        test_case 1 + 1 ==> warning: test cases are not run
        /* open ==> this comment is never closed with `*/`; comments nest @ /*
        ",
        remarks,
    );
}

#[test]
fn systems() {
    table(
        r"
        local x : Nat := 0 in x ⟹ x' = 1 end ==> expected `Bool`, found `Nat` @ x
        local x : Nat := 0 in true ⟹ x = 1 end ==> expected an update such as `x' = e`, found `=` @ =
        local x : Nat := 0 in true ⟹ x' = x' + 1 end ==> the new value of `x` depends on itself @ x' + 1
        local x : Nat, x : Nat in true ⟹ end ==> the variable `x` is declared twice @ x
        in i : Bool local x : Bool in x ⟹ i' = x end ==> `i` is an input, so no command can change it @ i'
        local s : Nat-set in true ⟹ end ==> this needs all values of `Nat`, but there are over 100000; use a finite subtype @ s
        variable x : Bool transition_rules A where [A] = A end ==> the rule `A` is inside itself, or inside 32 others @ A
        local x : Bool in x ⟹ end ltl_assertion [a] S |- U(x) ==> `U` takes 2 formulas @ U
        local x : Bool in x ⟹ end ltl_assertion [a] S |- x, [a] S |- x ==> the assertion `a` is declared twice @ a
        ",
        |system| errors(load_text(&format!("scheme M = class transition_system [S] {system} end"))),
    );
}

#[test]
fn files_and_options() {
    let request = Request::default();
    assert_eq!(errors(load_text("scheme M = class end")), "`M` has no `transition_system` @ M");
    assert!(errors(load_text("GONE scheme M = class end")).contains("GONE.rsl"));
    let cycle = [("A", "B scheme A = class end"), ("B", "A scheme B = class end")];
    assert!(errors(load_files(&cycle, &request)).ends_with("is in its own context @ A"));
    let any = Request { any: vec!["n".into()], ..request };
    assert_eq!(errors(load_files(&cycle, &any)), "`--any` does not apply to an RSL model");
}
