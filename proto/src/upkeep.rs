//! Looking after a store.

pub(crate) fn describe(_: &mut crate::schema::Catalogue) {}
