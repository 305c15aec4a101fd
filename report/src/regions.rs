//! Sets of states in the plane of two variables.

use std::collections::HashSet;

use maud::{Html, html};

use crate::axis::{Axis, Scale};
use crate::chart::{ACROSS, WIDTH, horizontal_axis, legend, polyline, shortened, svg, vertical_axis};
use crate::page::{Tone, badge, page};

const HEIGHT: f64 = 440.0;
/// Neither red nor green, which belong to the targets.
const COLOURS: [usize; 8] = [0, 1, 2, 3, 6, 7, 5, 4];
/// Later properties get a row of the table and no plot of their own.
const MOST_PLOTS: usize = 12;
const STYLE: &str = ".plots { display: flex; flex-wrap: wrap; gap: 12px; } .plots svg { width: 640px; }";

/// The corners of a convex set, in order: one for a point, two for a segment.
pub type Shape = Vec<[f64; 2]>;

/// The bad set of a lemma, or the set of a goal.
pub struct Target<'a> {
    /// The name of the property.
    pub property: &'a str,
    /// Whether reaching it is good.
    pub is_goal: bool,
    /// Its projection, which is hatched.
    pub anywhere: &'a [Shape],
    /// The projection of its reachable part, which is solid.
    pub reached: &'a [Shape],
}

/// A reachable set with the sets that its properties are about.
pub struct Regions<'a> {
    /// The name of the model.
    pub model: &'a str,
    /// The horizontal and the vertical variable.
    pub axes: &'a [String; 2],
    /// The range of each, which holds all shapes.
    pub window: [[f64; 2]; 2],
    /// The parts of the reachable set, each with a name for the legend, which may be empty.
    pub reachable: &'a [(String, Vec<Shape>)],
    /// One for each property.
    pub targets: Vec<Target<'a>>,
    /// Whether no reachable state is missing.
    pub is_whole: bool,
    /// Whether states may have been added.
    pub is_relaxed: bool,
    /// Sentences on how the shapes were found.
    pub notes: &'a [String],
}

impl Target<'_> {
    fn tone(&self) -> Tone {
        if self.is_goal { Tone::Good } else { Tone::Bad }
    }
}

