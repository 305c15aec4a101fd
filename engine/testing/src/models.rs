//! Random `.mhots` models, each with a few of the language's features.

use fastrand::Rng;

use crate::expressions::Expressions;

/// Statements of which a body takes at most one from each group. `$i` stands for an integer, `$c`
/// for a condition, and `$n` for an integer that is meant to lie in `0..3`.
type Group = &'static [&'static str];

/// A part of the language, as templates.
struct Feature {
    declarations: &'static str,
    integers: &'static [&'static str],
    reals: &'static [&'static str],
    conditions: &'static [&'static str],
    statements: Group,
    /// Declarations of which each is there or not.
    extras: &'static [&'static str],
}

const PLAIN: Feature =
    Feature { declarations: "", integers: &[], reals: &[], conditions: &[], statements: &[], extras: &[] };

/// What has no range grows only while there is fuel, which keeps the states finitely many.
const CORE: Feature = Feature {
    declarations: "var k: int in -1..=1 = 0\nvar flag: bool = false\nvar fuel: int in 0..=3 = 3",
    integers: &["k"],
    conditions: &["flag", "(!flag)"],
    statements: &["k := $n - 1", "flag := $c", "flag := !flag; k := $n - 1", "k := any where k' != $n - 1"],
    ..PLAIN
};

const DATA: &[Feature] = &[
    Feature {
        declarations: "var big: int = -3",
        integers: &["big"],
        statements: &[
            "if fuel > 0 { big := big * 1000 + $i; fuel := fuel - 1 }",
            "if fuel > 0 { big := big * -3000000000 + $i; fuel := fuel - 1 }",
            "big := $n",
        ],
        ..PLAIN
    },
    Feature {
        declarations: "var wide: [int; 3] = [3000000000, -4000000000000, 5]",
        integers: &["wide[0]", "wide[1]", "wide[k + 1]"],
        statements: &["if fuel > 0 { wide[$n] := wide[$n] - 70000000000; fuel := fuel - 1 }"],
        ..PLAIN
    },
    Feature {
        declarations: "var ratio: real = 1/3",
        integers: &["floor(ratio)"],
        reals: &["ratio"],
        statements: &[
            "ratio := $n / 4",
            "if fuel > 0 { ratio := ratio + $n / 5; fuel := fuel - 1 }",
            "if fuel > 0 { ratio := ratio / 2 - 1; fuel := fuel - 1 }",
        ],
        extras: &["transition set(d: real in [0, 1]) when fuel == 3 { ratio := d; fuel := 1 }"],
        ..PLAIN
    },
    Feature {
        declarations: "var row: [int in 0..3; 3] = [0, 1, 0]",
        integers: &["row[k + 1]", "row[row[0]]", "(sum j in 0..k + 1: row[j])"],
        conditions: &["(exists item in row: item == 2)"],
        statements: &[
            "row[$n] := $n",
            "row[0] := row[1]; row[1] := row[0]",
            "row[$n] := any",
            "if $c { row[$n] := 1 }; row[2] := 1",
        ],
        ..PLAIN
    },
    Feature {
        declarations: "record Pair { n: int in 0..3, on: bool }\nvar slot: option<Pair> = none",
        integers: &["(match slot { some(pair) => pair.n, none => -1 })"],
        conditions: &["is_some(slot)", "(slot == some(Pair { n: 1, on: flag }))"],
        statements: &["slot := some(Pair { n: $n, on: $c })", "slot := none"],
        ..PLAIN
    },
    Feature {
        declarations: "var queue: seq<int in 0..3, 2> = []",
        integers: &["len(queue)", "(if is_empty(queue) { 0 } else { last(queue) })"],
        conditions: &["(1 in queue)"],
        statements: &[
            "if len(queue) < 2 { queue := insert(queue, 0, $n) }",
            "if len(queue) > 0 { queue := rest(queue) }",
        ],
        extras: &["transition drop(at in 0..len(queue)) when $c { queue := remove(queue, at) }"],
        ..PLAIN
    },
    Feature {
        declarations: "var log: seq<bool> = [true, true, false]\ntransition note when len(log) < 6 { log := push(log, len(log) % 2 == 0) }",
        integers: &["len(log)", "(count entry in log: entry)"],
        statements: &["if len(log) > 5 { log := [flag, flag, true] }"],
        ..PLAIN
    },
    Feature {
        declarations: "var start: int in -2..=2\ninit start * start != 1",
        integers: &["start"],
        statements: &["start := any where start' >= k && 2 * start' < $i", "start := any where start' == $i"],
        extras: &[
            "transition jump(to in -20..20) when to == $i || to == 17 { start := to % 3 }",
            "invariant start != 1 || flag",
        ],
        ..PLAIN
    },
    Feature {
        declarations: "process P[i in 0..2] {\n var m: int in 0..3 = 0\n transition step when $c { m := $n }\n \
                       transition meet on barrier when $c { if m == i + 1 { flag := true } else { m := 0 } }\n \
                       transition hear(v in 0..3) when m != v { m := v }\n}\n\
                       sync tell(i in 0..2): P[i].hear(1), weak P[1 - i].hear(2)",
        integers: &["P[0].m", "P[abs(k)].m"],
        statements: &["P[1].m := $n"],
        ..PLAIN
    },
];

