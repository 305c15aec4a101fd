//! The binary holds the examples, so a change to them is a change to it.

fn main() {
    println!("cargo::rerun-if-changed=datasets");
}
