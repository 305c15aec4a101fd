//! A run drawn along one axis: panels of curves, and lanes of discrete values.

use std::collections::HashMap;

use maud::{Html, html};

use crate::axis::{Axis, Scale, extent, label};
use crate::chart::{ACROSS, CHARACTER, legend, polyline, shortened, svg, vertical_axis};
use crate::page::Tone;
use crate::run::{Finding, Run};
use crate::thin;

/// The room right of the last step, in which lanes show their last value.
const TAIL: f64 = 64.0;
const LANE: f64 = 22.0;
/// The bands that do not fit in about this height go to a further plot.
const MOST_HEIGHT: f64 = 700.0;
const MOST_NAMES: usize = 12;
/// More transitions than this get only their marks, since lines would hide the curves.
const MOST_LINES: usize = 60;

/// Variables of one family, by position.
struct Band {
    members: Vec<usize>,
    is_panel: bool,
    /// 0 if it causes a finding, 1 if a property reads it, and otherwise 2.
    rank: u8,
}

impl Band {
    fn height(&self) -> f64 {
        match (self.is_panel, self.rank) {
            (true, 0) => 190.0,
            (true, _) => 110.0,
            (false, _) => LANE,
        }
    }
}

impl Run {
    /// The plots of all variables. The first starts with those that the findings rest on.
    pub fn plots(&self) -> Vec<Html> {
        let mut plots = vec![Vec::new()];
        let mut height = 0.0;
        for band in self.bands() {
            height += band.height();
            if height > MOST_HEIGHT {
                height = band.height();
                plots.push(Vec::new());
            }
            plots.last_mut().expect("there is a first plot").push(band);
        }
        plots.iter().map(|bands| self.plot(bands)).collect()
    }

    /// The horizontal axis of every plot.
    pub(crate) fn across(&self) -> Axis {
        let scale = if self.follows_time { Scale::Linear } else { Scale::Whole };
        let (first, last) = extent(self.steps.iter().map(|step| step.at)).unwrap_or_default();
        let length = if last > first { last - first } else { 1.0 };
        let with_tail = length * (ACROSS.1 - ACROSS.0) / (ACROSS.1 - ACROSS.0 - TAIL);
        Axis::spanning(scale, [first, first + with_tail], 0.0, ACROSS)
    }

    /// The findings that a variable causes, each with the variable's value there.
    fn caused_by(&self, variable: usize) -> impl Iterator<Item = (&Finding, Option<f64>)> {
        self.findings.iter().filter_map(move |finding| {
            finding.causes.iter().find(|(cause, _)| *cause == variable).map(|(_, value)| (finding, *value))
        })
    }

    fn bands(&self) -> Vec<Band> {
        let mut bands: Vec<Band> = Vec::new();
        let mut panels = HashMap::new();
        for (position, variable) in self.variables.iter().enumerate() {
            let is_panel = !variable.curve.is_empty();
            let rank =
                if self.caused_by(position).next().is_some() { 0 } else { 2 - u8::from(variable.is_read) };
            let at =
                if is_panel { *panels.entry(&variable.family).or_insert(bands.len()) } else { bands.len() };
            if at == bands.len() {
                bands.push(Band { members: Vec::new(), is_panel, rank });
            }
            bands[at].members.push(position);
            bands[at].rank = bands[at].rank.min(rank);
        }
        bands.sort_by_key(|band| (band.rank, !band.is_panel));
        bands
    }

    fn plot(&self, bands: &[Band]) -> Html {
        let across = self.across();
        let top = 44.0 + 15.0 * self.findings.len() as f64;
        let mut bottom = top;
        let mut drawn = Vec::new();
        for (position, band) in bands.iter().enumerate() {
            let (markup, below) = if band.is_panel {
                self.panel(band, &across, bottom)
            } else {
                let is_first = position == 0 || bands[position - 1].is_panel;
                let gap = if is_first { 8.0 } else { 0.0 };
                (self.lane(band.members[0], &across, bottom + gap), bottom + gap + LANE)
            };
            drawn.push(markup);
            bottom = below;
        }
        let end = self.steps.last().map_or(0.0, |step| across.place(step.at));
        let content = html! {
            g.timeline data-top=(top) data-bottom=(bottom) {
                @for tick in across.ticks(11).into_iter().filter(|tick| across.place(*tick) <= end) {
                    path.grid d={ "M" (across.place(tick)) " " (bottom) "v5" } {}
                    text x=(across.place(tick)) y=(bottom + 18.0) text-anchor="middle" { (label(tick)) }
                }
                text.name x=((ACROSS.0 + end) / 2.0) y=(bottom + 36.0) text-anchor="middle" {
                    @if self.follows_time { "time" } @else { "step" }
                }
                @for markup in drawn { (markup) }
                @if self.follows_time { (self.transitions(&across, top, bottom)) }
                @for (row, finding) in self.findings.iter().enumerate() {
                    (flag(finding, across.place(self.steps[finding.step].at), 42.0 + 15.0 * row as f64, bottom))
                }
            }
        };
        svg(&self.title, bottom + 46.0, content)
    }

