//! Debrief's rules, as functions of plain values. Nothing here knows a disk, git, a clock, a thread
//! or the wire.
//!
//! This crate is a part of `debriefd`, and no interface: any release may change it.

#![allow(missing_docs, reason = "it is no interface")]

pub mod binding;
pub mod checkpoint;
pub mod comments;
pub mod confidence;
pub mod dating;
pub mod diff;
pub mod digest;
pub mod document;
pub mod error;
pub mod excerpt;
pub mod fingerprint_file;
pub mod follow;
pub mod identity;
pub mod manifest;
pub mod path;
pub mod pin_file;
pub mod quote;
pub mod repairs;
pub mod review;
pub mod shown;
pub mod state;
#[cfg(test)]
mod testing;
pub mod text;
pub mod tour;
pub mod trace;
pub mod turn;
pub mod warning;
pub mod words;
