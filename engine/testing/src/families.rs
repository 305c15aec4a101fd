//! Seeded random families of processes that are symmetric, or nearly so.

use fastrand::Rng;

/// A `.mhots` model of two to four like processes with identifiers, shared data and local steps. In about
/// half of the models, one detail singles a process out.
pub fn random_family(seed: u64, is_timed: bool) -> String {
    let mut random = Rng::with_seed(seed);
    let count = if is_timed { random.usize(2..=3) } else { random.usize(2..=4) };
    let mut guards = vec![
        "true",
        "true",
        "lock == 0",
        "lock == i",
        "lock != i",
        "lock > 0",
        "seen == lock",
        "seen != i",
        "uses < 2",
        "n < 2",
        "n == 2",
        "(lock == 0 || n == 1)",
        "(lock != 0 && P[lock].mode == 1)",
        "(forall j in 1..=N: j == i || !flag[j])",
        "(exists j in 1..=N: P[j].mode == 2)",
    ];
    let mut updates = vec![
        "",
        "",
        "lock := i",
        "lock := 0",
        "seen := lock",
        "lock := seen",
        "uses := (uses + 1) % 3",
        "uses := 0",
        "n := (n + 1) % 3",
        "n := 0",
        "flag[i] := !flag[i]",
    ];
    if is_timed {
        guards.extend(["c >= 1", "c >= 2", "c <= 1", "c > 1 && lock == i", "c >= 2 && lock != i"]);
        updates.extend(["c := 0", "c := 0", "c := 0; lock := i", "c := 0; n := 0"]);
    }
    let mut steps: Vec<_> = (0..random.usize(4..=6))
        .map(|at| {
            let (from, to) = if at < 4 { (at, (at + 1) % 4) } else { (random.usize(..4), random.usize(..4)) };
            (from, to, guards[random.usize(..guards.len())], updates[random.usize(..updates.len())])
        })
        .collect();
    let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
    let (flaw, at) =
        (pick(&["guard", "update", "start", "property", "time", "", "", "", "", ""]), seed as usize % 4);
    let mut flawed = |kind, options: &[&'static str], usual| if flaw == kind { pick(options) } else { usual };
    steps[at].2 =
        flawed("guard", &["i != 2", "lock < i", "lock != 1", "n != i", "P[1].mode != 3"], steps[at].2);
    steps[at].3 =
        flawed("update", &["lock := 1", "lock := i % N + 1", "n := i % 2", "n := lock % 3"], steps[at].3);
    let (start, first) = (flawed("start", &["i % 3", "i % 2"], "0"), flawed("start", &["0", "2"], "0"));
    let partner = flawed("property", &["P[1].mode", "P[2].n + P[1].mode", "lock + 1"], "P[j].mode");
    let (rate, limit) = (flawed("time", &["= i", "= 1"], "= 1"), flawed("time", &["i", "3 - i % 2"], "2"));
    let time = match is_timed {
        true => format!(
            "var c: real = 0\n flow c' {}\n invariant mode == 1 implies c <= {limit}",
            pick(&[rate, rate, "in [1, 2]"])
        ),
        false => String::new(),
    };
    let steps = steps.iter().enumerate().map(|(at, (from, to, guard, update))| {
        format!("transition t{at} when mode == {from} && {guard} {{ mode := {to}; {update} }}\n")
    });
    format!(
        "const N: int = {count}
         var lock: int in 0..=N = {first}
         var uses: int in 0..=2 = 0
         var flag: [bool; N + 1] = [false; N + 1]
         process P[i in 1..=N] {{
           var mode: int in 0..=3 = 0
           var n: int in 0..=2 = {start}
           var seen: int in 0..=N = 0
           {time}
           {}{}
         }}
         lemma alone: forall i in 1..=N, j in 1..=N: P[i].mode == 3 && {partner} == 3 implies i == j
         reachable odd: exists i in 1..=N: {}",
        steps.collect::<String>(),
        pick(&[
            "",
            "",
            "",
            "transition count when mode == 2 && n < 2 { n := n + 1 }",
            "transition overflow when mode == 3 { n := n + 1 }",
            "transition hand(j in 1..=N) when lock == i && j != i { lock := j }",
            "transition poke when mode == 2 && seen != 0 { P[seen].n := 1 }",
        ]),
        pick(&[
            "P[i].mode == 3 && lock == i",
            "P[i].mode == 3 && uses == 2",
            "P[i].seen != 0 && P[i].seen != i && lock == i",
            "forall j in 1..=N: P[j].mode == 3",
            if is_timed { "P[i].mode == 2 && P[i].c > 3 && lock == 0" } else { "P[i].n == 2 && uses == 1" },
            "false",
        ]),
    )
}
