//! `--report`: pages in Chromium, and plots as SVG.

use std::path::PathBuf;

use roxmltree::{Document, Node};
use serde_json::json;

use crate::browser::browse;
use crate::run::{Scratch, polytick};

const COLLISION: &str = "check platoon.mhots --set GAP=7 --before 20 --threads 1";

/// Runs a command with a report of this name, and gives the report's path.
#[track_caller]
fn report(scratch: &Scratch, command: &str, name: &str, status: i32) -> PathBuf {
    polytick(&format!("{command} --report {}", scratch.write(name, ""))).exits(status);
    scratch.path().join(name)
}

#[track_caller]
fn plot(command: &str, status: i32) -> String {
    let scratch = Scratch::new();
    report(&scratch, command, "plot.svg", status);
    scratch.read("plot.svg")
}

fn of_class<'a>(plot: &'a Document, class: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    plot.descendants().filter(move |node| node.attribute("class").is_some_and(|it| it.starts_with(class)))
}

fn tooltips<'a>(plot: &'a Document, class: &'a str) -> Vec<&'a str> {
    of_class(plot, class).filter_map(|node| node.first_element_child()?.text()).collect()
}

#[test]
fn the_readme_shows_what_polytick_draws() {
    let command = COLLISION.replace("platoon", "datasets/platoon");
    assert!(include_str!("../../README.md").contains(&format!("{command} --report docs/platoon.svg")));
    assert!(plot(COLLISION, 1) == include_str!("../../docs/platoon.svg"), "run the README's command again");
}

#[test]
fn one_tick_is_drawn_as_its_parabola() {
    let text = plot("simulate platoon.mhots --set N=1 --script 'tick(4)'", 0);
    let plot = Document::parse(&text).unwrap();
    let position = tooltips(&plot, "line").iter().position(|name| *name == "Car[0].x").unwrap();
    let path = of_class(&plot, "line").nth(position).unwrap().attribute("d").unwrap();
    let numbers = path.trim_end_matches("h0").split(['M', 'L', ' ']).skip(1);
    let numbers: Vec<f64> = numbers.map(|number| number.parse().unwrap()).collect();
    let points: Vec<_> = numbers.chunks(2).collect();
    let (first, last) = (points[0], points[points.len() - 1]);
    assert!(points.len() > 100);
    for point in points {
        let [across, up] = [0, 1].map(|axis| (point[axis] - first[axis]) / (last[axis] - first[axis]));
        assert!((up - across * across).abs() < 0.01, "{point:?} is off the parabola");
    }
}

#[test]
fn only_the_variables_that_break_the_lemma_are_ringed_and_their_panel_is_first() {
    let lemma = "--invariant 'forall i in 0..N: Car[i].x < 19'";
    let script = "--script 'tick(2); press(2, nothing)'";
    let text = plot(&format!("simulate platoon.mhots --set N=3 {lemma} {script}"), 1);
    let plot = Document::parse(&text).unwrap();
    assert_eq!(tooltips(&plot, "cause"), ["Car[0].x"]);
    assert_eq!(tooltips(&plot, "line")[..4], ["Car[0].x", "Car[1].x", "Car[2].x", "Car[0].v"]);
    assert_eq!(tooltips(&plot, "transition"), ["Car[2].press(nothing)"]);
}

#[test]
fn an_untimed_run_follows_its_steps() {
    let scratch = Scratch::new();
    let model =
        "model m\nvar n: int in 0..=3 = 0\ntransition up when n < 3 { n := n + 1 }\nlemma small: n < 2";
    let text = plot(&format!("check {}", scratch.write("m.mhots", model)), 1);
    assert!(text.contains(">step<") && text.contains("small is violated"));
    assert_eq!(tooltips(&Document::parse(&text).unwrap(), "cell"), ["0", "1", "2"]);
}

#[test]
fn keys_and_clicks_step_through_a_counterexample() {
    let scratch = Scratch::new();
    let page = report(&scratch, "check two-tanks.mhots --step 1 --before 30", "a.html", 1);
    let script = "
        const seen = [], cursor = () => one('.cursor').getAttribute('d');
        const look = () => seen.push([texts('[aria-current=true] td')[0], ...texts('.state dd')].join(' '));
        look();
        const atEnd = cursor(), caption = texts('.caption')[0];
        await press('ArrowLeft'); look();
        const moved = cursor() !== atEnd;
        await press('Home'); look();
        await click('[data-key=ArrowRight]'); look();
        await click(all('.steps tbody tr')[3]); look();
        await click(all('.timeline > text')[4]); look();
        const saved = decodeURIComponent(one('a[download]').href.replace('data:image/svg+xml,', ''));
        return { seen, moved, caption, saved, verdicts: texts('#summary td .badge') };";
    let found = browse(&page, script);
    let seen = ["8 open 3 9", "7 open 4 8", "0 closed 10 2", "1 open 10 2", "3 open 8 4", "5 open 6 6"];
    assert_eq!(found["seen"], json!(seen));
    assert_eq!(found["moved"], true);
    assert_eq!(found["caption"], "After tick(1), at time 7: b_stops_at_eight is violated");
    assert_eq!(found["verdicts"], json!(["bounded", "bounded", "violated"]));
    assert_eq!(found["saved"], plot("check two-tanks.mhots --step 1 --before 30", 1));
}

