//! What an installed polytick writes out for itself.

use std::process::Command;

use crate::run::{Scratch, polytick};

#[test]
fn the_examples_can_be_checked_and_never_replace_a_file() {
    let scratch = Scratch::new();
    let folder = scratch.path().display();
    scratch.write("fischer.mhots", "mine");
    polytick(&format!("examples {folder}")).exits(0).notes("fischer.mhots` differs, and is kept");
    assert_eq!(scratch.read("fischer.mhots"), "mine");
    polytick(&format!("check {folder}/platoon.mhots --set GAP=7 --step 1 --before 20")).exits(1);
}

#[test]
fn bash_completes_an_option() {
    let scratch = Scratch::new();
    let script = scratch.write("polytick.bash", polytick("completions bash").exits(0).stdout);
    let typed = "COMP_WORDS=(polytick check --bef); COMP_CWORD=2; _polytick polytick --bef check";
    let output =
        Command::new("bash").args(["-c", &format!("source {script}; {typed}; echo $COMPREPLY")]).output();
    assert_eq!(output.unwrap().stdout, b"--before\n");
}

#[test]
fn each_command_has_a_man_page() {
    let scratch = Scratch::new();
    polytick(&format!("man {}", scratch.path().display())).exits(0);
    assert!(scratch.read("polytick.1").contains(".TH polytick 1"));
    assert!(scratch.read("polytick-check.1").contains("\\-\\-before"));
}
