//! The command line, end to end.

mod branching;
mod browser;
mod cafe;
mod cafe_corners;
mod campaign;
mod campaign_page;
mod certificates;
mod check;
mod compare;
mod datasets;
mod dot;
mod errors;
mod export;
mod formats;
mod limits;
mod maude;
mod proof_scores;
mod prove;
mod reach;
mod replay;
mod reports;
mod run;
mod scripts;
mod setup;
mod simulate;
mod temporal;
