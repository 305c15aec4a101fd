//! Random linear hybrid models in `.mhots`, written by a small grammar.

use fastrand::Rng;

/// What may replace `$` and a letter.
const GRAMMAR: &[(char, &[&str])] = &[
    ('m', &["0", "1", "2"]),
    ('k', &["0", "1/2", "1", "1", "3/2", "2", "3"]),
    ('r', &["1", "1", "2", "1/2", "0", "(-1)"]),
    ('v', &["x", "y"]),
    ('o', &["<", "<=", "<=", ">=", ">=", ">"]),
    ('a', &["$v $o $k", "$v $o $k", "$v $o $k", "x - y $o $k", "x + 2 * y $o $k", "$v == $k", "$v != $k"]),
    ('c', &["($a)", "($a)", "($a && $a)", "($a || $a)", "(m == $m || $a)", "(abs(x - y) $o $k)"]),
    ('g', &["true", "true", "$c", "$c", "$c"]),
    // The flow of a variable, after its name.
    (
        'f',
        &[
            "' = 1",
            "' in [1/2, 2]",
            "' in [-1, 1]",
            "' = if m == $m { $r } else { $r }",
            "' in [if m == $m { -1 } else { 1 }, if m == $m { 1 } else { 2 }]",
        ],
    ),
    (
        'u',
        &[
            "",
            "x := 0",
            "y := 0",
            "$v := $k",
            "x := 0; y := $k",
            "x := y; y := x",
            "x := x / 2 - y",
            "$v := min(x, $k)",
            "if $a { $v := 0 }",
            "x := any where 0 <= x' <= 2 && x' $o y",
            "y := any where y - 1 <= y' <= y + 1 && y' != $k",
        ],
    ),
    // A clause about time.
    (
        't',
        &[
            "invariant m == $m implies $v <= 1 + $k",
            "invariant m == $m implies $v < 1 + $k",
            "invariant x <= 1 || x >= 2 || y $o $k",
            "invariant x != 1/2 + $k || $a",
            "invariant m == 0 || $c",
            "urgent when m == $m && $c",
            "urgent when $v == 1 + $k",
            "urgent transition hurry$# when fuel > 0 && m == $m && $c { m := $m; $-; $u }",
            "tick to m == $m || $c",
            "tick from m == $m || $c",
        ],
    ),
    // A part of the language that needs declarations of its own.
    (
        'p',
        &[
            "transition shift(d: real in [0, $k]) when fuel > 0 && d $o $v { $-; x := x + d }",
            "transition pick(d: real in [0, 2], up: bool) when fuel > 0 && m == $m { $-; y := if up { d } else { -d } }",
            "var z: real = 0\nflow z$f\n\
             transition arm when fuel > 0 && m == 0 { $-; m := 1; z := $k }\n\
             transition ring when fuel > 0 && m == 1 && z $o $k { $-; m := 2; $u }",
            "var stamp: real = 0\ntransition note when fuel > 0 && $g { $-; stamp := now }\n\
             reachable stale: now - stamp $o $k && $c",
            "process P[i in 0..2] {\n var busy: bool = false\n var c: real = 0\n flow c' in [1, 1 + i]\n \
             invariant busy implies c <= 2\n \
             transition start when fuel > 0 && !busy && $g { $-; busy := true; c := 0 }\n \
             transition stop on done when busy && c $o $k { busy := false }\n}\n\
             reachable both: P[0].busy && P[1].busy && $c",
            "process Bell {\n var rung: bool = false\n transition ring when $c { rung := true }\n}\n\
             transition press when fuel > 0 && $g { $-; $u }\nsync call: press, weak Bell.ring\n\
             reachable heard: Bell.rung && $c\nreachable missed: !Bell.rung && fuel < 2 && $c",
            "var held: real in [0, 2] = 0\ntransition hold when fuel > 0 && $c { $-; held := $v }",
            "var count: int in 0..=1 = 0\ntransition bump when fuel > 0 && $c { $-; count := count + 1 }",
            "transition split when fuel > 0 && $c { $-; x := y / (m - $m) }",
        ],
    ),
];

/// The text of a model over two or more reals, with lemmas and queries. One in three has the
/// symbolic parameter `D`, which lies in `[0, 3]`. Some are not well defined, and a few have no
/// initial state. Most have runs of a few transitions only, so that an exact search ends.
pub fn random_linear_model(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let has_parameter = seed.is_multiple_of(3);
    let spend = if rng.u32(..8) == 0 { "fuel := 3" } else { "fuel := fuel - 1" };
    let mut lines = vec!["var m: int in 0..3 = 0\nvar fuel: int in 0..=3 = 3\nvar x: real = 0"];
    lines.push(["var y: real = $k", "var y: real\ninit 0 <= y <= 1 + $k"][rng.usize(..2)]);
    lines.push("flow x$f\nflow y$f");
    lines.extend(vec!["$t"; rng.usize(..=3)]);
    lines.extend((rng.u32(..4) > 0).then_some("$p"));
    lines.push("transition leave when fuel > 0 && m == 0 && $g { m := 1; $-; $u }");
    lines.extend(["transition go$# when fuel > 0 && m == $m && $g { m := $m; $-; $u }"; 3]);
    if has_parameter {
        lines.push("param D: real where 0 <= D <= 3");
        lines.push(["invariant m == $m implies $v <= D", "urgent when m == $m && $v >= D"][rng.usize(..2)]);
        lines.push("transition late when fuel > 0 && $v $o D { m := 2; $-; $u }");
    }
    // Where no property reads `y`, it can be dead.
    lines.push(match rng.bool() {
        true => {
            "lemma likely: m == $m || $c || $c\nreachable rare: m == $m && $c && $c\nreachable near: $c && $c"
        }
        false => "lemma likely: m == 2 implies x $o $k\nreachable rare: m == $m && fuel == 1 && x == $k",
    });
    let mut writer = Writer { rng, spend, names: 0, text: String::new() };
    writer.write(&lines.join("\n"));
    writer.text.replace("; }", " }")
}

struct Writer {
    rng: Rng,
    /// What `$-` stands for.
    spend: &'static str,
    /// `$#` is a number that no other name has.
    names: u32,
    text: String,
}

impl Writer {
    fn write(&mut self, template: &str) {
        let mut pieces = template.split('$');
        self.text.extend(pieces.next());
        for piece in pieces {
            match piece.split_at(1).0 {
                "-" => self.text += self.spend,
                "#" => {
                    self.names += 1;
                    self.text += &self.names.to_string();
                }
                hole => {
                    let rule = GRAMMAR.iter().find(|(letter, _)| hole.starts_with(*letter));
                    let options = rule.expect("every hole has a rule").1;
                    let option = options[self.rng.usize(..options.len())];
                    self.write(option);
                }
            }
            self.text += &piece[1..];
        }
    }
}
