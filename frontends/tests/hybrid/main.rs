//! PHAVer, SpaceEx and HyTech models, through the public interface and the reference interpreter.

#[path = "../common/mod.rs"]
mod common;
mod hytech;
mod phaver;
mod robustness;
mod spaceex;
mod support;
