//! How terms group, their sorts, and their printed form.

use polytick_frontends::cafe::spec::{Builtin, BuiltinSort, Form, Module};
use polytick_ir::{Num, Span};

use super::common::table;
use super::{flattened, parse, sorted};

fn module() -> Module {
    let text = "mod M { pr(RAT) [Pid < Row] [Map] [Peano] [Rat < Time]
        ops p q : -> Pid  op nil : -> Row  op nil : -> Map  op 0 : -> Peano  op s : Peano -> Peano
        op __ : Row Row -> Row {assoc idr: nil}  op _|_ : Pid Row -> Row  op _#_ : Row Row -> Row
        pred _sub_ : Row Row  op top : Row -> Pid  op both : Map Map -> Map
        op _,_ : Map Map -> Map {assoc comm}  op _|->_ : Pid Nat -> Map {prec: 35}
        op _[_] : Map Pid -> Nat  op _[_] :=_ : Map Pid Nat -> Map  op _**_ : Nat Nat -> Nat {prec: 20}
        op oo : -> Time  op _+_ : Time Time -> Time  ops x y : -> Rat  op m : -> Map  var P : Pid }";
    flattened(text, "M")
}

#[test]
fn terms_group_by_precedence_and_sort() {
    let module = module();
    table(
        "7 - 2 - 1 ==> (7 - (2 - 1)) : Int
        7 - 2 + 1 ==> (7 - (2 + 1)) : Int
        8 / 2 / 2 ==> ((8 / 2) / 2) : NzRat
        - 1/2 * x * x + y ==> (((- 1/2) * (x * x)) + y) : Rat
        -3 + 4/2 ==> (-3 + 2) : Int
        oo + x * 2 ==> (oo + (x * 2)) : Time
        2 ** 3 * 4 ==> ((2 ** 3) * 4) : Nat
        x < y = true ==> ((x < y) = true) : Bool
        not x = y and true or false implies true iff false ==> (((((not (x = y)) and true) or false) implies true) iff false) : Bool
        true implies false implies true ==> (true implies (false implies true)) : Bool
        p q P sub nil ==> ((p (q P)) sub nil) : Bool
        p | q | nil ==> (p | (q | nil)) : Row
        nil | nil ==> (nil | nil) : Row
        if true then p else p q fi ==> (if true then p else (p q) fi) : Row
        if true then 1 else -1 fi ==> (if true then 1 else -1 fi) : NzInt
        p |-> 1 , q |-> 2 ==> ((p |-> 1) , (q |-> 2)) : Map
        m[p] := 3 ==> (m [ p ]:= 3) : Map
        s(0) + 1 ==> ((s 0) + 1) : NzNat
        (s(0)):Peano ==> s(0) : Peano
        (nil) : Map ==> nil : Map
        Q:Row sub Q . ==> (Q sub Q) : Bool
        P:Nat + P ==> (P + P) : Nat",
        |text| parse(&module, text).map_or_else(|error| error, |term| sorted(&module, &term)),
    );
}

#[test]
fn a_term_without_one_reading_is_refused() {
    let module = module();
    table(
        "p # q # p ==> this is ambiguous: it could be `p # (q # p)` or `(p # q) # p` @ p # q # p
        top(nil) = top(p # q # p) ==> this is ambiguous: it could be `p # (q # p)` or `(p # q) # p` @ p # q # p
        nil ==> this is ambiguous: it could be `(nil):Row` or `(nil):Map` @ nil
        top(m) ==> this term of sort `Map` does not fit here, before `)`; check the arguments of the operator around it, or add parentheses @ m
        x + ==> the term is not complete @ +
        x + * y ==> the term cannot go on with `*` @ *
        tpo(p) ==> unknown name `tpo`; did you mean `top`? @ tpo
        X:Pdi ==> unknown sort `Pdi`; did you mean `Pid`? @ X:Pdi
        X:Pid = X:Row ==> `X` is of sort `Pid` here @ X:Row
        x + 1.5 ==> `1.5` is not a whole number or a fraction such as `3/2` @ 1.5
        . ==> a term is missing here @ .",
        |text| parse(&module, text).map_or_else(|error| error, |term| sorted(&module, &term)),
    );
}

#[test]
fn printing_keeps_the_parentheses_that_matter() {
    let module = module();
    table(
        "top((p)) ==> top(p)
        ((p q) (q p)) ==> p q q p
        (x * y) + (x * (y + 1)) ==> x * y + x * (y + 1)
        7 - 2 - 1 ==> 7 - (2 - 1)
        (not (x < y)) and (P = P) ==> not x < y and P:Pid = P
        both((m , m),nil) ==> both((m , m),nil)
        (nil):Row = p ==> (nil):Row = p
        (0):Peano ==> (0):Peano
        (if true then (x + 1) else y fi) < 2 ==> if true then x + 1 else y fi < 2",
        |text| {
            let term = parse(&module, text).unwrap();
            assert_eq!(parse(&module, &module.print(&term)), Ok(term.clone()));
            module.print(&term)
        },
    );
}

#[test]
fn terms_are_built_as_they_are_parsed() {
    let mut module = module();
    let rat = module.builtin_sort(BuiltinSort::Rat).unwrap();
    let limit = module.add_constant("limit", rat);
    let add = |arguments| module.apply(module.builtin(Builtin::Add).unwrap(), arguments, Span::default());
    let small = add(vec![module.number(Num::int(1)), module.number(Num::int(2))]);
    assert_eq!(sorted(&module, &small), "(1 + 2) : NzNat");
    let sum = add(vec![small, module.apply(limit, Vec::new(), Span::default())]);
    assert!(matches!(sum.form(), Form::Apply(_, operands) if operands.len() == 3));
    assert_eq!(parse(&module, "1 + 2 + limit"), Ok(sum));
}
