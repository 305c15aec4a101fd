//! What expressions and modules mean. An axiom is accepted only if it evaluates to true.

use polytick_frontends::Request;

use crate::common::errors;
use crate::{load_files, remarks};

const LIBRARY: &str = r"
type Hue == red | green | blue, Digit = {| n : Nat :- n < 10 |},
  Shape == dot | ring(radius : Nat <-> grown) | box(width : Nat, height : Nat),
  Pixel :: hue : Hue <-> tinted  lit : Bool,
  Tree == leaf | node(left : Tree, right : Tree)
value
  factorial : Nat -> Nat
  factorial(n) is if n = 0 then 1 else n * factorial(n - 1) end,
  total : Int-set -> Int
  total(s) is if s = {} then 0 else let x = hd s in x + total(s \ {x}) end end,
  size : Tree -> Nat
  size(t) is case t of leaf -> 1, node(l, r) -> size(l) + size(r) end,
  size : Shape -> Nat
  size(s) is case s of dot -> 0, ring(r) -> 3 * r * r, box(w, h) -> w * h end,
  rank[h : Hue] : Digit
axiom rank[red] = 1, all h : Hue :- h ~= red => rank[h] = 2";

const FACTS: &str = r"
7 - 2 - 1 = 4 /\ 2 + 3 * 4 = 14 /\ 2 ** 10 = 1024 /\ abs -3 = 3
-7 / 2 = -3 /\ -7 \ 2 = -1 /\ 7 / -2 = -3 /\ 7 \ -2 = 1
false => false => false
true \/ 1 / 0 = 0
factorial(25) = 15511210043330985984000000
total({1 .. 10} \ {5}) = 50
size(node(leaf, node(leaf, leaf))) = 3 /\ size(box(2, 5)) = 10
grown(4, ring(1)) = ring(4) /\ tinted(red, mk_Pixel(blue, true)) = mk_Pixel(red, true)
{1, 2, 2} = {2, 1} /\ card {1, 2, 2} = 2 /\ {1} << {1, 2} /\ ~({1} << {1}) /\ {3 .. 2} = {}
{1, 2} union {3} inter {3, 4} = {1 .. 3}
{n * n | n : Int :- n isin {-2 .. 2}} = {0, 1, 4}
[1 +> red, 2 +> red] !! [2 +> blue] = [2 +> blue, 1 +> red]
dom [1 +> red] = {1} /\ rng [1 +> red, 2 +> red] = {red}
[1 +> 2, 3 +> 4] \ {1} = [3 +> 4] /\ [1 +> 2, 3 +> 4] / {1} = [1 +> 2]
[2 +> red] # [1 +> 2, 3 +> 4] = [1 +> red]
[h +> rank[h] | h : Hue] = [red +> 1, green +> 2, blue +> 2]
(exists! n : Digit :- n * n = 49) /\ ~(exists! n : Digit :- n > 7)
all n : Nat :- n < 5 => n * n < 17
card {s | s : Hue-set} = 8 /\ card {m | m : Hue -m-> Bool} = 27
let (a, b) = (1, 2), c = a + b in c = 3 end
let n : Digit :- n + n = 8 in n = 4 end
case mk_Pixel(red, false) of mk_Pixel(=blue, _) -> false, mk_Pixel(_, true) -> false, _ -> true end
if false then false elsif true then true else false end
∀ h : Hue • h ∈ {red} ∪ {green, blue} ∧ (h ≠ red ⇒ rank[h] ≥ 2) ∧ ¬(h ∉ dom ([h ↦ 1] † []))";

#[test]
fn facts_hold_and_their_negations_do_not() {
    for fact in FACTS.trim().lines() {
        assert_eq!(remarks(&format!("{LIBRARY}, {fact}")), "accepted", "{fact}");
        assert_eq!(remarks(&format!("{LIBRARY}, ~({fact})")), format!("this axiom is false @ ~({fact})"));
    }
}

#[test]
fn modules_are_found_across_files() {
    let with_axiom = |axiom: &str, set: &[(&str, &str)]| {
        let main = format!(
            "COUNT, P scheme MAIN = extend class object A : COUNT(P), B : use twice for double in COUNT(P) end
             with class axiom {axiom} transition_system [S] local x : Bool in x ==> x' = false end end"
        );
        let count = "scheme COUNT(E : class value step : Nat end) = hide two in class
                     value two : Nat = 2, double : Nat = two * E.step end";
        let files = [("MAIN", &*main), ("COUNT", count), ("P", "object P : class value step : Nat = 3 end")];
        let set = set.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        errors(load_files(&files, &Request { set, ..Request::default() }))
    };
    assert_eq!(with_axiom("A.double + B.twice = 12", &[]), "accepted");
    assert_eq!(with_axiom("A.double = 10", &[("step", "5")]), "accepted");
    assert_eq!(with_axiom("A.double = 10", &[("P.step", "2 + 3")]), "accepted");
    assert!(with_axiom("A.two = 2", &[]).starts_with("unknown name `two`"));
    assert!(with_axiom("B.double = 6", &[]).starts_with("unknown name `double`"));
    assert!(with_axiom("true", &[("double", "1")]).starts_with("several constants"));
}
