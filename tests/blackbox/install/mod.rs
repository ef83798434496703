//! Fitting Debrief into a system.
