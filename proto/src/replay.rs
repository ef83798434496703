//! Chat replay.

pub(crate) fn describe(_: &mut crate::schema::Catalogue) {}
