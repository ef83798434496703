//! The messages that `debriefd` and its clients exchange.
//!
//! Later releases add methods, fields and enum variants. Build parameters with
//! `..Default::default()`, and give every `match` a wildcard arm.

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

/// Declares structs that cross the socket.
macro_rules! wire {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

/// Declares enums that cross the socket as plain strings.
macro_rules! wire_enum {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        #[non_exhaustive]
        $item
    )*};
}

/// Names a module's methods, and lists them for the schema.
macro_rules! methods {
    ($($name:literal: $params:ty => $reply:ty,)*) => {
        $(impl $crate::Request for $params {
            const METHOD: &'static str = $name;
            type Reply = $reply;
        })*

        pub(crate) fn describe(catalogue: &mut $crate::schema::Catalogue) {
            $(catalogue.method::<$params>();)*
        }
    };
}

pub mod agent;
pub mod daemon;
pub mod diff;
pub mod error;
pub mod event;
pub mod exchange;
pub mod replay;
pub mod resolve;
pub mod review;
mod schema;
pub mod share;
pub mod thread;
pub mod trace;
pub mod turn;
pub mod upkeep;

pub use error::{Error, ErrorKind, Level, Warning};
pub use schema::schema;

/// The parameters of one socket method.
pub trait Request: Serialize + DeserializeOwned + JsonSchema {
    /// The JSON-RPC method name.
    const METHOD: &'static str;
    /// The result of a call that succeeds.
    type Reply: Serialize + DeserializeOwned + JsonSchema;
}

wire! {
    /// The result of a method that has nothing to report.
    pub struct Done {}
}
