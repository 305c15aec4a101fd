//! The input languages of polytick.
