//! The models in the documentation.

use crate::support::{repository, system};

#[test]
fn every_example_in_the_docs_loads() {
    for page in ["docs/language.md", "docs/tutorial.md"] {
        let text = std::fs::read_to_string(repository().join(page)).unwrap();
        let examples: Vec<_> =
            text.split("```mhots").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!examples.is_empty(), "{page} has no examples");
        examples.into_iter().for_each(|example| drop(system(example)));
    }
}
