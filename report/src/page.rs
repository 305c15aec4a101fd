//! The shell and the style that all pages share.

use maud::{DOCTYPE, Html, html};

/// The style of plots, which an SVG file carries too.
pub(crate) const PLOT_STYLE: &str = include_str!("plot.css");

/// Forbids the page to load anything, so that it is the same offline.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A whole page. `style` and `script` are added as they are, so they must hold no user's text.
pub fn page(title: &str, body: Html, style: &'static str, script: &'static str) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (Html::from_already_escaped_const(PLOT_STYLE)) (Html::from_already_escaped_const(include_str!("page.css"))) (Html::from_already_escaped_const(style)) }
            }
            body {
                h1 { (title) }
                main { (body) }
                footer { "polytick " (env!("CARGO_PKG_VERSION")) }
                script type="module" { (Html::from_already_escaped_const(script)) }
            }
        }
    };
    page.into_string()
}

/// What a colour means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// Holds, or is proved.
    Good,
    /// Is violated.
    Bad,
    /// Is undecided.
    Unsure,
    /// Says nothing of the model.
    Plain,
    /// Tells the series of this number from its neighbours.
    Series(usize),
}

impl Tone {
    /// The CSS class that sets the variable `--tone` to this colour.
    pub fn class(self) -> &'static str {
        const SERIES: [&str; 8] = ["s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7"];
        match self {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Unsure => "unsure",
            Tone::Plain => "plain",
            Tone::Series(number) => SERIES[number % SERIES.len()],
        }
    }
}

/// A word on a coloured ground, such as a verdict.
pub fn badge(text: &str, tone: Tone) -> Html {
    html! { span.badge.(tone.class()) { (text) } }
}
