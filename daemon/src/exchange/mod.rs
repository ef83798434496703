//! What of a trace may be passed on, and how a CodeTour file becomes a trace.

mod export;
mod import;
pub(crate) mod pattern;
mod permalink;
mod place;
pub(crate) mod tour;

pub(crate) use export::{Extent, export};
pub(crate) use import::import;