impl Regions<'_> {
    /// The `<svg>` element with all the targets, and the notes below them.
    pub fn draw(&self) -> Html {
        self.plot(&self.heading(), &self.targets, self.notes)
    }

    fn heading(&self) -> String {
        format!("{} states of {}", if self.is_whole { "Reachable" } else { "Sampled" }, self.model)
    }

    /// A page with that plot, what it shows of each property, and a plot for each of several.
    pub fn page(&self) -> String {
        let body = html! {
            section {
                (self.plot(&self.heading(), &self.targets, &[]))
                @for note in self.notes { p.faint { (note) } }
            }
            @if !self.targets.is_empty() {
                section #properties {
                    h2 { "Properties" }
                    table { @for target in &self.targets { tr { td { (target.property) } td { (self.finding(target)) } } } }
                    p.faint {
                        "A hatched point stands for a bad or goal state with some values of the other variables. "
                        "That state need not be reachable, even where the point is. Solid marks show those that are."
                    }
                    @if self.targets.len() > 1 {
                        .plots {
                            @for target in self.targets.chunks(1).take(MOST_PLOTS) { (self.plot(target[0].property, target, &[])) }
                        }
                    }
                }
            }
        };
        page(&format!("{}: {} against {}", self.model, self.axes[1], self.axes[0]), body, STYLE, "")
    }

    fn finding(&self, target: &Target) -> Html {
        let kind = if target.is_goal { "goal" } else { "bad" };
        match (target.reached.is_empty(), self.is_whole) {
            (false, _) if self.is_relaxed => badge(&format!("a {kind} state may be reachable"), Tone::Unsure),
            (false, _) => badge(&format!("a {kind} state is reachable"), target.tone()),
            (true, true) => badge(
                &format!("no {kind} state is reachable"),
                if target.is_goal { Tone::Bad } else { Tone::Good },
            ),
            (true, false) => badge(&format!("no {kind} state among those drawn"), Tone::Unsure),
        }
    }

    fn plot(&self, title: &str, targets: &[Target], notes: &[String]) -> Html {
        let colour = |position: usize| Tone::Series(COLOURS[position % COLOURS.len()]);
        let names =
            self.reachable.iter().map(|(name, _)| if name.is_empty() { "reachable" } else { name.as_str() });
        let (legend, below) = legend(names.zip((0..).map(colour)), 44.0);
        let kinds = [(false, "bad set", Tone::Bad), (true, "goal", Tone::Good)];
        let kinds: Vec<_> =
            kinds.into_iter().filter(|kind| targets.iter().any(|t| t.is_goal == kind.0)).collect();
        let top = below + 18.0 * kinds.len() as f64;
        let x = Axis::spanning(Scale::Linear, self.window[0], 0.0, ACROSS);
        let y = Axis::spanning(Scale::Linear, self.window[1], 0.0, (top + HEIGHT, top));
        let content = html! {
            (legend)
            @for (row, &(is_goal, name, tone)) in kinds.iter().enumerate() {
                @let line = below + 8.0 + 18.0 * row as f64;
                @let own = || targets.iter().filter(|target| target.is_goal == is_goal);
                @let reached = own().filter(|target| !target.reached.is_empty()).map(|target| target.property);
                @let reached = Some(reached.collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty());
                g.(tone.class()) {
                    pattern id={ "hatch-" (tone.class()) } width="6" height="6" patternUnits="userSpaceOnUse"
                        patternTransform=(if is_goal { "rotate(-45)" } else { "rotate(45)" }) {
                        rect width="1.2" height="6" style="fill:var(--tone);opacity:.45" {}
                    }
                    rect x=(ACROSS.0) y=(line - 9.0) width="10" height="10" style={ (hatch(tone)) ";stroke:var(--tone)" } {}
                    text.name x=(ACROSS.0 + 15.0) y=(line) { (name) ", reachable or not" }
                    rect.dot x=(ACROSS.0 + 200.0) y=(line - 9.0) width="10" height="10" rx="2" {}
                    text.name x=(ACROSS.0 + 215.0) y=(line) {
                        "its part that is reached: " (shortened(reached.as_deref().unwrap_or("none"), 240.0))
                    }
                }
            }
            (horizontal_axis(&x, &shortened(&self.axes[0], 500.0), y.pixels)) (vertical_axis(&y, &self.axes[1]))
            @for target in targets {
                (layer("anywhere", target.property, target.tone(), target.anywhere, (&x, &y), &hatch(target.tone()), 1.0))
            }
            @for (position, (name, shapes)) in self.reachable.iter().enumerate() {
                // Earlier lines and points are wider, so that they show beneath later ones.
                @let width = 3.0 + (self.reachable.len() - 1 - position) as f64 * 4.0 / self.reachable.len() as f64;
                (layer("reachable", name, colour(position), shapes, (&x, &y), "fill:var(--tone);fill-opacity:.35", width))
            }
            @for target in targets {
                (layer("reached", target.property, target.tone(), target.reached, (&x, &y), "fill:var(--tone);fill-opacity:.85", 4.0))
            }
            @for (row, note) in notes.iter().enumerate() {
                text x="12" y=(top + HEIGHT + 56.0 + 16.0 * row as f64) { (shortened(note, WIDTH)) }
            }
        };
        svg(title, top + HEIGHT + 48.0 + 16.0 * notes.len() as f64, content)
    }
}

fn hatch(tone: Tone) -> String {
    format!("fill:url(#hatch-{})", tone.class())
}

/// Areas, segments and points as one path each. Shapes that fall on the same pixels are drawn once.
fn layer(
    class: &str,
    name: &str,
    tone: Tone,
    shapes: &[Shape],
    (x, y): (&Axis, &Axis),
    fill: &str,
    width: f64,
) -> Html {
    let (mut paths, mut drawn) = ([const { String::new() }; 3], HashSet::new());
    for shape in shapes.iter().filter(|shape| !shape.is_empty()) {
        let data = polyline(shape.iter().map(|corner| (x.place(corner[0]), y.place(corner[1])))) + "Z";
        if drawn.insert(data.clone()) {
            paths[shape.len().min(3) - 1] += &data;
        }
    }
    let [points, segments, areas] = paths;
    let is_hatched = class == "anywhere";
    let outline = if is_hatched { "stroke:none" } else { "stroke-width:1" };
    let dot = if drawn.len() > 500 { width } else { width + 4.0 };
    html! {
        @if !drawn.is_empty() {
            g.(class).(tone.class()) style="stroke:var(--tone);stroke-linejoin:round;stroke-linecap:round;fill:none" {
                @if !name.is_empty() { title { (name) } }
                @if !areas.is_empty() { path.areas d=(areas) style={ (fill) ";" (outline) } {} }
                @if !segments.is_empty() { path.segments d=(segments) stroke-width=(width) stroke-dasharray=[is_hatched.then_some("3 4")] {} }
                @if !points.is_empty() { path.points d=(points) stroke-width=(dot) style=[is_hatched.then_some("opacity:.35;stroke-width:12")] {} }
            }
        }
    }
}
