//! `debriefctl man`.

use crate::support::{Ran, World};

/// The commands that `--help` lists.
fn entries(help: &str) -> Vec<String> {
    let entries =
        help.split_once("\nOptions:").unwrap().0.lines().filter(|it| it.starts_with("  "));
    entries.map(|line| line.split_whitespace().next().unwrap().to_owned()).collect()
}

#[test]
fn every_command_has_a_page() {
    let world = World::plain();
    world.ctl(&["man", "new/man1"]).ok();
    let commands = entries(&world.ctl(&["--help"]).ok());
    assert!(commands.contains(&"resolve".to_owned()), "{commands:?}");
    for command in &commands {
        assert!(world.read(&format!("new/man1/debriefctl-{command}.1")).contains(".SH SYNOPSIS"));
    }
    assert!(world.read("new/man1/debriefctl-service-install.1").contains("at each login"));
    assert!(world.read("new/man1/debriefctl.1").contains("Exit codes"));
    assert!(!world.dir.join("new/man1/debriefctl-service-run.1").exists());
}

#[test]
fn the_daemons_page_has_each_of_its_flags() {
    let world = World::plain();
    world.ctl(&["man", "."]).ok();
    let page = world.read("debriefd.1").replace('\\', "");
    assert!(page.contains(env!("CARGO_PKG_VERSION")));
    let help = Ran::of(world.command(env!("CARGO_BIN_EXE_debriefd")).arg("-h")).ok();
    let flags: Vec<_> = help.split_whitespace().filter(|word| word.starts_with("--")).collect();
    assert!(flags.contains(&"--detach"));
    for flag in flags {
        assert!(page.contains(flag), "{flag} is not in the page");
    }
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let world = World::plain();
    world.write("file", "");
    assert!(world.ctl(&["man", "file/man1"]).fails(1).contains("file/man1"));
}