#[test]
fn a_proof_folds_and_leads_to_the_lemmas_that_it_uses() {
    let scratch = Scratch::new();
    let page = report(&scratch, "prove platoon.mhots --any N", "a.html", 0);
    let script = "
        const open = () => texts('.lemma[open] > summary b'), seen = [open()];
        await click('.lemma summary b'); seen.push(open());
        const link = one('.uses a');
        await click(link);
        const followed = open().join() === link.textContent;
        await click('[data-fold=open]');
        const folded = all('details:not([open])').length;
        await click('[data-fold=close]'); seen.push(open());
        return { seen, followed, folded, dots: texts('.dot title').some((it) => it.includes('uses found')) };";
    let expected = json!({ "seen": [["no_collision"], [], []], "followed": true, "folded": 0, "dots": true });
    assert_eq!(browse(&page, script), expected);
}

#[test]
fn markup_in_names_stays_text() {
    let (scratch, markup) = (Scratch::new(), "</script><img src=x>");
    let escaped = markup.replace('<', "&lt;");
    let model = format!(
        r#"<sspaceex><component id="c"><param name="x" type="real" dynamics="any"/>
        <location id="1" name="{escaped}"><flow>x' == 1</flow></location></component></sspaceex>"#
    );
    let model = scratch.write("<img src=y>&.xml", model);
    let config = scratch.write("c.cfg", "system = c\ninitially = \"x == 0\"\nforbidden = \"x >= 2\"");
    let command = format!("check {model} --config {config}");
    let page = report(&scratch, &command, "a.html", 1);
    let found = browse(&page, "return [all('img').length, texts('h1')[0], texts('.state dd').join()]");
    assert_eq!(found[0], 0);
    assert!(found[1].as_str().unwrap().ends_with("<img src=y>&.xml"));
    assert!(found[2].as_str().unwrap().contains(markup), "{found}");
    assert_eq!(tooltips(&Document::parse(&plot(&command, 1)).unwrap(), "cell"), [markup]);
}

#[test]
fn a_page_of_100_000_steps_holds_few_elements_and_reaches_each_step() {
    let scratch = Scratch::new();
    let model = "model saw\nvar x: real = 0\nvar up: bool = true\nflow x' = if up { 1 } else { -1 }\n\
        transition turn { up := !up }";
    let command = format!("simulate {} --steps 100000", scratch.write("saw.mhots", model));
    let script = "
        const step = () => texts('[aria-current=true] td')[0], seen = [];
        await press('End'); seen.push(step());
        await type('input', '54321'); seen.push(step());
        one('.scroller').scrollTop = 26 * 777;
        one('.scroller').dispatchEvent(new Event('scroll'));
        seen.push(texts('.steps td')[0]);
        return [seen, all('*').length, one('svg').outerHTML.length];";
    let found = browse(&report(&scratch, &command, "a.html", 0), script);
    assert_eq!(found[0], json!(["100000", "54321", "777"]));
    assert!(found[1].as_u64().unwrap() < 2000 && found[2].as_u64().unwrap() < 100_000, "{found}");
}

#[test]
fn a_replay_is_drawn_and_a_result_with_no_plot_shows_its_verdicts() {
    let scratch = Scratch::new();
    let stored = scratch.write("a.json", polytick(&format!("{COLLISION} --json")).stdout);
    assert!(plot(&format!("replay platoon.mhots {stored}"), 1).contains("no_collision is violated"));
    assert!(plot("check platoon.mhots --before 3", 0).contains(">bounded<"));
}

#[test]
fn a_bad_path_is_refused_before_the_search() {
    polytick(&format!("{COLLISION} --report a.pdf")).exits(2).notes("ends in .html or .svg");
    let run = polytick(&format!("{COLLISION} --report absent/a.html"))
        .exits(2)
        .notes("cannot write `absent/a.html`");
    assert_eq!(run.stdout, "");
}
