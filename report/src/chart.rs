//! Charts of labelled series, and the parts that other plots share with them.

use std::fmt::Write;

use maud::{Html, html};

use crate::axis::{Axis, Scale, label};
use crate::page::{PLOT_STYLE, Tone};

/// The width of every plot, in pixels.
pub const WIDTH: f64 = 720.0;
/// The pixels between which values are drawn, from left to right.
pub const ACROSS: (f64, f64) = (84.0, WIDTH - 20.0);
/// About how wide a character is.
pub(crate) const CHARACTER: f64 = 7.0;

/// A point of a series.
#[derive(Clone, Debug, Default)]
pub struct Point {
    /// The horizontal value.
    pub x: f64,
    /// The vertical value.
    pub y: f64,
    /// Where a click leads, such as `#job-3`.
    pub link: Option<String>,
    /// What hovering shows.
    pub tooltip: Option<String>,
}

/// Points of one colour, under one name in the legend.
#[derive(Clone, Debug)]
pub struct Series {
    /// The name in the legend.
    pub name: String,
    /// The colour.
    pub tone: Tone,
    /// Whether a line joins the points, in their order.
    pub joined: bool,
    /// The points. Those that the scales do not admit are counted under the chart.
    pub points: Vec<Point>,
}

/// Series on two axes.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The heading.
    pub title: String,
    /// The name and the scale of the horizontal axis.
    pub x: (String, Scale),
    /// The name and the scale of the vertical axis.
    pub y: (String, Scale),
    /// What is drawn.
    pub series: Vec<Series>,
}

impl Chart {
    /// The chart as an `<svg>` element.
    pub fn draw(&self) -> Html {
        let admitted = |point: &&Point| self.x.1.admits(point.x) && self.y.1.admits(point.y);
        let points = || self.series.iter().flat_map(|series| &series.points);
        let (legend, top) =
            legend(self.series.iter().map(|series| (series.name.as_str(), series.tone)), 44.0);
        let x = Axis::spanning(self.x.1, points().filter(admitted).map(|point| point.x), 0.03, ACROSS);
        let y = Axis::spanning(
            self.y.1,
            points().filter(admitted).map(|point| point.y),
            0.05,
            (top + 280.0, top),
        );
        let left_out = points().filter(|point| !admitted(point)).count();
        let content = html! {
            (legend) (horizontal_axis(&x, &self.x.0, y.pixels)) (vertical_axis(&y, &self.y.0))
            @for series in &self.series {
                @let points = || series.points.iter().filter(admitted);
                g.(series.tone.class()) {
                    @if series.joined {
                        path.line d=(polyline(points().map(|point| (x.place(point.x), y.place(point.y))))) {}
                    }
                    @for point in points() {
                        @let dot = html! {
                            circle.dot cx=(x.place(point.x)) cy=(y.place(point.y)) r="3.5" {
                                @if let Some(tooltip) = &point.tooltip { title { (tooltip) } }
                            }
                        };
                        @if let Some(link) = &point.link { a href=(link) { (dot) } } @else { (dot) }
                    }
                }
            }
            @if left_out > 0 {
                text x=(ACROSS.1) y=(y.pixels.0 + 36.0) text-anchor="end" { "off the scale: " (left_out) }
            }
        };
        svg(&self.title, y.pixels.0 + 48.0, content)
    }
}

/// An `<svg>` element, [`WIDTH`] wide, whose heading takes the first 30 pixels.
pub fn svg(title: &str, height: f64, content: Html) -> Html {
    html! {
        svg.plot xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDTH) " " (height) }
            width=(WIDTH) height=(height) aria-label=(title) {
            rect.paper width=(WIDTH) height=(height) rx="8" {}
            text.heading x="12" y="22" { (shortened(title, WIDTH - 80.0)) }
            (content)
        }
    }
}