    /// The curves of a band below `top`, and the first free pixel below them.
    fn panel(&self, band: &Band, across: &Axis, top: f64) -> (Html, f64) {
        let members = || band.members.iter().enumerate().map(|(number, at)| (*at, Tone::Series(number)));
        let mut named: Vec<_> = members().collect();
        if named.len() > MOST_NAMES {
            named.sort_by_key(|(at, _)| self.caused_by(*at).next().is_none());
        }
        let more = format!("{} more", named.len().saturating_sub(MOST_NAMES));
        let names =
            named.iter().take(MOST_NAMES).map(|(at, tone)| (self.variables[*at].name.as_str(), *tone));
        let (legend, top) = legend(
            names.chain((named.len() > MOST_NAMES).then_some((more.as_str(), Tone::Plain))),
            top + 18.0,
        );
        let lines: Vec<_> = members().map(|(at, _)| thin::lines(&self.variables[at].curve, across)).collect();
        let values = lines.iter().flatten().flatten().map(|(_, value)| *value);
        let up = Axis::spanning(Scale::Linear, values, 0.08, (top + band.height(), top));
        let markup = html! {
            (legend) (vertical_axis(&up, ""))
            @for ((at, tone), lines) in members().zip(&lines) {
                @let parts = lines.iter().map(|line| polyline(line.iter().map(|(x, y)| (*x, up.place(*y)))));
                // The stroke of no length shows a curve that is one point.
                path.line.(tone.class()) d=(parts.filter(|part| !part.is_empty()).map(|part| part + "h0").collect::<String>()) {
                    title { (self.variables[at].name) }
                }
            }
            @for (at, _) in members() {
                @for (finding, value) in self.caused_by(at) {
                    @if let Some(value) = value.filter(|value| value.is_finite()) {
                        @let x = across.place(self.steps[finding.step].at);
                        circle.cause.(finding.tone.class()) cx=(x) cy=(up.place(value)) r="7" {
                            title { (self.variables[at].name) }
                        }
                    }
                }
            }
        };
        (markup, up.pixels.0 + 2.0)
    }

    fn lane(&self, position: usize, across: &Axis, top: f64) -> Html {
        let variable = &self.variables[position];
        let cells = thin::cells(self, variable, across);
        // A value has the same colour in every lane of its family.
        let mut tones = HashMap::new();
        let family = self.variables.iter().filter(|other| other.family == variable.family);
        for (_, value) in family.flat_map(|other| other.changes.iter().take(256)).chain(&variable.changes) {
            let next = Tone::Series(tones.len());
            tones.entry(value.as_str()).or_insert(next);
        }
        let width = CHARACTER * 0.85 * variable.name.chars().count() as f64;
        let squeezed = (width > ACROSS.0 - 10.0).then_some(ACROSS.0 - 10.0);
        html! {
            g.lane {
                text.name x=(ACROSS.0 - 6.0) y=(top + 14.0) text-anchor="end" textLength=[squeezed]
                    lengthAdjust=[squeezed.map(|_| "spacingAndGlyphs")] {
                    (tail(&variable.name, 16)) title { (variable.name) }
                }
                @for cell in &cells {
                    @let width = ((cell.right - cell.left - 1.0) * 10.0).round().max(10.0) / 10.0;
                    @let tone = cell.value.map_or(Tone::Plain, |value| tones[value]);
                    rect.cell.(tone.class()) x=(cell.left) y=(top + 1.0) width=(width) height=(LANE - 3.0) rx="2" {
                        title { (cell.value.unwrap_or("several values")) }
                    }
                    @if let Some(value) = cell.value.filter(|value| width >= 4.0 + CHARACTER * value.len().min(3) as f64) {
                        text.value x=(cell.left + 4.0) y=(top + 14.0) { (shortened(value, width - 4.0)) }
                    }
                }
                @for (finding, _) in self.caused_by(position) {
                    @let x = across.place(self.steps[finding.step].at);
                    @let right = cells.iter().map(|cell| cell.right).find(|right| *right > x).unwrap_or(x);
                    rect.cause.(finding.tone.class()) x=(x) y=(top + 1.0) width=((right - x).round().max(3.0))
                        height=(LANE - 3.0) rx="2" {}
                }
            }
        }
    }

    /// A mark for each instant with transitions, or for each few pixels where they crowd.
    fn transitions(&self, across: &Axis, top: f64, bottom: f64) -> Html {
        let steps = self.steps.iter().filter(|step| step.is_discrete);
        let steps: Vec<_> = steps.map(|step| (across.place(step.at), step.action.as_str())).collect();
        let marks: Vec<_> = steps.chunk_by(|a, b| (a.0 / 3.0).floor() == (b.0 / 3.0).floor()).collect();
        html! {
            @for mark in &marks {
                @if marks.len() <= MOST_LINES { path.instant d={ "M" (mark[0].0) " " (top) "V" (bottom) } {} }
                path.transition d={ "M" (mark[0].0) " " (top + 3.0) "l-4 -7h8z" } {
                    title {
                        (mark.iter().take(6).map(|(_, action)| *action).collect::<Vec<_>>().join(", "))
                        @if mark.len() > 6 { ", and " (mark.len() - 6) " more" }
                    }
                }
            }
        }
    }
}

/// A line through the plot at `x`, with the finding's words on its roomier side.
fn flag(finding: &Finding, x: f64, baseline: f64, bottom: f64) -> Html {
    let (shift, anchor) = if x > (ACROSS.0 + ACROSS.1) / 2.0 { (-6.0, "end") } else { (6.0, "start") };
    html! {
        g.finding.(finding.tone.class()) {
            path d={ "M" (x) " " (baseline - 10.0) "V" (bottom) } {}
            text x=(x + shift) y=(baseline) text-anchor=(anchor) { (shortened(&finding.label, 320.0)) }
        }
    }
}

/// The end of a name, which tells the members of a family apart.
fn tail(name: &str, room: usize) -> String {
    match name.chars().count().checked_sub(room) {
        None | Some(0) => name.to_owned(),
        Some(excess) => ['…'].into_iter().chain(name.chars().skip(excess + 1)).collect(),
    }
}
