//! Tests of the real programs, against real git. They count on the file events of Linux, and on its
//! tools. `tests/portable` has those for every system.

#![cfg(target_os = "linux")]

mod agents;
mod install;
mod reading;
mod replay;
mod review;
mod share;
mod support;
mod traces;
mod turns;
mod upkeep;
