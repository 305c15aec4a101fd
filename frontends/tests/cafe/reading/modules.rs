//! Imports, parameters, views, renaming and passages.

use std::sync::Arc;

use polytick_frontends::cafe::spec::{Builtin, Module};

use super::common::table;
use super::{SAMPLE, equations, flattened, parse, sorted, try_read};

fn named(module: &Module, name: &str) -> Vec<usize> {
    module.operators.iter().filter(|op| op.name == name).map(|op| op.ranks.len()).collect()
}

#[test]
fn an_instance_has_the_equations_under_the_new_names() {
    let module = flattened(SAMPLE, "LIFT");
    assert_eq!(
        equations(&module),
        [
            "call(I,none) = I",
            "call(I,(J ; R)) = (I ; (J ; R)) if (I < J)",
            "call(I,(J ; R)) = (J ; call(I,R)) if (not (I < J))",
            "head(none) = 0",
            "calls(press(N,S)) = call(N,calls(S))",
            "height(skip(N,S)) = (if (N = 0) then 0 else (height(S) + (1/2 * N)) fi) if (calls(S) :is Nat)",
            "(height(S) < 9) = true (inert)",
        ]
    );
    assert_eq!(sorted(&module, &parse(&module, "head(R) ; I").unwrap()), "(head(R) ; I) : Calls");
    let sort =
        |name| module.sorts.iter().find(|sort| sort.name == name).map(|sort| (sort.hidden, sort.tight));
    assert_eq!(["Sys", "Calls", "Item"].map(sort), [Some((true, false)), Some((false, true)), None]);
    let operator = |name| module.operators.iter().find(|op| op.name == name).unwrap();
    let identity = operator("_;_").identity.as_ref().unwrap();
    assert_eq!((module.print(&identity.element).as_str(), identity.matches), ("none", true));
    assert!(operator("_;_").ranks[0].constructor && operator("skip").ranks[0].behavioural);
}

#[test]
fn modules_are_listed_in_order() {
    let specification = try_read(SAMPLE).unwrap();
    let listed = specification.modules().iter().map(|module| (module.name.as_str(), module.parameterised));
    assert_eq!(listed.collect::<Vec<_>>(), [("ORDER", false), ("SORTED", true), ("LIFT", false)]);
    let unknown = specification.flatten(&["LITF"]).unwrap_err();
    assert_eq!(unknown.message, "unknown module `LITF`; did you mean `LIFT`?");
}

#[test]
fn what_is_imported_twice_is_there_once() {
    let text = "mod BOX(E :: TRIV) { [Box] op box : Elt -> Box op get : Box -> Elt eq get(box(X:Elt)) = X . }
        mod A { pr(BOX(NAT)) } mod B { ex(BOX(NAT)) [Box] us(A) } mod C { inc(BOX(BOOL)*{sort Box -> Flag}) }";
    let specification = try_read(text).unwrap();
    let same = specification.flatten(&["A", "B"]).unwrap();
    assert_eq!((same.equations.len(), named(&same, "box")), (1, vec![1]));
    let different = specification.flatten(&["B", "C"]).unwrap();
    assert_eq!((different.equations.len(), named(&different, "box")), (2, vec![1, 1]));
}

#[test]
fn ranks_of_related_sorts_are_one_operator() {
    let text = "mod M { pr(NAT) [Time] [Pid] op _<_ : Time Time -> Bool  op _<_ : Pid Pid -> Bool
        pred _=_ : Pid Pid {comm}  [Nat < Time]  op _&_ : Pid Pid -> Pid  op _&_ : Pid Pid -> Pid {comm} }";
    let module = flattened(text, "M");
    assert_eq!([named(&module, "_<_"), named(&module, "_=_")], [vec![3, 1], vec![0]]);
    assert_eq!(module.operator(module.builtin(Builtin::Less).unwrap()).ranks.len(), 3);
    assert!(!module.operators.iter().any(|op| op.name == "_&_" && op.comm));
}

#[test]
fn parameters_take_arguments_in_every_form() {
    let library = "mod PAIR(L :: TRIV, R :: TRIV) { [Pair] op <_;_> : Elt.L Elt.R -> Pair op left : Pair -> Elt.L }
        mod ONE { [One] op one : -> One } mod TWO { [A B] op b : -> B } mod BEE principal-sort B { pr(TWO) }
        mod* POINTED { ex(TRIV) op point : -> Elt } mod START(P :: POINTED) { op start : -> Elt }
        mod TWIN(T :: TRIV) { pr(PAIR(T, T) * {op left -> first}) } view V from TRIV to TWO { sort Elt -> B }";
    table(
        "red in PAIR(ONE, NAT) : left(< one ; 1 >) . ==> left((< one ; 1 >)) : One
        red in PAIR(R <= ONE, L <= V) : left(< b ; one >) . ==> left((< b ; one >)) : B
        red in PAIR(L <= INT)(R <= BEE) : left(< 1 ; b >) . ==> left((< 1 ; b >)) : Int
        red in PAIR(TWO{sort Elt -> B}, view to ONE {}) : < b ; one > . ==> (< b ; one >) : Pair
        make N (TWIN(RAT)) select N . red first(< 1 ; 2 >) . ==> first((< 1 ; 2 >)) : Rat
        red in START(ONE{op point -> one}) : start . ==> start : One
        red in ONE*{sort One -> Unit, op one -> u} + NAT : u . ==> u : Unit
        red in START(ONE) : start . ==> `ONE` has no operator `point` that fits `point` of `P` @ START(ONE)
        red in TWIN(TWO) : b . ==> which sort of `TWO` stands for `Elt`? Say so in a view @ TWIN(TWO)
        red in TWIN(U <= ONE) : b . ==> unknown parameter `U`; did you mean `T`? @ U
        red in TWIN(ONE, ONE) : b . ==> `TWIN` has no parameter left for this @ ,
        red in TWIN(ONE{sort El -> One}) : b . ==> in the view for `T`: unknown sort `El`; did you mean `Elt`? @ TWIN(ONE{sort El -> One})",
        |command| match try_read(&format!("{library}\n{command}")) {
            Ok(specification) => sorted(&specification.passages[0].module, &specification.passages[0].term),
            Err(error) => error,
        },
    );
}

#[test]
fn a_passage_has_the_module_as_it_stands() {
    let text = "mod M { [S] ops a b : -> S var X : S } select M .
        open M . red a . red X . eq a = b . red a . close red a .";
    let passages = try_read(text).unwrap().passages;
    assert_eq!(
        passages.iter().map(|passage| passage.module.equations.len()).collect::<Vec<_>>(),
        [0, 0, 1, 0]
    );
    assert!(Arc::ptr_eq(&passages[0].module, &passages[1].module));
}

#[test]
fn one_side_of_an_equation_settles_the_other() {
    let text = "mod M { [S T] op nil : -> S op nil : -> T op f : S -> T vars X Y : S
        eq f(nil) = nil . eq f(X) = f(Y) . eq X = nil . }";
    assert_eq!(equations(&flattened(text, "M")), ["f(nil) = nil", "f(X) = f(Y) (inert)", "X = nil (inert)"]);
}
