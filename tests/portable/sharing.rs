//! A trace in a teammate's clone.

use super::support::step;
use super::*;

#[test]
fn a_pin_holds_in_a_clone_with_other_line_endings() {
    let world = project();
    agent_writes(&world, "t", &[step("e1", SOURCE, 2, 3)]);
    world.ctl(&["pin", "t"]).ok();
    world.commit("Explain");
    world.write(SOURCE, numbered("new", 10));
    world.commit("Go on");
    world.git(&["clone", "-q", "-c", "core.autocrlf=true", ".", "../clone"]);
    let clone = world.at("../clone");
    assert!(clone.read(&World::trace_path("t")).ends_with("\r\n"));
    assert_exact(&clone, "t", "e1", "old 2\nold 3");
    clone.ctl(&["check"]).ok();
    assert_eq!(clone.json(&["review", "--since", "HEAD"])["files"], json!([]));
}

#[test]
fn a_source_with_crlf_is_pinned_to_a_commit_without() {
    let world = project();
    world.git(&["config", "core.autocrlf", "true"]);
    world.write(SOURCE, numbered("new", 10).replace('\n', "\r\n"));
    wrote(&world, SOURCE);
    agent_writes(&world, "t", &[step("e1", SOURCE, 2, 3)]);
    world.commit("Change");
    world.ctl(&["pin", "t"]).ok();
    world.commit("Pin");
    world.git(&["clone", "-q", "-c", "core.autocrlf=false", ".", "../clone"]);
    assert_exact(&world.at("../clone"), "t", "e1", "new 2\nnew 3");
}
