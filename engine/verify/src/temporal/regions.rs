//! Temporal properties on the regions engine.

use polytick_ir::{Property, Remark, System};
use polytick_search::Budget;

use super::Decided;
use crate::Settings;

pub(super) fn decide(_: &System, property: &Property, _: &Settings, _: &Budget) -> Result<Decided, Remark> {
    Ok(Decided::unknown(
        property,
        Remark::new(property.span, "this engine decides only invariants"),
        "regions",
    ))
}
