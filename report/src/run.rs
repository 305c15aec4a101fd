//! A run as it is shown: names, texts and polynomials, with nothing of the engine that found it.

use crate::page::Tone;

/// A finite run.
#[derive(Clone, Debug)]
pub struct Run {
    /// Such as `Counterexample to mutex`.
    pub title: String,
    /// Whether [`Step::at`] is a time. Otherwise it is the number of the step.
    pub follows_time: bool,
    /// The initial state, then one for each step.
    pub steps: Vec<Step>,
    /// In the order of the model.
    pub variables: Vec<Variable>,
    /// What the run shows.
    pub findings: Vec<Finding>,
}

/// A step, and the instant at which it ends.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its place on the horizontal axis.
    pub at: f64,
    /// The exact time; empty in an untimed model.
    pub time: String,
    /// Such as `tick(2)`.
    pub action: String,
    /// Whether it is a transition.
    pub is_discrete: bool,
}

/// One value through the run.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Such as `Car[0].x`.
    pub name: String,
    /// Curves of the same family, such as `Car[*].x`, share a panel.
    pub family: String,
    /// Whether a property of the findings reads it.
    pub is_read: bool,
    /// The steps after which its exact value is new, from step 0 on, with that value.
    pub changes: Vec<(usize, String)>,
    /// How it moves, in order. A variable with no curve is drawn as a lane.
    pub curve: Vec<Stretch>,
}

/// A part of a curve.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// Where it starts on the horizontal axis.
    pub from: f64,
    /// Where it ends.
    pub to: f64,
    /// The value as a polynomial in the distance from the start, the constant first.
    pub coefficients: Vec<f64>,
}

impl Stretch {
    /// The value at this distance from the start.
    pub fn after(&self, distance: f64) -> f64 {
        self.coefficients.iter().rfold(0.0, |higher, coefficient| higher * distance + coefficient)
    }
}

/// A state that violates a property, or meets a query.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The step that leads to it.
    pub step: usize,
    /// Such as `mutex is violated`.
    pub label: String,
    /// Its colour.
    pub tone: Tone,
    /// The positions of the variables that make it so, with the values of those that are numbers.
    pub causes: Vec<(usize, Option<f64>)>,
}
