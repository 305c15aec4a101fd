//! Zones against polyhedra, and on models whose answers are known.

mod known;
mod random;

use polytick_frontends::{Request, load_mhots, load_tck};
use polytick_ir::{Property, System};
use polytick_search::{Budget, Crew};
use polytick_zones::{Exploration, Job, Network, Unfit, explore};

/// The system of a text in either language, with these candidates and `well_defined`.
fn system(text: &str, invariants: &[String]) -> System {
    let load = if text.starts_with("system:") { load_tck } else { load_mhots };
    let request = Request { invariants: invariants.to_vec(), ..Request::default() };
    let mut system = load("test", text, &request).unwrap_or_else(|errors| panic!("{errors}\n{text}")).system;
    let [.., well_defined] = Property::built_in();
    system.properties.push(well_defined);
    system
}

fn search(system: &System, threads: usize) -> Result<Exploration, Unfit> {
    Ok(search_in(&Network::of(system, &unlimited())?, threads))
}

fn search_in(network: &Network, threads: usize) -> Exploration {
    explore(
        network,
        &Job { crew: &Crew::new(threads), budget: &unlimited(), is_exhaustive: true },
        &mut |_, _| {},
    )
}

fn unlimited() -> Budget {
    Budget::new(None, Some(u64::MAX))
}
