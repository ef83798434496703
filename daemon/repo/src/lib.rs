//! A workspace on disk: its git repository, its store, its traces and their bundles. It gathers
//! the evidence and the texts that the model's rules ask for, and watches nothing.
//!
//! This crate is a part of `debriefd`, and no interface: any release may change it.

#![allow(missing_docs, reason = "it is no interface")]

mod at_hand;
pub mod bundle;
pub mod checkpoints;
pub mod context;
pub mod evidence;
pub mod fingerprints;
pub mod git;
pub mod privacy;
pub mod resolve;
pub mod root;
pub mod source;
pub mod store;
pub mod trace_files;
pub mod view;
