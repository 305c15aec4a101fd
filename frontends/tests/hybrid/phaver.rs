//! PHAVer's automata, location patterns and commands.

use polytick_frontends::{Diagnostics, Model};
use polytick_ir::Role;

use crate::common::{errors, table};
use crate::support::{load_files, outline, play, request};

pub const PLANT: &str = "
top := 4; half := top / 2; // litres
automaton tank
contr_var: x, n; parameter: p; synclabs: open, spill;
loc fill: while x <= top wait { 1 <= x' < 2 & n' == 0 };
  when x >= half sync open do { x' == x & n - n' == -1 } goto drain;
  when x == top sync spill do { 0 <= x' <= p & n' == n } goto fill;
loc drain: while x >= 0 wait { x' == -0.5 & n' == 0 }
initially: fill & x == 0 & n == 0 & 0 <= p <= 1;
end
/* The valve reads the level. */
automaton valve
contr_var: t; input_var: x; synclabs: open;
loc shut: while true wait { true };
  when x >= 3 ASAP do { t' == 2 * x } sync open goto wide;
loc wide: while true wait { t' == 1 };
initially: shut & t == 0;
end
plant = tank & valve; -- the whole
";
pub const QUERY: &str =
    "bad = plant.{ drain~$ & x > 2 }; all = plant.reachable; all.intersection_assign(bad); all.is_empty;";

fn load(text: &str, options: &str) -> Result<Model, Diagnostics> {
    load_files(&[("m.pha", text.as_bytes())], &request(options))
}

/// One automaton over `x` and `y`, with this text after its only location.
fn single(rest: &str) -> String {
    format!(
        "automaton a contr_var: x, y; synclabs: s; loc l: while true wait {{ true }}; {rest} initially: l & true; end "
    )
}

#[test]
fn runs_follow_flows_guards_and_labels() {
    let model = load(&format!("{PLANT}{QUERY}"), "");
    table(
        "p=1 ==> top=4 half=2 x=0 n=0 p=1 @fill t=0 @shut
         p=2 ==> no start
         p=0; wait 2 x=1 t=-7 ==> top=4 half=2 x=2 n=0 p=0 @fill t=-14 @shut
         p=0; wait 1 x=2 ==> no wait 1 x=2
         p=0; wait 2 x=1; open ==> no open
         p=0; wait 4 x=1 ==> no wait 4 x=1
         p=0; wait 3 x=1; open ==> top=4 half=2 x=3 n=1 p=0 @drain t=6 @wide !forbidden
         p=0; wait 3 x=1; open; wait 2 x=-0.5 t=1 ==> top=4 half=2 x=2 n=1 p=0 @drain t=8 @wide",
        |run| play(&model, run),
    );
}

#[test]
fn only_what_moves_is_analog_and_only_relations_choose() {
    let system = load(PLANT, "").unwrap().system;
    let roles: Vec<_> = system.variables[1..5].iter().map(|variable| variable.role).collect();
    assert_eq!(roles, [Role::Constant, Role::Analog, Role::State, Role::Constant]);
    let shapes = system.components[0].transitions.iter().map(|t| (t.label, t.updates.len(), t.chosen.len()));
    assert_eq!(shapes.collect::<Vec<_>>(), [(Some(0), 1, 0), (None, 0, 1)]);
    assert_eq!((system.initial.len(), system.assumptions.len()), (0, 2));
}

#[test]
fn jumps_are_relations() {
    table(
        "x' == y & y' == x @ s ==> x=2 y=1 @l
         x' == y' + 1 & 2 * y' == 1e1 @ s ==> x=6 y=5 @l
         x' == x & x' >= 2 & y' == 0 @ s ==> no s
         x' == x' & y' == y @ s x=9 ==> x=9 y=2 @l
         x' + y' == 3 @ s x=4 y=-1 ==> x=4 y=-1 @l
         x' + y' == 3 @ s x=4 ==> no s x=4
         x' == 0 & y' == 0 & y < x @ s ==> no s",
        |row| {
            let (jump, step) = row.split_once(" @ ").unwrap();
            play(
                &load(&single(&format!("when true sync s do {{ {jump} }} goto l;")), ""),
                &format!("x=1 y=2; {step}"),
            )
        },
    );
}

#[test]
fn and_and_or_group_to_the_left() {
    let model = load(&single("when x == 1 | x == 2 & !(y <= 0) sync s goto l;"), "");
    table("x=1; s ==> no s\n x=1 y=1; s ==> x=1 y=1 @l", |run| play(&model, run));
}

#[test]
fn a_repeated_transition_keeps_its_own_target_whatever_its_comments() {
    let text = "automaton a contr_var: x; synclabs: s;
        loc k: while true wait { x' == 0 }; when true sync s do { x' == x + 1 } goto l;
        loc l: while true wait { x' == 0 }; when true sync s do { x' == x + 1 } goto goto_m;
        loc goto_m: while true wait { x' == 0 }; when true sync s do { x' == x + 1 } /* goto k; */ goto l;
        initially: k & x == 0; end";
    assert_eq!(play(&load(text, ""), "; s; s; s; s"), "x=4 @goto_m");
}

#[test]
fn an_input_is_read_after_the_step_and_is_free_without_a_controller() {
    let reader = "automaton b contr_var: z; input_var: x; synclabs: s; loc m: while true wait { true };
        when true sync s do { z' == 1 & x' >= 5 } goto m; initially: m & true; end ";
    let both =
        load(&(single("when true sync s do { x' == x + 1 & y' == y } goto l;") + reader + "c = a & b;"), "");
    table("x=3; s ==> no s\n x=4; s ==> x=5 y=0 @l z=1 @m", |run| play(&both, run));
    assert_eq!(play(&load(reader, ""), "; s x=7"), "z=1 x=7 @m");
}

#[test]
fn automata_outside_the_searched_one_leave_nothing_behind() {
    assert_eq!(
        play(&load(&format!("{PLANT} all = tank.reachable;"), ""), ""),
        "top=4 half=2 x=0 n=0 p=0 @fill"
    );
}

fn switches(count: usize, pattern: &str) -> Result<Model, Diagnostics> {
    let names: Vec<_> = (0..count).map(|k| format!("a{k}")).collect();
    let body = "loc on: while true wait { true } loc off: while true wait { true } initially: $ & true; end";
    let automata: String = names.iter().map(|name| format!("automaton {name} {body}\n")).collect();
    load(&format!("{automata} all = {};", names.join(" & ")), &format!("invariant {pattern} & true"))
}

fn glob(pattern: &[u8], text: &[u8]) -> bool {
    match (pattern, text) {
        ([b'$', rest @ ..], _) => (0..=text.len()).any(|skipped| glob(rest, &text[skipped..])),
        ([mark, rest @ ..], [first, more @ ..]) => [*first, b'?'].contains(mark) && glob(rest, more),
        _ => pattern.is_empty() && text.is_empty(),
    }
}

#[test]
fn patterns_agree_with_matching_each_product_name() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let pieces = ["$", "$", "$", "?", "~", "on", "off", "f", "n~o"];
        let pattern: String = (0..random.usize(1..6)).map(|_| random.choice(pieces).unwrap()).collect();
        let model = switches(3, &pattern);
        for state in 0..8 {
            let bits = [0, 1, 2].map(|k| (state >> k) & 1);
            let name = bits.map(|bit| ["on", "off"][bit]).join("~");
            let run = format!("a0.loc={} a1.loc={} a2.loc={}", bits[0], bits[1], bits[2]);
            let matches = model.is_ok() && !play(&model, &run).ends_with("!invariant");
            assert_eq!(matches, glob(pattern.as_bytes(), name.as_bytes()), "{pattern} on {name}");
        }
    }
}

