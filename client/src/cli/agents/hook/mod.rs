//! `hook`: what agents run. It exits 0 and prints one JSON object, whatever happens.
//!
//! Agents read exit code 2, which is also that of a usage error, as "block", and Gemini CLI reads a
//! panic's 101 as "deny".

mod payload;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, thread};

use clap::ValueEnum;
use debrief_proto::agent::{Hook, HookEvent};
use debrief_proto::thread::ConfirmHandback;
use serde_json::Value;

use super::{Event, known};
use crate::cli::style;
use crate::{Client, Home, platform};
pub(super) use payload::Payload;

const NAME_LIMIT: usize = 40;
const PAYLOAD_LIMIT: u64 = 256 << 20;
const SAVE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the daemon is given to note that a review has been written out.
const CONFIRM_TIMEOUT: Duration = Duration::from_secs(2);

/// The answer to give if the daemon's does not come, once a trace is known to have been written.
static TIMEOUT_ANSWER: OnceLock<Option<Value>> = OnceLock::new();

/// What to print, and what to tell the daemon once that is done.
#[derive(Default)]
struct Report {
    answer: Option<Value>,
    confirmations: Vec<(Client, ConfirmHandback)>,
}

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The agent's name: one that `init` sets up, or any other word
    pub(super) agent: String,
    /// What happened
    pub(super) event: Event,
}

/// Answers `hook` before the command line is parsed, which would cost time and could exit 2.
pub(in crate::cli) fn intercept() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    let mut dir = None;
    let mut words: Vec<String> = Vec::new();
    while let Some(argument) = arguments.next() {
        match &*argument.to_string_lossy() {
            "-h" | "--help" => return None,
            "-C" => dir = arguments.next(),
            joined if joined.starts_with("-C") => {
                dir = Some(OsString::from(joined[2..].trim_start_matches('=')));
            }
            flag if flag.starts_with('-') && flag != "--" => {}
            word if words.is_empty() && word != "hook" => return None,
            word => words.push(word.to_owned()),
        }
    }
    let [_, rest @ ..] = &words[..] else { return None };
    let agent = rest.first().filter(|word| is_name(word)).map(|word| word.to_lowercase());
    let event = rest.get(1).and_then(|word| Event::from_str(word, true).ok());
    if let Some((agent, event)) = agent.zip(event) {
        run(dir.map(PathBuf::from), agent, event);
    } else {
        print_error("expected AGENT EVENT; see `debriefctl hook --help`");
        print(None);
    }
    Some(ExitCode::SUCCESS)
}

fn is_name(word: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    (1..=NAME_LIMIT).contains(&word.len()) && word.chars().all(is_plain)
}

pub(super) fn run(dir: Option<PathBuf>, agent: String, event: Event) {
    let mut bytes = Vec::with_capacity(1 << 16);
    let is_whole =
        io::stdin().is_terminal() || platform::without_waiting(|| read(&mut bytes)).is_ok();
    // Nearly every write ends here, before anything is parsed or a thread is started.
    if is_whole
        && !reports_other_writes()
        && str::from_utf8(&bytes).is_ok_and(|text| is_other_write(event, text))
    {
        print(None);
        return;
    }
    // The work has its own thread, so that neither a panic nor any kind of hang reaches the agent.
    let patience = Duration::from_secs(event.timeout_seconds()) / 2;
    let deadline = (SystemTime::now() + patience).duration_since(UNIX_EPOCH).ok();
    let deadline = deadline.and_then(|time| time.as_millis().try_into().ok());
    let (sender, receiver) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        if !is_whole {
            let _ = read(&mut bytes);
        }
        sender.send(
            report(dir, &agent, event, &String::from_utf8_lossy(&bytes), deadline)
                .unwrap_or_default(),
        )
    });
    let Report { answer, confirmations } = receiver.recv_timeout(patience).unwrap_or_else(|_| {
        print_error("gave up waiting for the payload or the daemon");
        Report { answer: TIMEOUT_ANSWER.get().cloned().flatten(), ..Report::default() }
    });
    if print(answer) {
        let end = Instant::now() + CONFIRM_TIMEOUT;
        for (mut client, confirmation) in confirmations {
            // A review that is not confirmed is offered again.
            let left = Some(end.saturating_duration_since(Instant::now()));
            let _ = client.set_timeout(left).and_then(|()| client.call(&confirmation));
        }
    }
}

fn read(bytes: &mut Vec<u8>) -> io::Result<usize> {
    io::stdin().lock().take(PAYLOAD_LIMIT - bytes.len() as u64).read_to_end(bytes)
}

fn is_other_write(event: Event, text: &str) -> bool {
    event == Event::AfterWrite && !text.is_empty() && !payload::may_write_trace(text)
}

