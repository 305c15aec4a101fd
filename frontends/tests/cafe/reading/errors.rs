//! What is refused, and what gets a warning.

use polytick_frontends::cafe::read::read;
use polytick_ir::Sources;

use super::common::table;
use super::{placed, try_read};

fn refusal(text: &str) -> String {
    try_read(text).map_or_else(|error| error, |_| "accepted".into())
}

#[test]
fn bad_declarations_name_their_cause() {
    table(
        "op g : Sx -> S ==> unknown sort `Sx`; did you mean `S`? @ Sx
        op g: S -> S ==> expected ` : ` after the operator's name, with a space on each side @ op
        op _+_ : S -> S ==> `_+_` has 2 underscores, but 1 argument @ _+_
        op _ : S -> S ==> an operator needs more of a name than `_` @ _
        op g : S -> S {asoc} ==> unknown attribute `asoc`; did you mean `assoc`? @ asoc
        op g : S -> S {assoc} ==> `assoc` and `idem` need two arguments and a result of related sorts @ }
        op g : S Bool -> S {comm} ==> `comm` needs two arguments of related sorts @ }
        op g : S S -> S {id: true} ==> expected a term of sort `S`, found one of `Bool` @ true
        op g_ : S -> S {prec: 300} ==> expected a precedence from 0 to 127, found `300` @ 300
        op g : ?S -> S ==> error sorts such as `?S` are not supported @ ?S
        var X: S ==> expected variables and then ` : `, with a space on each side, found `X:` @ X:
        [S < T] [T < S] ==> the sorts `T` and `S` are each below the other @ T
        eq f(a) = true . ==> the left side is of sort `S`, and the right side of `Bool` @ eq f(a) = true .
        eq f(a) = a eq a = a . ==> expected ` .` before `eq`, to end the term @ eq
        eq f(a) = a. eq a = a . ==> unknown name `a.`; put a space before the period @ a.
        eq f(a = a . ==> this has no end: close its parentheses, and end it with ` .` @ eq
        eq f(a) = a -- why⏎ . ==> a comment cannot stand inside a term; end the term with ` .` before it @ --
        eq f(a) = a if true . ==> an equation with a condition starts with `ceq` @ eq
        ceq f(a) = a . ==> this `ceq` has no `if` @ ceq f(a) = a .
        ceq f(a) = a if a . ==> expected a term of sort `Bool`, found one of `S` @ a
        eq f(1/2) = a . ==> the number 1/2 needs `pr(RAT)` @ 1/2
        eq (a =*= a) = true . ==> the built-in `_=*=_` is not supported @ =*=
        trans a => a . ==> `trans` rules are not supported; an OTS is made of equations @ trans
        pr(FLOAT) ==> the built-in module `FLOAT` is not supported @ FLOAT
        pr(NTA) ==> unknown module `NTA`; did you mean `NAT`? @ NTA
        pr(NAT * {sort Nat -> N}) ==> renaming the built-in `Nat` is not supported @ * {sort Nat -> N}
        vra X : S ==> unknown declaration `vra`; did you mean `var`? @ vra
        #| open ==> this `#|` is never closed by `|#` @ #|",
        |declaration| refusal(&format!("mod M {{ [S] op a : -> S op f : S -> S {declaration} }}")),
    );
}

#[test]
fn bad_commands_name_their_cause() {
    table(
        "mod M { [S] ==> expected a declaration or `}` after this, found the end of the file @ ]
        modul M {} ==> unknown command `modul`; did you mean `module`? @ modul
        eq true = true . ==> `eq` must stand in a module, or between `open` and `close` @ eq
        red true . ==> no module is open or selected; write `red in MODULE : term .` @ red
        close ==> no module is open @ close
        open NAT . open NAT . ==> expected `close` before the next `open` @ open
        :goal { } ==> `:goal` is a command of CafeOBJ's prover, which is not supported @ :goal
        mod A { [S] } mod B { [S] } mod C { pr(A + B) var X : S } ==> `S` is a sort of `A` and another of `B`; write `S.A` @ S
        mod A { [S] } mod B { [S] } mod C { pr(A + B) var X : S.B } ==> accepted
        mod A { } mod B { pr(A) } mod A { } ==> `A` is in use and cannot be defined again; give this module another name @ A
        mod NAT { [Nat] op 0 : -> Nat } red in NAT : 0 . ==> accepted
        mod A { var X : Bool } mod B { pr(A) eq not X = X . } ==> unknown name `X` @ X",
        refusal,
    );
}

#[test]
fn surprises_get_a_warning() {
    table(
        "red in INT : 7 - 2 - 1 . ==> CafeOBJ reads `a - b - c` as `a - (b - c)`, and so does polytick @ 7 - 2 - 1
        red in INT : 1 + 7 - 2 + 1 . ==> CafeOBJ reads `a - b + c` as `a - (b + c)`, and so does polytick @ 7 - 2 + 1
        red in INT : 7 - (2 - 1) < 7 + 2 - 1 * 2 . ==> none
        set trace on⏎show NAT ==> the command `set` is ignored @ set trace on⏎the command `show` is ignored @ show NAT
        mod A { [E < L] op e : -> E op _|_ : E L -> L } red in A : e | e | e . ==> CafeOBJ may group this against the sorts of its operators; add parentheses @ e | e | e
        mod A { ops lt eq : Bool -> Bool {strat: (0 1)} } ==> this strategy is ignored @ strat: (0 1)
        mod A { } mod A { } ==> this replaces the earlier `A` @ A
        mod A { op b : -> Bool eq b = X:Bool . } ==> `X` is not on the left side, so this equation is never applied @ X:Bool
        mod A { op b : -> Bool op b : -> Bool {constr} } ==> this rank is declared already, so these attributes are ignored @ b",
        |text| {
            let mut sources = Sources::default();
            let warnings = read("test.cafe", text, None, &mut sources).unwrap().warnings;
            let lines = warnings.iter().map(|warning| placed(warning, &sources));
            lines.reduce(|all, next| format!("{all}\n{next}")).unwrap_or("none".into())
        },
    );
}
