//! `polytick compare`.

use polytick::campaign::{ChangedTime, Comparison, Tolerance, compare, read_results};
use polytick::frontends::Diagnostics;
use polytick::record::SCHEMA;
use serde::Serialize;

use super::arguments::Compare;
use super::{Context, console, json};

#[derive(Serialize)]
struct Document<'a> {
    schema: u64,
    #[serde(flatten)]
    comparison: &'a Comparison,
}

pub fn run(options: Compare, context: &Context) -> Result<u8, Diagnostics> {
    let [old, new] =
        [&options.old, &options.new].map(|folder| read_results(folder).map_err(Diagnostics::unplaced));
    let comparison =
        compare(&old?, &new?, Tolerance { factor: options.factor, seconds: options.noise.as_secs_f64() });
    if comparison.common == 0 {
        return Err(Diagnostics::unplaced("the two campaigns have no job in common"));
    }
    match context.json {
        true => json::print_value(&Document { schema: SCHEMA, comparison: &comparison })?,
        false => console::print(&text(&comparison))?,
    }
    Ok(u8::from(!(comparison.changed.is_empty() && comparison.slower.is_empty())))
}

fn text(Comparison { common, changed, slower, faster, only_old, only_new }: &Comparison) -> String {
    let verdicts =
        changed.iter().map(|one| format!("{} -> {}  {}  {}", one.old, one.new, one.property, one.job));
    let times = |all: &[ChangedTime]| {
        let line = |one: &ChangedTime| {
            format!("{:.2}x  {:.3} s -> {:.3} s  {}", one.ratio(), one.old_seconds, one.new_seconds, one.job)
        };
        all.iter().map(line).collect()
    };
    let sections = [
        ("Changed verdicts", verdicts.collect()),
        ("Slower", times(slower)),
        ("Faster", times(faster)),
        ("Only in the old campaign", only_old.clone()),
        ("Only in the new campaign", only_new.clone()),
    ];
    let section = |(title, lines): (&str, Vec<String>)| {
        (!lines.is_empty()).then(|| format!("{title}:\n  {}\n\n", lines.join("\n  ")))
    };
    let all: String = sections.into_iter().filter_map(section).collect();
    format!(
        "{all}jobs in common: {common}, changed verdicts: {}, slower: {}, faster: {}\n",
        changed.len(),
        slower.len(),
        faster.len()
    )
}