/// Where file events prove nothing, the daemon must hear of a source's change before the next step.
fn reports_other_writes() -> bool {
    !cfg!(target_os = "linux")
        || cfg!(debug_assertions) && env::var_os("DEBRIEF_IMITATE_FSEVENTS").is_some()
}

fn report(
    dir: Option<PathBuf>,
    agent: &str,
    event: Event,
    text: &str,
    deadline: Option<i64>,
) -> Option<Report> {
    let payload = Payload::read(text);
    let (agent, form) = known::sender(agent, &payload);
    let answer = |text: &str| form(event, &payload, text);
    let (reported, files) = match event {
        Event::BeforeTool => return Some(Report { answer: answer(""), ..Report::default() }),
        Event::SessionStart => (HookEvent::SessionStart, Vec::new()),
        Event::AfterWrite => {
            match payload.traces_written().filter(|_| !is_other_write(event, text)) {
                Some(traces) => (HookEvent::AfterWrite, traces),
                None if reports_other_writes() && !payload.only_looks() => {
                    (HookEvent::OtherWrite, Vec::new())
                }
                None => return None,
            }
        }
        Event::TurnStart => (HookEvent::TurnStart, Vec::new()),
        Event::TurnEnd => (HookEvent::TurnEnd, Vec::new()),
        Event::SessionEnd => (HookEvent::SessionEnd, Vec::new()),
    };
    if !files.is_empty() {
        let late = "Debrief has not answered in time. Run `debriefctl check` before you change the \
            code that this trace shows.";
        TIMEOUT_ANSWER.get_or_init(|| answer(late));
    }
    let folders = dir.map_or_else(|| payload.folders(), |dir| vec![dir]);
    let is_heard = answer("").is_some();
    if known::named(agent).is_some_and(|agent| (agent.saves_late)(&payload)) {
        wait_until_saved(folders.first()?, &files);
    }
    let mut request = Hook {
        workspace: String::new(),
        agent: agent.to_owned(),
        event: reported,
        session: payload.session(),
        transcript: payload.transcript(),
        files,
        quiet: !is_heard || (event == Event::TurnEnd && !payload.may_continue()),
        takes_review: is_heard && !payload.is_from_subagent(),
        prompt: payload.prompt().filter(|_| event == Event::TurnStart),
        continued: payload.was_continued(),
        interrupted: payload.was_interrupted(),
        deadline,
    };
    let (mut feedback, mut confirmations) = (Vec::new(), Vec::new());
    for folder in folders.iter().filter_map(|folder| path::absolute(folder).ok()) {
        request.workspace = folder.to_string_lossy().into_owned();
        let call = |mut client: Client| Ok((client.call(&request)?, client));
        match Home::from_env().and_then(|home| Client::start(&home)).and_then(call) {
            Ok((reply, client)) => {
                feedback.extend(reply.feedback);
                let workspace = request.workspace.clone();
                let confirmation = |receipt| (client, ConfirmHandback { workspace, receipt });
                confirmations.extend(reply.receipt.map(confirmation));
            }
            Err(error) => {
                print_error(&error.cause);
                if !request.files.is_empty() {
                    let cause = error.cause;
                    feedback.push(format!(
                        "Debrief could not save the code that this trace shows: {cause}. \
                         Tell the user; `debriefctl doctor` may say more."
                    ));
                }
            }
        }
    }
    if feedback.is_empty() {
        return None;
    }
    Some(Report { answer: answer(&feedback.join("\n")), confirmations })
}

/// Waits for each file to have been written lately, and not just created.
fn wait_until_saved(folder: &Path, files: &[String]) {
    let is_saved = |file: &String| {
        let Ok(facts) = folder.join(file).metadata() else { return false };
        let age = facts.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
        facts.len() > 0 && age < SAVE_TIMEOUT
    };
    let end = Instant::now() + SAVE_TIMEOUT;
    while !files.iter().all(is_saved) && Instant::now() < end {
        thread::sleep(Duration::from_millis(10));
    }
}

/// Silence is `{}`: given nothing, Gemini CLI would read standard error in its place.
/// Gives whether it was written.
fn print(answer: Option<Value>) -> bool {
    // PowerShell may pass it on through another code page, which keeps only ASCII.
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let line = answer.map_or_else(|| "{}\n".to_owned(), |answer| format!("{answer}\n"));
    let line: String = line.encode_utf16().map(escaped).collect();
    io::stdout().write_all(line.as_bytes()).and_then(|()| io::stdout().flush()).is_ok()
}

fn print_error(cause: &str) {
    let _ = writeln!(io::stderr(), "debriefctl hook: {}", style::line(cause));
}
