//! Importing and exporting traces.

pub(crate) fn describe(_: &mut crate::schema::Catalogue) {}
