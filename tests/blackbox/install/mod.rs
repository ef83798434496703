//! Fitting Debrief into a system. `.ci/suites/packaging` adds real shells and real packages.

mod completions;
mod man;
mod manual;
mod service;