/// An element made by [`svg`] as the text of a file of its own.
pub fn svg_file(plot: &Html) -> String {
    let style = html! { style { (Html::from_already_escaped_const(PLOT_STYLE)) } "\n" }.into_string();
    // XML has no way to write most control characters.
    let is_forbidden =
        |c: char| (c < ' ' && !matches!(c, '\t' | '\n' | '\r')) || matches!(c, '\u{fffe}' | '\u{ffff}');
    plot.clone().into_string().replace(is_forbidden, "\u{fffd}").replacen('>', &format!(">{style}"), 1) + "\n"
}

/// An element made by [`svg`], above a link that saves it as `name.svg`.
pub fn figure(plot: &Html, name: &str) -> Html {
    let mut address = String::from("data:image/svg+xml,");
    for byte in svg_file(plot).bytes() {
        if matches!(byte, b' '..=b'~') && !matches!(byte, b'%' | b'#') {
            address.push(byte.into());
        } else {
            write!(address, "%{byte:02X}").expect("a string takes any text");
        }
    }
    html! { figure { (plot) figcaption.faint { a href=(address) download={ (name) ".svg" } { "Download SVG" } } } }
}

/// Coloured names in rows, the first with its baseline at `top`, and the first free pixel below.
pub fn legend<'a>(entries: impl IntoIterator<Item = (&'a str, Tone)>, top: f64) -> (Html, f64) {
    let (mut x, mut y) = (ACROSS.0, top);
    let mut drawn = String::new();
    for (name, tone) in entries {
        let name = shortened(name, ACROSS.1 - ACROSS.0 - 30.0);
        let width = 30.0 + CHARACTER * name.chars().count() as f64;
        if x > ACROSS.0 && x + width > ACROSS.1 {
            (x, y) = (ACROSS.0, y + 18.0);
        }
        let entry = html! {
            rect.dot.(tone.class()) x=(x) y=(y - 9.0) width="10" height="10" rx="2" {}
            text.name x=(x + 15.0) y=(y) { (name) }
        };
        drawn += &entry.into_string();
        x += width;
    }
    (Html::from_already_escaped(drawn), y + 10.0)
}

/// The ticks and the name of `axis` below `bottom`, with grid lines up to `top`.
pub fn horizontal_axis(axis: &Axis, name: &str, (bottom, top): (f64, f64)) -> Html {
    html! {
        @for tick in axis.ticks(10) {
            path.grid d={ "M" (axis.place(tick)) " " (top) "V" (bottom) } {}
            text x=(axis.place(tick)) y=(bottom + 17.0) text-anchor="middle" { (label(tick)) }
        }
        text.name x=((ACROSS.0 + ACROSS.1) / 2.0) y=(bottom + 36.0) text-anchor="middle" { (name) }
    }
}

/// The ticks and the name of `axis` on the left, with grid lines and a frame.
pub fn vertical_axis(axis: &Axis, name: &str) -> Html {
    let (bottom, top) = axis.pixels;
    html! {
        rect.grid x=(ACROSS.0) y=(top) width=(ACROSS.1 - ACROSS.0) height=(bottom - top) {}
        @for tick in axis.ticks(((bottom - top) / 30.0).max(4.0) as usize) {
            path.grid d={ "M" (ACROSS.0) " " (axis.place(tick)) "H" (ACROSS.1) } {}
            text x=(ACROSS.0 - 8.0) y=(axis.place(tick) + 4.0) text-anchor="end" { (label(tick)) }
        }
        text.name transform={ "translate(22 " ((top + bottom) / 2.0) ") rotate(-90)" } text-anchor="middle" {
            (shortened(name, bottom - top))
        }
    }
}

/// The path data of a line through `pixels`.
pub fn polyline(pixels: impl IntoIterator<Item = (f64, f64)>) -> String {
    let mut data = String::new();
    for (x, y) in pixels {
        let command = if data.is_empty() { 'M' } else { 'L' };
        write!(data, "{command}{x} {y}").expect("a string takes any text");
    }
    data
}

/// `text`, cut with an ellipsis if it is wider than about `width` pixels.
pub fn shortened(text: &str, width: f64) -> String {
    let room = (width / CHARACTER) as usize;
    if text.chars().count() <= room {
        return text.to_owned();
    }
    text.chars().take(room.saturating_sub(1)).chain(['…']).collect()
}
