//! Self-contained HTML reports and SVG plots of polytick's results.
//!
//! All markup is written with [`maud`], which escapes every name and message.

pub mod axis;
pub mod chart;
pub mod page;
pub mod proof;
pub mod regions;
pub mod results;
pub mod run;
mod thin;
mod timeline;
