//! Work-stealing exploration for polytick.
