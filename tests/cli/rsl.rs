//! RSL transition systems, from the file to verdicts and traces.

use serde_json::Value;

use crate::run::{Scratch, last, polytick};

/// The report of `check` on a class with these declarations. Each of its traces is replayed.
fn check(declarations: &str, options: &str) -> Value {
    let scratch = Scratch::new();
    let model = scratch.write("M.rsl", format!("scheme M = class {declarations} end"));
    let report = polytick(&format!("check {model} --json {options}")).json();
    let results = report["results"].as_array().unwrap_or_else(|| panic!("{report}"));
    for result in results.iter().filter(|result| result.get("trace").is_some()) {
        let file = scratch.write("result.json", result.to_string());
        let replayed = polytick(&format!("replay {model} {file} --json")).exits(1).json();
        assert_eq!(replayed["results"][0]["trace"], result["trace"]);
    }
    report
}

fn verdicts(report: &Value) -> String {
    let verdict = |result: &Value| format!("{}={}", result["property"], result["verdict"]).replace('"', "");
    report["results"].as_array().unwrap().iter().map(verdict).collect::<Vec<_>>().join(" ")
}

#[test]
fn traces_show_rsl_values() {
    let report = check(
        "type K == a | b, V == none | one(K) | two(K, Bool), Rec :: k : K  n : Int
         transition_system [S]
         local s : K-set := {}, m : K -m-> V-set := [], r : Rec := mk_Rec(a, 0), p : K >< Bool := (a, true)
         in ([=] x : K, v : V :- [put] x = b /\\ v = one(a) ==>
               s' = {a, x}, m' = [x +> {v, two(a, true)}], r' = mk_Rec(x, -1), p' = (x, false))
         end ltl_assertion [empty] S |- G(s = {})",
        "",
    );
    let step = last(&report["results"][0]["trace"]);
    assert_eq!(step["action"], "put(b, one(a))");
    let values = ["s", "m", "r", "p"].map(|name| step["state"][name].clone());
    assert_eq!(values, ["{a, b}", "[b +> {one(a), two(a, true)}]", "mk_Rec(b, -1)", "(b, false)"]);
}

#[test]
fn inputs_else_and_primed_variables() {
    let report = check(
        r"type Odd = {| n : Nat :- n < 6 /\ n \ 2 = 1 |}
         transition_system [S] in coin : Odd local sum : Nat := 0, twice : Nat := 0, full : Bool := false
         in [pay] sum < 4 ==> twice' = 2 * sum', sum' = sum + coin [=] else ==> full' = true end
         ltl_assertion [linked] S |- G(twice = 2 * sum), [late] S |- G(full => sum >= 4),
           [odd] S |- G(coin isin {1, 3, 5}), [most] S |- G(sum <= 8), [less] S |- G(sum < 8),
           [never_full] S |- G(~full)",
        "",
    );
    let expected = "linked=proved late=proved odd=proved most=proved less=violated never_full=violated";
    assert_eq!(verdicts(&report), expected);
}

#[test]
fn operators_obey_their_laws_on_every_state() {
    let report = check(
        r"type D = {| n : Int :- n isin {-1 .. 2} |}, K == p | q
         value size : D-set -> Nat size(s) is if s = {} then 0 else 1 + size(s \ {hd s}) end,
           triangle : Nat -> Nat triangle(n) is if n = 0 then 0 else n + triangle(n - 1) end
         transition_system [S] local a, b : D-set, x, y : D, m : K -m-> Bool in true ==> end
         ltl_assertion
           [counts] S |- G(card (a union b) + card (a inter b) = card a + card b /\ size(a) = card a),
           [pairs] S |- G((card {x, y} = 1) = (x = y) /\ ({x .. y} = {}) = (x > y)),
           [division] S |- G(y ~= 0 => x / y * y + (x \ y) = x /\ (x \ y) * x >= 0),
           [recursion] S |- G(2 * triangle(abs x) = abs x * (abs x + 1)),
           [maps] S |- G((m !! [p +> true])(p) /\ m \ {p} union m / {p} = m /\ card rng m <= card dom m)",
        "--engine explicit --no-reduce",
    );
    assert_eq!(verdicts(&report), "counts=proved pairs=proved division=proved recursion=proved maps=proved");
    assert_eq!(report["stats"]["states"], 16 * 16 * 4 * 4 * 9);
}

