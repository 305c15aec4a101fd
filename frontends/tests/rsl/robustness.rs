//! No text makes the front end panic.

use crate::common::errors;
use crate::{load_text, remarks};

const SAMPLE: &str = include_str!("../../../datasets/canal-lock.rsl");

#[test]
fn damaged_text_is_read_or_refused_with_a_cause() {
    let words: Vec<_> = SAMPLE.split_inclusive([' ', '(', ')', ',']).filter(|word| *word != " ").collect();
    let (mut random, mut refused) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..1_500 {
        let mut damaged = words.clone();
        let (at, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
        match random.u8(..3) {
            0 => damaged[at] = "",
            1 => damaged[at] = other,
            _ => damaged.insert(at, other),
        }
        if let Err(refusal) = load_text(&damaged.join(" ")) {
            assert!(!refusal.errors[0].message.is_empty());
            refused += 1;
        }
    }
    assert!((1..1_500).contains(&refused), "{refused}");
}

#[test]
fn line_ends_and_a_byte_order_mark_do_not_matter() {
    assert_eq!(errors(load_text(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")))), "accepted");
}

#[test]
fn depth_and_work_are_limited() {
    for part in ["(", "~", "{", "if true then ", "1 + "] {
        let found = remarks(&format!("axiom {}", part.repeat(5_000)));
        assert!(found.contains("nested deeper than the limit"), "{part}: {found}");
    }
    let endless = remarks("value f : Nat -> Nat f(n) is f(n + 1), z : Nat = f(0)");
    assert!(endless.starts_with("the recursion of `f` does not end"), "{endless}");
}
