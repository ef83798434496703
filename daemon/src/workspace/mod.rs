//! Workspaces.

mod place;

pub(crate) use place::find_root;
