//! z3 as an outside judge. Each claim is a sentence of linear real arithmetic, and all go to one process.

use std::io::Write;
use std::process::{Command, Stdio};

use polytick_number::Num;
use polytick_polyhedra::{Affine, Constraint, Jump, Polyhedron, Rates, Relation};

use crate::random::for_seeds;

/// Enough variables for any random case: `x` before a step, `y` after it.
const VARIABLES: usize = 5;

/// Formulas over `x0..` and `y0..`, each with whether it should be satisfiable.
#[derive(Default)]
struct Claims(Vec<(String, bool)>);

impl Claims {
    /// Claims that `result`, over `free`, holds exactly where some values of `bound` satisfy `body`.
    fn projection(&mut self, result: &Option<Polyhedron>, free: &str, bound: &str, body: &str) {
        let result = result.as_ref().map_or("false".into(), |set| member(set, free));
        let binders: String = (0..VARIABLES).map(|index| format!("({bound}{index} Real)")).collect();
        self.0.push((format!("(and {body} (not {result}))"), false));
        self.0.push((format!("(and {result} (forall ({binders} (t Real)) (not {body})))"), false));
    }

    fn check(self) {
        let mut script = String::from("(declare-const t Real)\n");
        script.extend(
            (0..VARIABLES).map(|at| format!("(declare-const x{at} Real)(declare-const y{at} Real)\n")),
        );
        for (formula, _) in &self.0 {
            let check = if formula.contains("forall") {
                "(check-sat-using (then simplify qe-light qsat))"
            } else {
                "(check-sat)"
            };
            script += &format!("(push)(assert {formula}){check}(pop)\n");
        }
        let mut z3 = Command::new("z3")
            .args(["-in", "-T:300"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("these tests need z3 on the PATH; scripts/test installs it");
        let mut input = z3.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || input.write_all(script.as_bytes()));
            String::from_utf8(z3.wait_with_output().unwrap().stdout).unwrap()
        });
        let mut answers = output.lines();
        for (formula, is_satisfiable) in &self.0 {
            assert_eq!(answers.next(), Some(if *is_satisfiable { "sat" } else { "unsat" }), "{formula}");
        }
    }
}

fn number(value: &Num) -> String {
    let size = format!("(/ {}.0 {}.0)", value.numerator().abs(), value.denominator());
    if value.is_negative() { format!("(- {size})") } else { size }
}

/// A form with other terms in place of its dimensions and of the factor 1 of its constant.
fn term(form: &Affine, variable: &dyn Fn(usize) -> String, one: &str) -> String {
    let products =
        form.terms().iter().map(|(at, factor)| format!(" (* {} {})", number(factor), variable(*at)));
    format!("(+ 0.0 (* {} {one}){})", number(form.constant()), products.collect::<String>())
}

fn conjunction(constraints: &[Constraint], variable: &dyn Fn(usize) -> String, one: &str) -> String {
    let atoms = constraints.iter().map(|constraint| {
        let symbol = match constraint.relation() {
            Relation::Equal => "=",
            Relation::AtMost => "<=",
            Relation::Below => "<",
        };
        format!(" ({symbol} {} 0.0)", term(constraint.form(), variable, one))
    });
    format!("(and true{})", atoms.collect::<String>())
}

fn all(constraints: &[Constraint], name: &str) -> String {
    conjunction(constraints, &|at| format!("{name}{at}"), "1.0")
}

fn member(polyhedron: &Polyhedron, name: &str) -> String {
    all(&polyhedron.constraints(), name)
}

/// The relation between `x` and `y`; the auxiliaries take the spare variables called `auxiliary`.
fn relation(jump: &Jump, dimensions: usize, auxiliary: &str) -> String {
    let old = |at| format!("{}{at}", if at < dimensions { "x" } else { auxiliary });
    let updates = (0..dimensions).filter(|at| !jump.forgets.contains(at)).map(|at| {
        let assigned = jump.assignments.iter().find(|assignment| assignment.0 == at);
        format!(" (= y{at} {})", assigned.map_or(old(at), |(_, value)| term(value, &old, "1.0")))
    });
    format!("(and {}{})", conjunction(&jump.constraints, &old, "1.0"), updates.collect::<String>())
}

#[test]
fn z3_agrees_on_emptiness_and_containment() {
    let mut claims = Claims::default();
    for_seeds(300, |random| {
        let constraints = random.constraints(9);
        let found = Polyhedron::new(random.dimensions, &constraints);
        claims.0.push((all(&constraints, "x"), found.is_some()));
        let Some(found) = found else { return };
        claims.0.push((format!("(xor {} {})", all(&constraints, "x"), member(&found, "x")), false));
        let other = found.meet(&random.constraints(1)).unwrap_or_else(|| random.polyhedron());
        let escapes = format!("(and {} (not {}))", member(&found, "x"), member(&other, "x"));
        claims.0.push((escapes, !other.contains(&found)));
    });
    claims.check();
}

#[test]
fn z3_agrees_on_projections_images_and_preimages() {
    let mut claims = Claims::default();
    for_seeds(80, |random| {
        let (set, jump, within) = (random.polyhedron(), random.jump(), random.constraints(1));
        let step = |jump, from, to| {
            format!(
                "(and {} {} {})",
                member(&set, from),
                relation(jump, set.dimensions(), from),
                all(&within, to)
            )
        };
        claims.projection(&set.image(&jump, &within), "y", "x", &step(&jump, "x", "y"));
        claims.projection(&set.preimage(&jump, &within), "x", "y", &step(&jump, "y", "x"));
        let forget = Jump { forgets: random.some_dimensions(2), ..Jump::default() };
        claims.projection(&set.forget(&forget.forgets).meet(&within), "y", "x", &step(&forget, "x", "y"));
    });
    claims.check();
}

#[test]
fn z3_agrees_on_the_passage_of_time() {
    let mut claims = Claims::default();
    for_seeds(80, |random| {
        let (start, within, positive) = (random.polyhedron(), random.constraints(1), random.flip());
        let rates = if positive { random.polyhedron() } else { random.compact() };
        let motion = conjunction(&rates.constraints(), &|at| format!("(- y{at} x{at})"), "t");
        let duration = if positive { "(> t 0.0)" } else { "(>= t 0.0)" };
        let body = format!("(and {} {motion} {duration} {})", member(&start, "x"), all(&within, "y"));
        claims.projection(&start.elapse(&Rates::new(&rates), positive, &within), "y", "x", &body);
    });
    claims.check();
}
