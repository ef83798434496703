//! The published schema is the one that the types generate, and it keeps what was released.

use std::collections::BTreeSet;

use serde_json::{Value, json};

#[test]
fn schema_file_is_current() {
    let published: Value = serde_json::from_str(include_str!("../schema.json")).unwrap();
    assert!(
        published == debrief_proto::schema(),
        "run `cargo run --example schema > proto/schema.json`"
    );
}

/// Each leaf of a schema after its path. Lists count as sets, and prose is left out.
fn facts(value: &Value, path: &str) -> BTreeSet<String> {
    match value {
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, value)| !(*name == "description" && value.is_string()))
            .flat_map(|(name, value)| facts(value, &format!("{path}/{name}")))
            .collect(),
        Value::Array(items) => items.iter().flat_map(|item| facts(item, path)).collect(),
        leaf => BTreeSet::from([format!("{path} {leaf}")]),
    }
}

/// The paths of the definitions that requests are made of.
fn request_types(facts: &BTreeSet<String>) -> Vec<String> {
    let target =
        |fact: &String| Some(format!("{}/", fact.split_once("$ref \"#")?.1.strip_suffix('"')?));
    let is_params =
        |fact: &&String| fact.starts_with("/properties/methods") && fact.contains("/params/");
    let mut types: Vec<_> = facts.iter().filter(is_params).filter_map(target).collect();
    let mut next = 0;
    while let Some(outer) = types.get(next).cloned() {
        for inner in facts.iter().filter(|fact| fact.starts_with(&outer)).filter_map(target) {
            if !types.contains(&inner) {
                types.push(inner);
            }
        }
        next += 1;
    }
    types
}

/// What a program written against `old` would trip over in `new`.
fn breaks(old: &Value, new: &Value) -> Vec<String> {
    let (old, new) = (facts(old, ""), facts(new, ""));
    let requests = request_types(&old);
    let is_breaking = |added: &&String| {
        let (path, _) = added.split_once(' ').unwrap();
        let is_sent = requests.iter().any(|request| path.starts_with(request));
        let was_typed = old.iter().any(|fact| fact.starts_with(&format!("{path} ")));
        (is_sent && path.ends_with("/required")) || (was_typed && path.ends_with("/type"))
    };
    old.difference(&new).chain(new.difference(&old).filter(is_breaking)).cloned().collect()
}

fn released() -> Value {
    include_str!("released-schema.json").parse().unwrap()
}

#[test]
fn the_schema_has_lost_and_changed_nothing_since_the_release() {
    assert_eq!(breaks(&released(), &debrief_proto::schema()), [""; 0]);
}

#[test]
fn a_loss_a_new_type_or_a_new_demand_is_a_break_and_an_addition_is_none() {
    let after = |pointer: &str, value: Value| {
        let mut changed = released();
        *changed.pointer_mut(&format!("/definitions/{pointer}")).unwrap() = value;
        breaks(&released(), &changed).len()
    };
    assert_eq!(after("Resolve/properties/step", json!({})), 1);
    assert_eq!(after("Resolved/properties/path/type", json!(["string", "null"])), 1);
    assert_eq!(after("Resolve/required", json!(["workspace", "trace", "step", "mode"])), 1);
    assert_eq!(after("Resolve/properties/step", json!({"type": "string", "title": "New"})), 0);
}