#[test]
fn a_pattern_over_a_huge_product_stays_small() {
    let model = switches(200, "$off$off$");
    assert!(play(&model, "a7.loc=1").ends_with("!invariant"));
    assert!(!play(&model, "a7.loc=1 a150.loc=1").ends_with("!invariant"));
}

#[test]
fn commands_give_properties_and_where_they_ask_more_a_script() {
    table(
        r#"r.intersection_assign(b); r.print; r.is_empty; ==> [forbidden] no script
        c = a.is_reachable(b); c.intersection_assign(b); c.is_empty; ==> [forbidden] no script
        c = a.{l & y > 0}; r.is_intersecting(b); c.contains(r); ==> [forbidden forbidden2] no script
        REACH_USE_BBOX = true; a.set_refine_constraints((x, 1), s); echo "a;b"; ==> [] no script
        r.project_to(x); r.print; ==> [] b = 1 < x; r = Forward(true); r = hide[y](r); print[] r
        r.remove(x); r.loc_union; r.difference_assign(b); r.is_empty; ==> [] b = 1 < x; r = Forward(true); r = hide[x](r); r = anywhere(r); r = diff(r, b); if empty(r) {"empty"} {"not empty"}
        a.initial_states(b); a.reverse; r = a.reachable; get_parameters(r, true); ==> [] b = 1 < x; r = Forward(true); a.initial_states = b; r = Backward(a.initial_states); print[0] hide[x y](r)"#,
        |commands| {
            outline(load(&format!("{} b = a.{{l & x > 1}}; r = a.reachable; {commands}", single("")), ""))
        },
    );
}

