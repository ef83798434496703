//! Tests of the real programs, against real git.

mod agents;
mod install;
mod reading;
mod replay;
mod review;
mod share;
mod support;
mod traces;
mod upkeep;
