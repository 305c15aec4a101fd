//! SpaceEx: an XML file of components, and a configuration that picks one and asks about it.

mod automaton;
mod config;
mod instances;
mod xml;

use std::path::Path;

use polytick_ir::{Span, Term};

use self::config::{Config, SystemNames};
use self::xml::Element;
use super::network::Network;
use super::scanner::{Dialect, Name, Scanner};
use super::{Analysis, Format, unplaced};
use crate::diagnostics::fail;
use crate::{Outcome, Request, file};

pub(crate) const SPACEEX: Format = Format { dialect: &DIALECT, read };

const DIALECT: Dialect = Dialect {
    line_comments: &[],
    block_comments: false,
    name_marks: b".",
    juxtaposition: None,
    and_binds_tighter: true,
};

fn read(path: &Path, request: &Request, network: &mut Network) -> Outcome<Analysis> {
    let decoded = xml::decode(&file::read_bytes(path).map_err(unplaced)?);
    let (text, whole) = network.register(
        &path.display().to_string(),
        &decoded.map_err(|why| unplaced(file::failure(path, &why)))?,
    )?;
    let document = xml::parse(&text, whole)?;

    let sibling = path.with_extension("cfg");
    if request.config.is_none() && !file::exists(&sibling) {
        let message = format!(
            "a SpaceEx model needs its configuration: there is no `{}`, so give `--config`",
            sibling.display()
        );
        return fail(Span::default(), message);
    }
    let (settings, settings_span) = network.open(request.config.as_ref().unwrap_or(&sibling))?;
    let config = Config::read(&settings, settings_span)?;
    let Some(system) = config.system else {
        return fail(
            Span { end: 0, ..settings_span },
            "the configuration must name a component, as in `system = plant`",
        );
    };

    let instances = instances::unfold(Element::root(&document, whole), system, network)?;
    let mut names = SystemNames::new(system.text, network);
    let mut condition = |setting: Name, network: &mut Network| {
        names.condition(&mut Scanner::new(&DIALECT, setting.text, setting.span), network)
    };
    let initial = config.initially.map_or(Ok(Term::bool(true)), |setting| condition(setting, network))?;
    // Flows and products may read the constants that `initially` fixes, so those come first.
    let initial = network.fix_constants(initial)?;
    automaton::read_all(instances, network)?;
    let forbidden = config.forbidden.map(|setting| Ok((condition(setting, network)?, setting.span)));
    let forbidden = forbidden.into_iter().collect::<Outcome<_>>()?;
    let requested =
        network.read_requested(request, &DIALECT, |scanner, network| names.condition(scanner, network))?;
    Ok(Analysis { initial, forbidden, script: None, requested })
}
