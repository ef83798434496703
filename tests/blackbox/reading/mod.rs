//! Playing, exporting and importing traces.
