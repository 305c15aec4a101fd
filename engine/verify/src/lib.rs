//! Picks and runs the engines of polytick.
