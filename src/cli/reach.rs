//! `polytick reach`.

use polytick::frontends::Diagnostics;
use polytick::ir::Remark;
use polytick::record::Fields;
use polytick::verify::{self, Picture, Query, Stats};
use polytick_report::chart::svg_file;
use polytick_report::regions::{Regions, Target};
use serde::Serialize;

use super::arguments::Reach;
use super::subject::Subject;
use super::{Context, console, json, progress, text};

#[derive(Serialize)]
struct Set<'a> {
    engine: &'a str,
    scope: Fields,
    complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    projection: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    parameters: Fields,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    parameters_unknown: Fields,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Vec<String>>,
}

pub fn run(options: Reach, context: &Context) -> Result<u8, Diagnostics> {
    let subject = Subject::load(&options.model)?;
    let settings = options.search.settings(options.model.properties, None, &context.budget);
    let mut onto = options.onto;
    if options.report.path.is_some() {
        options.report.probe()?;
        let picture =
            progress::show_during(&context.budget, |_| verify::picture(&subject.system, &onto, &settings));
        let picture = picture.map_err(|why| subject.error(why))?;
        options.report.write_text(|is_svg| drawn(&subject, &picture, is_svg))?;
        if !picture.is_whole && !onto.is_empty() {
            console::warn("the report shows single states, so no projection is printed");
            onto.clear();
        }
    }
    let query = Query { onto, script: subject.script.as_ref(), syntax: subject.syntax() };
    let found = progress::show_during(&context.budget, |_| verify::reach(&subject.system, &query, &settings));
    let mut found = found.map_err(|why| subject.error(why))?;
    found.report.warnings.extend(found.transcript.as_ref().and_then(|transcript| transcript.stopped.clone()));
    found.report.warnings.iter().for_each(|warning| console::warn(subject.describe(warning)));

    let output = found.transcript.as_ref().map(|transcript| text::script_lines(&subject, transcript));
    if context.json {
        let each = |pick: &dyn Fn(&Result<String, Remark>) -> Option<String>| {
            found.parameters.iter().filter_map(|(name, values)| Some((name.clone(), pick(values)?))).collect()
        };
        let set = Set {
            engine: found.engine,
            scope: subject.scope_within(&found.scope),
            complete: found.incomplete.is_none(),
            reason: found.incomplete.as_ref().map(|why| subject.describe(why)),
            projection: found.projection.as_deref(),
            parameters: each(&|values| values.clone().ok()),
            parameters_unknown: each(&|values| values.as_ref().err().map(|why| subject.describe(why))),
            output,
        };
        json::print(&subject, &found.report, set)?;
    } else {
        console::print(
            &(text::paragraph(&output.unwrap_or_default()) + &summary(&subject, &found, &query.onto)),
        )?;
    }
    super::remove_spent_checkpoint(&settings);
    Ok(found.exit_status())
}

fn drawn(subject: &Subject, picture: &Picture, is_svg: bool) -> String {
    let targets = picture.targets.iter().map(|target| Target {
        property: &target.property,
        is_goal: target.is_goal,
        anywhere: &target.anywhere,
        reached: &target.reached,
    });
    let file = subject.path.file_name().unwrap_or_default().to_string_lossy();
    let regions = Regions {
        model: &format!("{file}{}", text::scope(&subject.scope_within(&[]))),
        axes: &picture.axes,
        window: picture.window,
        reachable: &picture.reachable,
        targets: targets.collect(),
        is_whole: picture.is_whole,
        is_relaxed: picture.is_relaxed,
        notes: &picture.notes,
    };
    if is_svg { svg_file(&regions.draw()) } else { regions.page() }
}

fn summary(subject: &Subject, found: &verify::Reach, onto: &[String]) -> String {
    let verify::Reach { report, projection, .. } = found;
    let faults = report.outcomes.iter().filter(|outcome| !outcome.traces.is_empty());
    let mut summary: String = faults.map(|outcome| text::evidence(subject, outcome, 0)).collect();
    if let Some(pieces) = projection {
        summary += &format!("Projected onto {}:\n", onto.join(", "));
        let or = subject.syntax().or();
        for (position, piece) in pieces.iter().enumerate() {
            summary += &format!("{:>4} {piece}\n", if position == 0 { "" } else { or });
        }
        summary += "\n";
    }
    summary += &text::verdicts(subject, &report.outcomes);
    for (property, values) in &found.parameters {
        summary += &format!("{property}: {}\n", text::parameters(subject, property, values));
    }
    let scope = text::scope(&subject.scope_within(&found.scope));
    summary += &match &found.incomplete {
        None => format!("the whole reachable set{scope}\n"),
        Some(why) => format!("not the whole reachable set{scope}: {}\n", subject.describe(why)),
    };
    // Enumerated states are not polyhedra.
    let discrete_states = report.stats.discrete_states.filter(|_| found.engine != "explicit");
    summary + &text::work(&Stats { discrete_states, ..report.stats.clone() })
}
