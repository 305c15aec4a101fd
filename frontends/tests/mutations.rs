//! Every reader on seeded mutations of the examples: it gives a model or an error, and never panics.
//!
//! `POLYTICK_MUTATIONS=5000` tries more of each example than the usual few.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use polytick_frontends::{Request, load};

const ODD_TOKENS: [&str; 12] =
    ["", "0", "-1", "1/0", "1e400", "99999999999999999999", "(", "}", ",", "'", "é", "\u{2028}"];

fn mutated(tokens: &[&str], random: &mut Rng) -> String {
    let mut tokens = tokens.to_vec();
    for _ in 0..random.usize(1..4) {
        let (at, other) = (random.usize(..tokens.len()), random.usize(..tokens.len()));
        match random.u8(..4) {
            0 => tokens[at] = ODD_TOKENS[random.usize(..ODD_TOKENS.len())],
            1 => tokens[at] = tokens[other],
            2 => tokens[at..].iter_mut().take(random.usize(1..20)).for_each(|token| *token = ""),
            _ => drop(tokens.splice(at..at, tokens[other..].iter().copied().take(20).collect::<Vec<_>>())),
        }
    }
    tokens.concat()
}

#[test]
fn no_mutation_of_an_example_panics() {
    let count = std::env::var("POLYTICK_MUTATIONS").map_or(60, |count| count.parse().unwrap());
    let (root, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), tempfile::tempdir().unwrap());
    let files =
        ["datasets", "tests/models"].iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut outcomes = [0, 0];
    for path in
        files.map(|entry| entry.unwrap().path()).filter(|path| load(path, &Request::default()).is_ok())
    {
        let (text, copy, mut random) = (
            fs::read_to_string(&path).unwrap(),
            scratch.path().join(path.file_name().unwrap()),
            Rng::with_seed(9),
        );
        let tokens: Vec<_> = text
            .split_inclusive(|c: char| !c.is_alphanumeric())
            .flat_map(|it| <[_; 2]>::from(it.split_at(it.floor_char_boundary(it.len() - 1))))
            .filter(|it| !it.is_empty())
            .collect();
        for _ in 0..count {
            let text = mutated(&tokens, &mut random);
            fs::write(&copy, &text).unwrap();
            let is_read = std::panic::catch_unwind(|| {
                load(&copy, &Request::default()).map_err(|why| why.to_string()).is_ok()
            });
            outcomes[usize::from(is_read.unwrap_or_else(|_| panic!("in {}:\n{text}", path.display())))] += 1;
        }
    }
    assert!(outcomes.iter().all(|count| *count > 200), "{outcomes:?}");
}
