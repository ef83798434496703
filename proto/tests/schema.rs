//! The published schema is the one that the types generate.

#[test]
fn schema_file_is_current() {
    let published: serde_json::Value =
        serde_json::from_str(include_str!("../schema.json")).unwrap();
    assert!(
        published == debrief_proto::schema(),
        "run `cargo run --example schema > proto/schema.json`"
    );
}
