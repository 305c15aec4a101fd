//! HyTech's automata, macros and scripts.

use polytick_frontends::{Diagnostics, Model};

use crate::common::{errors, table};
use crate::support::{load_files, outline, play, request};

pub const OVEN: &str = "
define(slow, 1) define(`fast', `2 * slow + 1') -- define(slow, 9)
var t: clock; h: analog; n: discrete; e: parameter;
automaton oven
synclabs: ring; initially cold & t = 0;
loc cold: while h <= 6 + 2e wait { dh in [slow, fast] }
  when h >= 4 & asap do { n' = n + 1, t' = 0 } sync ring goto hot;
  when True do { n' >= n } goto cold;
loc hot: while True wait { dh = 0 }
end
automaton cook
initially away; synclabs: ring;
loc away: while True wait {} when t >= 2 sync ring goto back;
loc back: while True wait {}
end
var start, bad, all: region;
";
pub const SCRIPT: &str = r#"
start := loc[oven] = cold & loc[cook] = away & t = 0 & h = 0 & n = 0 & e = 1;
bad := loc[cook] = back & ~(h < 6);
all := reach forward from start endreach;
if empty(all & bad) then prints "slow is safe"; else print trace to bad using all; endif;
"#;

fn load(text: &str, options: &str) -> Result<Model, Diagnostics> {
    load_files(&[("m.hy", text.as_bytes())], &request(options))
}

#[test]
fn runs_start_where_the_script_does() {
    let model = load(&format!("{OVEN}{SCRIPT}"), "");
    table(
        "e=1 ==> t=0 h=0 n=0 e=1 @cold @away
         e=2 ==> no start
         e=1; wait 1 t=2 h=1 ==> no wait 1 t=2 h=1
         e=1; wait 1 t=1 h=4 ==> no wait 1 t=1 h=4
         e=1; wait 1 t=1 h=1; to_cold n=5 ==> t=1 h=1 n=5 e=1 @cold @away
         e=1; wait 2 t=1 h=3; ring ==> t=0 h=6 n=1 e=1 @hot @back !forbidden
         e=1; wait 2.1 t=1 h=3 ==> no wait 2.1 t=1 h=3
         e=1; wait 4 t=1 h=1; ring ==> t=0 h=4 n=1 e=1 @hot @back",
        |run| play(&model, run),
    );
}

#[test]
fn the_start_is_also_found_without_a_forward_search() {
    table(
        "all := reach backward from h = 5 endreach; if empty(all & h = 3) then endif; ==> t=0 h=3 n=0 e=0 @cold @away
         var init: region; init := n = 7; ==> t=0 h=0 n=7 e=0 @cold @away
         bad := n = 7; ==> t=0 h=0 n=0 e=0 @cold @away",
        |script| play(&load(&format!("{OVEN}{script}"), ""), ""),
    );
}

#[test]
fn a_set_parameter_replaces_the_equation_of_the_start_alone() {
    let text = format!(
        "{OVEN} start := e = 1 & n = 0; bad := e = 2; all := reach forward from start endreach; print all & bad;"
    );
    assert_eq!(play(&load(&text, "set e=3"), ""), "t=0 h=0 n=0 e=3 @cold @away");
    assert!(outline(load(&text, "set e=3")).starts_with("[forbidden] start = n == 0; bad = e == 2;"));
    assert!(play(&load(&text, "any e, invariant loc[oven] = hot | 2e < 1"), "e=4").ends_with("!invariant"));
    assert!(
        play(&load(&text.replace("[slow, fast]", "[e, e]"), "set e=3"), "; wait 1 t=1 h=3")
            .contains("h=3 n=0")
    );
}

#[test]
fn scripts_are_delivered_whole() {
    table(
        "print omit cook locations hide non_parameters in all endhide; ==> [] print[1] hide[t h n](all)
         print omit all locations (hide h, e in all | ~bad endhide); printsize all; ==> [] print[0, 1] hide[h e](or(all, not(bad))); size all
         all := weakdiff(post(all), diff(pre(bad), hull(start))); free bad; ==> [] all = weakdiff(post(all), diff(pre(bad), hull(start))); bad = false
         all := iterate bad from start using { bad := post(bad); }; ==> [] all = iterate bad from start {bad = post(bad)}
         while not (empty(all) or (all & bad) >= start) do all := bad; endwhile; ==> [] while not any(empty(all), subset(start, and(all, bad))) {all = bad}
         if all < bad and all weakle bad then prints \"in\"; endif; ==> [] if all(all(subset(all, bad), not subset(bad, all)), empty(weakdiff(all, bad))) {\"in\"} {}",
        |script| outline(load(&format!("{OVEN}{script}"), "")),
    );
}

#[test]
fn questions_are_found_by_following_the_script() {
    table(
        "print all; ==> []
         print hide all in all & n = 1 endhide; print all & n = 2; ==> [forbidden forbidden2]
         bad := all & n = 1; if empty(bad) then endif; print all & n = 2; ==> [forbidden]
         if all <= (n < 3) then endif; ==> [forbidden]
         print trace to n = 1 using all; ==> [forbidden]
         all := hull(all); print all & n = 1; ==> []
         while empty(bad) do all := post(all); endwhile; print all & n = 1; ==> []",
        |script| {
            let found =
                outline(load(&format!("{OVEN} all := reach forward from n = 0 endreach; {script}"), ""));
            found[..=found.find(']').unwrap()].into()
        },
    );
}

#[test]
fn mistakes_are_named_where_they_stand() {
    table(
        "dh = 0 -> dh = fast - h ==> the flow `dh = 2 * 1 + 1 - h` is affine: it reads the variable `h`, and rates need constant bounds @ dh = fast - h
         dh = 0 -> dt = 2 ==> the type of `t` fixes its rate; declare it `analog` @ dt
         h >= 4 -> e * h >= 4 ==> the expression `e * h >= 4` is not linear @ e * h >= 4
         h <= 6 + 2e -> asap ==> `asap` can stand only in a guard @ asap
         t: clock -> t: clok ==> unknown type `clok`; did you mean `clock`? @ clok
         = back & -> = bakc & ==> unknown location `bakc`; did you mean `back`? @ bakc
         loc[oven] -> loc[ovne] ==> unknown automaton `ovne`; did you mean `oven`? @ ovne
         bad := -> bda := ==> unknown region `bda`; did you mean `bad`? @ bda
         prints -> prnits ==> unknown command `prnits`; did you mean `prints`? @ prnits
         define(slow, 1) -> define(slow, $1) ==> macros with arguments are not supported @ slow",
        |edit| edit.split_once(" -> ").map(|(old, new)| errors(load(&format!("{OVEN}{SCRIPT}").replace(old, new), ""))).unwrap(),
    );
}