const TIME: &[Feature] = &[
    Feature {
        declarations: "var x: real = 0\nflow x' = if flag { -1/2 } else { 1 }",
        reals: &["x"],
        statements: &["x := 0", "x := $n"],
        extras: &[
            "invariant x <= 1/4 || x >= 1/3 || k != 0",
            "invariant x != 5/4",
            "urgent when x >= 1 && k == 1",
            "urgent transition ring when x > 1 && !flag { flag := true }",
            "tick to $c",
            "tick from $c",
        ],
        ..PLAIN
    },
    Feature {
        declarations: "var p: real = 0\nvar v: real = 1\nflow p' = v\nflow v' = k - 1",
        reals: &["p", "v", "(p * v)"],
        statements: &["v := 1; p := 0"],
        extras: &[
            "invariant p <= 49/100 || flag",
            "invariant p < 1/2",
            "invariant p * v >= -1",
            "invariant p <= 2/5 || v <= 0 || k != 0",
        ],
        ..PLAIN
    },
    Feature {
        declarations: "const SLACK: real = 0\nvar c: real = 0\nvar exact: real = 0\n\
                       flow c' in [1/2, 1 + abs(k)]\nflow exact' in [1 - SLACK, 1 + SLACK]",
        reals: &["c", "(c - exact)"],
        statements: &["c := 0"],
        extras: &["invariant c <= 2"],
        ..PLAIN
    },
    Feature {
        declarations: "var stamp: real = 0\nreachable late: now >= 1",
        reals: &["now", "(now - stamp)"],
        statements: &["stamp := now"],
        extras: &["invariant now - stamp <= 1"],
        ..PLAIN
    },
];

/// The text of a model that has finitely many sampled states before any time, and few as a rule.
/// About half are timed, and some are not well defined. Its real choices are those of the
/// interpreter's own grid.
pub fn random_model(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (data, time) = (rng.usize(1..=2), [0, 0, 0, 1, 1, 2][rng.usize(..6)]);
    let features = [vec![&CORE], rng.choose_multiple(DATA, data), rng.choose_multiple(TIME, time)].concat();
    let all = |of: fn(&Feature) -> &[&str]| {
        features.iter().flat_map(|f| of(f)).map(|atom| atom.to_string()).collect()
    };
    let mut writer = Expressions {
        integers: all(|feature| feature.integers),
        reals: all(|feature| feature.reals),
        conditions: all(|feature| feature.conditions),
        may_fault: rng.u32(..4) == 0,
        rng,
    };
    let mut lines = Vec::new();
    for feature in &features {
        lines.push(feature.declarations.to_string());
        lines.extend(feature.extras.iter().filter(|_| writer.one_in(3)).map(|extra| extra.to_string()));
    }
    for number in 0..writer.rng.usize(3..=4) {
        let chosen: Vec<_> = features.iter().filter(|_| !writer.one_in(3)).collect();
        let body: Vec<_> = chosen.iter().map(|feature| writer.pick(feature.statements)).collect();
        let guard = writer.pick(&["true", "$c", "$c || $c"]);
        lines.push(format!("transition t{number} when {guard} {{ {} }}", body.join("; ")));
    }
    lines.push("lemma likely: $c || $c || $c\nlemma unlikely: $c\nreachable rare: $c && $c".into());
    fill_in(&lines.join("\n"), &mut writer)
}

fn fill_in(template: &str, writer: &mut Expressions) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let (hole, rest) = piece.split_at(1);
        let depth = writer.rng.u32(..2);
        text += &match hole {
            "c" => writer.condition(depth),
            "n" if !(writer.may_fault && writer.one_in(4)) => format!("({} % 3)", writer.integer(depth + 1)),
            _ => writer.integer(depth),
        };
        text += rest;
    }
    text
}
