//! The explicit-state engine of polytick.