#[test]
fn the_query_comes_from_the_option_or_else_from_beside_the_model() {
    let files = [("m.pha", PLANT.as_bytes()), ("m.cfg", QUERY.as_bytes()), ("other.cfg", b"")];
    assert_eq!(outline(load_files(&files, &request(""))), "[forbidden] no script");
    assert_eq!(outline(load_files(&files, &request("config other.cfg"))), "[] no script");
}

#[test]
fn requests_change_constants_and_ask_in_the_format() {
    table(
        "set top=1/2, set p=1 @  ==> top=1/2 half=1/4 x=0 n=0 p=1 @fill t=0 @shut
         set top=2 @ ; wait 2 x=1; spill x=1 ==> no spill x=1
         set top=2 @ p=1; wait 2 x=1; spill x=1 ==> top=2 half=1 x=1 n=0 p=1 @fill t=0 @shut
         any top @ top=1; wait 2 x=1 ==> no wait 2 x=1
         any top @ top=6; wait 2 x=1 ==> top=6 half=3 x=2 n=0 p=0 @fill t=0 @shut
         invariant x < half, invariant $wide & true @  ==> top=4 half=2 x=0 n=0 p=0 @fill t=0 @shut !invariant2",
        |row| row.split_once(" @ ").map(|(options, run)| play(&load(PLANT, options), run)).unwrap(),
    );
    assert!(load(PLANT, "init fill~shut & x == 1").unwrap().init.is_some());
    table(
        "set tpo=1 ==> --set: unknown constant `tpo`; did you mean `top`?
         any x ==> --any: `x` is a variable, not a constant
         set top=1, any top ==> --any: `top` is given more than once
         set top=half ==> expected a number, found `half` @ half
         invariant x <= 1 x ==> expected an operator or the end, found `x` @ x
         lemmas l.mhots ==> `--lemmas` applies to .mhots models; use `--invariant` here",
        |options| errors(load(PLANT, options)),
    );
}

#[test]
fn mistakes_are_named() {
    table(
        "x' == -0.5 -> x' == -0.5 * x ==> the flow `x' == -0.5 * x` is affine: it reads the variable `x`, and rates need constant bounds @ x' == -0.5 * x
         x' == -0.5 -> x' == p ==> the flow `x' == p` is affine: it reads the symbolic constant `p`, and rates need constant bounds @ x' == p
         x' == -0.5 -> x' == sin(x) ==> the flow `x' == sin(x)` is not linear @ x' == sin(x)
         t' == 1 -> t' == 1 | t' == 2 ==> the flow `t' == 1 | t' == 2` is not a conjunction of linear constraints @ t' == 1 | t' == 2
         x >= half -> x * n >= 1 ==> the expression `x * n >= 1` is not linear @ x * n >= 1
         x >= half -> x' >= 1 ==> `x'` can stand only in a flow or an assignment @ x
         x >= half -> x >= hlaf ==> unknown name `hlaf`; did you mean `half`? @ hlaf
         x >= half -> x ==> expected a comparison, found `sync` @ sync
         top / 2 -> top / 0 ==> the expression `top / 0` divides by zero @ top / 0
         p & n' == n -> p ==> this `do` omits `n`; write `n' == n` to keep its value @ do { 0 <= x' <= p }
         goto drain -> goto drian ==> unknown location `drian`; did you mean `drain`? @ drian
         sync spill -> sync spil ==> unknown label `spil`; did you mean `spill`? @ spil
         loc drain -> loc fill ==> the location `fill` is declared twice @ fill
         input_var -> input_vars ==> unknown declaration `input_vars`; did you mean `input_var`? @ input_vars
         drain~$ -> $drian$ ==> no location matches `$drian$`; did you mean `drain`? @ $drian$
         drain~$ -> drain ==> no location matches `drain`; a location names one of each automaton, in the order `tank~valve` @ drain
         is_empty -> is_emtpy ==> unknown command `is_emtpy`; did you mean `is_empty`? @ is_emtpy
         is_empty -> rename(x, y) ==> the command `rename` is not supported @ rename
         bad = -> REACH_USE_TIME_ELAPSE = false; bad = ==> a search in which no time passes is not supported @ REACH_USE_TIME_ELAPSE
         level. */ -> level. ==> expected `automaton` or a command, found a comment that is never closed @ /*",
        |row| row.split_once(" -> ").map(|(old, new)| errors(load(&format!("{PLANT}{QUERY}").replace(old, new), ""))).unwrap(),
    );
}
