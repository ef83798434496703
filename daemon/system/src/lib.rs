//! Files and threads: what the store, chat replay and the daemon all need from the system.
//!
//! This crate is a part of `debriefd`, and no interface: any release may change it.

#![allow(missing_docs, reason = "it is no interface")]

pub mod cache;
pub mod disk;
pub mod failure;
pub mod paths;
pub mod platform;
pub mod worker;
