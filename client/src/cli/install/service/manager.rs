//! What systemd, launchd and the Startup folder of Windows each need to be told.

use std::path::Path;
use std::process::{Command, Stdio};

use debrief_proto::{Error, ErrorKind};

use crate::{Client, Home, Result, platform};

/// Tells a file of ours from one that the user wrote.
pub(super) const GENERATED_NOTICE: &str =
    "Written by `debriefctl service install`, which replaces it.";

const UNIT: &str = "debriefd.service";
const STARTUP_FILE: &str =
    "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup/debriefd.cmd";
const LABEL: &str = "local.debrief.debriefd";

#[derive(Clone, Copy, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Manager {
    Systemd,
    Launchd,
    Startup,
}

/// What a manager's program said when it failed.
pub(super) type ManagerResult = std::result::Result<(), String>;

impl Manager {
    pub(super) const NATIVE: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Startup,
        (_, true) => Self::Launchd,
        _ => Self::Systemd,
    };

    /// The service's file, relative to the home folder.
    pub(super) fn file(self) -> String {
        match self {
            Self::Systemd => format!(".config/systemd/user/{UNIT}"),
            Self::Launchd => format!("Library/LaunchAgents/{LABEL}.plist"),
            Self::Startup => STARTUP_FILE.to_owned(),
        }
    }

    /// The text of that file. Only a failure restarts the service, so `daemon stop` holds.
    pub(super) fn definition(self, program: &Path, debrief_home: Option<&Path>) -> Result<String> {
        let plain = |path| self.plain(path);
        let (program, debrief_home) = (plain(program)?, debrief_home.map(plain).transpose()?);
        Ok(match self {
            Self::Systemd => unit(program, debrief_home),
            Self::Launchd => agent(program, debrief_home),
            Self::Startup => startup_script(program, debrief_home),
        })
    }

    /// Has the manager read the file, and start the service at each login.
    pub(super) fn enable(self) -> ManagerResult {
        match self {
            Self::Systemd => {
                systemctl(&["enable", UNIT]).and_then(|()| systemctl(&["daemon-reload"]))
            }
            Self::Launchd => run_manager("launchctl", &["enable", &agent_target()]),
            Self::Startup => Ok(()),
        }
    }

    /// Starts the service afresh.
    pub(super) fn start(self, file: &Path, home: &Home) -> ManagerResult {
        match self {
            Self::Systemd => systemctl(&["restart", UNIT]),
            Self::Launchd => {
                // This fails for an agent that is not loaded, which is the state that is wanted.
                let _ = self.disable();
                run_manager("launchctl", &["bootstrap", &user_domain(), &file.to_string_lossy()])
            }
            Self::Startup => Client::start(home).map(drop).map_err(|error| error.cause),
        }
    }

    /// Stops the service, ahead of its file's removal.
    pub(super) fn disable(self) -> ManagerResult {
        match self {
            Self::Systemd => systemctl(&["disable", "--now", UNIT]),
            Self::Launchd => run_manager("launchctl", &["bootout", &agent_target()]),
            Self::Startup => Ok(()),
        }
    }

    /// A path that a service file can hold. Systemd runs no program with one of these in its path.
    fn plain(self, path: &Path) -> Result<&str> {
        let marks = if matches!(self, Self::Startup) { "\"" } else { "\"'\\" };
        let is_special = |character: char| character.is_control() || marks.contains(character);
        path.to_str().filter(|text| !text.contains(is_special)).ok_or_else(|| {
            Error::new(ErrorKind::Refused, format!("a service cannot name {}", path.display()))
                .hint(
                    "Use a UTF-8 path without quotation marks, backslashes or control characters.",
                )
        })
    }
}

fn startup_script(program: &str, debrief_home: Option<&str>) -> String {
    let environment = debrief_home.map(|folder| format!("set \"DEBRIEF_HOME={folder}\"\n"));
    let script = format!(
        "@echo off\nrem {GENERATED_NOTICE}\nchcp 65001 >nul\n{}\"{program}\" daemon start >nul\n",
        environment.unwrap_or_default()
    );
    script.replace('%', "%%").replace('\n', "\r\n")
}

fn unit(program: &str, debrief_home: Option<&str>) -> String {
    let escape = |path: &str| path.replace('%', "%%");
    let program = escape(program);
    let environment = debrief_home
        .map(|folder| format!("Environment=\"DEBRIEF_HOME={}\"\n", escape(folder)))
        .unwrap_or_default();
    format!(
        r#"# {GENERATED_NOTICE}
# `systemctl --user edit debriefd` makes changes that last.
[Unit]
Description=Debrief, which captures the code behind agents' walkthroughs
ConditionFileIsExecutable={program}

[Service]
Type=exec
ExecStart="{program}" service run
{environment}Restart=on-failure
RestartSec=1

[Install]
WantedBy=default.target
"#
    )
}

fn agent(program: &str, debrief_home: Option<&str>) -> String {
    let string = |text: &str| maud::html! { string { (text) } }.into_string();
    let program = string(program);
    let environment = debrief_home
        .map(|folder| format!("<key>DEBRIEF_HOME</key>{}", string(folder)))
        .unwrap_or_default();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {GENERATED_NOTICE} -->
<plist version="1.0">
<dict>
  <key>Label</key>
  <string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>{program}<string>service</string><string>run</string></array>
  <key>EnvironmentVariables</key>
  <dict>{environment}</dict>
  <key>RunAtLoad</key>
  <true/>
  <key>KeepAlive</key>
  <dict><key>SuccessfulExit</key><false/></dict>
  <!-- Launchd otherwise throttles its disk use, and a source must be read before it changes. -->
  <key>ProcessType</key>
  <string>Interactive</string>
</dict>
</plist>
"#
    )
}

fn user_domain() -> String {
    format!("gui/{}", platform::user_id())
}

fn agent_target() -> String {
    format!("{}/{LABEL}", user_domain())
}

fn systemctl(arguments: &[&str]) -> ManagerResult {
    run_manager("systemctl", &[&["--user"], arguments].concat())
}

fn run_manager(program: &str, arguments: &[&str]) -> ManagerResult {
    let complaint = match Command::new(program).args(arguments).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(cause) => cause.to_string(),
    };
    Err(format!("`{program} {}` failed: {complaint}", arguments.join(" ")))
}
