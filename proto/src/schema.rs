//! The JSON Schema of the whole protocol.

use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{Error, Request, event};

/// Describes every method, notification and error as one JSON Schema.
pub fn schema() -> Value {
    let mut catalogue =
        Catalogue { generator: SchemaSettings::draft07().into_generator(), methods: Map::new() };
    for describe in [
        crate::daemon::describe,
        crate::trace::describe,
        crate::resolve::describe,
        crate::event::describe,
        crate::diff::describe,
        crate::share::describe,
        crate::agent::describe,
        crate::turn::describe,
        crate::review::describe,
        crate::thread::describe,
        crate::exchange::describe,
        crate::upkeep::describe,
        crate::replay::describe,
    ] {
        describe(&mut catalogue);
    }
    let Catalogue { mut generator, methods } = catalogue;
    let notifications = json!({
        event::TraceChanged::METHOD: generator.subschema_for::<event::TraceChanged>(),
        event::ReviewChanged::METHOD: generator.subschema_for::<event::ReviewChanged>(),
        event::Progress::METHOD: generator.subschema_for::<event::Progress>(),
    });
    let mut root = closed_object(json!({
        "methods": closed_object(methods.into()),
        "notifications": closed_object(notifications),
        "error": generator.subschema_for::<Error>(),
    }));
    root["$schema"] = json!(generator.settings().meta_schema);
    root["title"] = json!("DebriefProtocol");
    root["definitions"] = generator.take_definitions(true).into();
    root
}

/// The methods described so far.
pub(crate) struct Catalogue {
    generator: SchemaGenerator,
    methods: Map<String, Value>,
}

impl Catalogue {
    pub(crate) fn method<R: Request>(&mut self) {
        let call = json!({
            "params": self.generator.subschema_for::<R>(),
            "result": self.generator.subschema_for::<R::Reply>(),
        });
        self.methods.insert(R::METHOD.to_owned(), closed_object(call));
    }
}

fn closed_object(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(Map::keys).collect();
    json!({"type": "object", "required": required, "additionalProperties": false, "properties": properties})
}
