//! The page that `debriefctl --help` prints.

use std::fmt::Write;

/// Every command is in one.
const GROUPS: [(&str, &[&str]); 7] = [
    ("Every day", &["init", "review", "turns", "demo"]),
    ("Read a walkthrough", &["list", "play", "show", "diff", "comment", "comments", "replay"]),
    ("Share a walkthrough", &["pin", "unpin", "export", "import", "check", "rebind"]),
    (
        "For agents and scripts",
        &["record", "coverage", "resolve", "capture", "checkpoint", "hook", "mcp"],
    ),
    ("Look after what is kept", &["status", "doctor", "restore", "rm", "purge", "gc"]),
    ("Settings and the daemon", &["config", "watch", "unwatch", "daemon", "service"]),
    ("Help", &["completions", "man"]),
];

/// Lists the commands under headings, which clap cannot do itself.
pub(super) fn grouped(program: clap::Command) -> clap::Command {
    let (heading, literal) =
        (program.get_styles().get_header(), program.get_styles().get_literal());
    let mut page = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (title, names) in GROUPS {
        let _ = writeln!(page, "\n{heading}{title}:{heading:#}");
        let commands = names.iter().filter_map(|name| program.find_subcommand(name));
        for command in commands.filter(|command| !command.is_hide_set()) {
            let (name, about) = (command.get_name(), command.get_about().cloned());
            let _ = writeln!(page, "  {literal}{name:12}{literal:#} {}", about.unwrap_or_default());
        }
    }
    let _ = write!(page, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    program.help_template(page)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_is_listed_once_and_fits_its_line() {
        let mut program = super::super::command_definition();
        let page = program.render_help().to_string();
        let offered = program.get_subcommands().filter(|it| !it.is_hide_set());
        for name in offered.map(clap::Command::get_name).filter(|name| *name != "help") {
            assert_eq!(page.matches(&format!("\n  {name} ")).count(), 1, "{name}");
        }
        assert_eq!(page.lines().find(|line| line.chars().count() > 100), None);
    }
}