#[test]
fn confidence_conditions_are_checked_where_they_are_reached() {
    let model = |command: &str| {
        format!(
            "type N = {{| n : Nat :- n <= 2 |}} value up : Nat -~-> Nat up(n) is n + 1 pre n < 2
             transition_system [S] local x : N := 0 in {command} end ltl_assertion [fine] S |- G(x >= 0)"
        )
    };
    assert_eq!(verdicts(&check(&model(r"x < 2 /\ up(x) > 0 ==> x' = up(x)"), "")), "fine=proved");
    for (command, cause) in [
        (r"up(x) > 0 /\ x < 2 ==> x' = x + 1", "the precondition of `up` does not hold"),
        ("true ==> x' = x + 1", "this value is not in `N`"),
        ("true ==> x' = [0 +> 1, 1 +> 2](x)", "outside its domain"),
        ("true ==> x' = case x of 0 -> 1, 1 -> 2 end", "no pattern matches"),
    ] {
        let report = check(&model(command), "");
        assert!(verdicts(&report).contains("well_defined=violated"), "{report}");
        assert!(report.to_string().contains(cause), "{report}");
    }
}

const RING: &str = r"type Node == n1 | n2 | n3 | nobody, Live = {| n : Node :- n ~= nobody |}
    value next[n : Live] : Live axiom next[n1] = n2, next[n2] = n3, next[n3] = n1
    transition_system [TS] variable has[n : Live] : Bool, last : Live
    init_constraint last = n1 /\ (all n : Live :- has[n] = (n = n1))
    transition_rules Pass [>] Lose
    where [Pass] = ([=] n : Live :- [pass] has[n] ==> has'[n] = false, has'[next[n]] = true, last' = next[n]),
      [Lose] = [lose] true ==> (all n : Live :- has'[n] = false)
    end ltl_assertion [one] TS |- (all n : Live :- G(has[n] = (n = last))), [stays] TS |- G(~has[n3])";

#[test]
fn the_rsl_star_dialect() {
    let report = check(RING, "");
    assert_eq!(verdicts(&report), "one=proved stays=violated");
    assert_eq!(last(&report["results"][1]["trace"])["state"]["has[n3]"], "true");
}

#[test]
fn an_rsl_star_guard_is_false_where_a_map_has_no_value() {
    let model = |keyword: &str| {
        format!(
            r"transition_system [S] local x : Nat := 0 {keyword} [0 +> 1, 1 +> 1](x) = 1 ==> x' = x + 1 end
             ltl_assertion [stops] S |- G(x <= 2)"
        )
    };
    assert_eq!(verdicts(&check(&model("transition_rules"), "")), "stops=proved guards_defined=violated");
    let selected = check(&model("transition_rules"), "--property stops");
    assert!(selected["warnings"].to_string().contains("guards_defined"), "{selected}");
    assert_eq!(verdicts(&check(&model("in"), "")), "stops=unknown well_defined=violated");
}

#[test]
fn temporal_operators() {
    let report = check(
        r"transition_system [S] local x : Nat := 0 in x < 2 ==> x' = x + 1 [=] x = 2 ==> x' = 1 end
         ltl_assertion [again] S |- G(F(x = 2)), [back] S |- G(F(x = 0)), [until] S |- U(x < 2, x = 2),
           [weak] S |- W(x < 3, false), [release] S |- R(x = 2, x < 2),
           [next] S |- (all n : Nat :- n < 2 => G(x = n => X(x = n + 1)))",
        "",
    );
    let expected = "again=proved back=violated until=proved weak=proved release=violated next=proved";
    assert_eq!(verdicts(&report), expected);
}

#[test]
fn only_a_command_with_no_live_instance_never_fires() {
    let report = check(
        r"type K == a | b transition_system [S] local k : K := a, on : Bool := true
         in ([=] j : K :- [some] k = j ==> k' = j) [=] ([=] j : K :- [none] ~on ==> k' = j) end
         ltl_assertion [stays] S |- G(k = a)",
        "--engine explicit",
    );
    let warnings = report["warnings"].to_string();
    assert_eq!(warnings.matches("never fires").count(), 1, "{warnings}");
    assert!(warnings.contains("`none`"), "{warnings}");
}

#[test]
fn stale_values_are_forgotten_without_changing_a_verdict() {
    let model = |more: &str| {
        format!(
            r"type D = {{| n : Nat :- n < 5 |}} transition_system [S] local full : Bool := false, slot : D, got : D := 0
             in ([=] d : D :- [send] ~full /\ d isin {{1 .. 3}} ==> full' = true, slot' = d)
               [=] [take] full ==> full' = false, got' = slot / 2 + 1 {more} end
             ltl_assertion [small] S |- G(got < 3), [one] S |- G(got < 2), [drains] S |- G(F(~full)),
               [varies] S |- G(F(got = 2))"
        )
    };
    for (more, options, is_smaller) in [
        ("", "", true),
        ("", "--ltl 'G(F(~full))'", true),
        ("", "--ltl 'F(G(full))' --invariant 'full => slot < 4'", true),
        ("", "--invariant 'got > 0 => slot > 0'", false),
        ("[=] [glitch] ~full ==> full' = true", "--invariant 'got < 5'", false),
        ("[=] [glitch] ~full ==> full' = true", "--invariant 'got < 4'", false),
        ("[=] [peek] ~full ==> got' = slot", "--invariant 'got < 5'", false),
    ] {
        let [reduced, whole] =
            ["", "--no-reduce"].map(|flag| check(&model(more), &format!("{options} {flag}")));
        assert_eq!(verdicts(&reduced), verdicts(&whole), "{more} {options}");
        assert!(!verdicts(&reduced).contains("unknown"), "{reduced}");
        let [reduced, whole] = [reduced, whole].map(|report| report["stats"]["states"].as_u64());
        assert_eq!(reduced < whole, is_smaller, "{more} {options}");
    }
}

#[test]
fn candidates_and_other_starts() {
    assert_eq!(verdicts(&check(RING, "--invariant 'has[last]'")), "invariant=proved");
    assert_eq!(verdicts(&check(RING, "--ltl 'G(last = n1)'")), "ltl=violated");
    assert_eq!(verdicts(&check(RING, "--invariant 'has[last]' --init 'last ~= n1'")), "invariant=violated");
    let within_subtype = check(RING, "--invariant 'last ~= nobody' --init 'last ~= n1'");
    assert_eq!(verdicts(&within_subtype), "invariant=proved");
}

#[test]
fn unicode_as_it_is_printed() {
    let report = check(
        "type K == a | b value add : K × K-set → K-set add(k, s) ≡ s ∪ {k}
         transition_system [S] local s : K-set := {}
         in ([] k : K • [add] k ∉ s ⇒ s′ = add(k, s)) [] [drop] (a ∈ s ⇒ b ∈ s) ⇒ s′ = {}
         end ltl_assertion [partial] S ⊢ G(∃ k : K • k ∉ s), [small] S ⊢ G(card s ≤ 2)",
        "",
    );
    assert_eq!(verdicts(&report), "partial=violated small=proved");
}

#[test]
fn each_assertion_speaks_of_its_own_system() {
    let report = check(
        "transition_system [A] local x : Nat := 0 in x < 2 ==> x' = x + 1 end,
           [B] local x : Nat := 5 in x > 3 ==> x' = x - 1 end
         ltl_assertion [a] A |- G(x <= 2), [b] B |- G(x > 3)",
        "",
    );
    assert_eq!(verdicts(&report), "a=proved b=violated");
}
