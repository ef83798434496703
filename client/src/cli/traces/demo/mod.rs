//! `debriefctl demo`: a step that keeps its code, and then two rounds of review.

mod rounds;

use std::io::{self, Write};
use std::path::Path;
use std::{env, thread};

use debrief_proto::event::Subscribe;
use debrief_proto::resolve::{Mode, Resolve, Resolved};
use serde::Serialize;
use serde_json::json;

use super::{badge, code};
use crate::cli::scratch::{self, Repository, TICK};
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};
use crate::{Home, Result};
use rounds::Rounds;

const SOURCE: &str = "refunds.py";
const TRACE: &str = ".debrief/replay/refunds/refunds.jsonl";
const TITLE: &str = "Guard the refund";
const NARRATION: &str = "This check keeps us from paying back more than we were paid.";
const IMPORTS: &str = "import bank\n\n";
const REFUND: &str = "\
def refund(order, amount):
    if amount > order.paid:
        raise TooMuch(order)
    order.paid -= amount
    bank.send(order, amount)
";
const ADDED_ABOVE: &str = "\
def reset(db):
    db.drop(\"orders\")
    db.drop(\"customers\")
    db.commit()

";

/// The daemon's answers for the one step, and for the review.
#[derive(Serialize)]
struct DemoAnswers {
    /// Before the edit.
    written: Resolved,
    /// After it, as Debrief shows the step.
    authored: Resolved,
    /// After it, as its line numbers alone would.
    workspace: Resolved,
    rounds: Rounds,
}

pub(super) fn run(context: &Context) -> Result<Outcome> {
    let answers = scratch::in_folder(&env::temp_dir(), "debrief-demo-", run_steps)?;
    context.emit(&answers, |out| print(out, &answers))
}

fn run_steps(home: &Home, root: &Path) -> Result<DemoAnswers> {
    let repository = Repository::create(root.join("shop"), &[(SOURCE, IMPORTS)])?;
    repository.write(SOURCE, &[IMPORTS, REFUND].concat())?;
    let workspace = repository.workspace();
    let mut client = scratch::start_daemon(home)?;
    thread::sleep(TICK);
    client.call(&Subscribe { workspace: Some(workspace.clone()) })?;

    thread::sleep(TICK);
    let step = json!({
        "id": "e1", "type": "highlightRange", "title": TITLE, "narration": NARRATION,
        "filePath": SOURCE, "range": {"startLine": 4, "startCol": 0, "endLine": 5, "endCol": 0},
    });
    repository.write(TRACE, &format!("{step}\n"))?;
    client.next_change()?;

    let mut resolve = |mode| {
        let (workspace, trace, step) = (workspace.clone(), TRACE.into(), "e1".into());
        client.call(&Resolve { workspace, trace, step, mode: Some(mode) })
    };
    let written = resolve(Mode::Authored)?;
    repository.write(SOURCE, &[IMPORTS, ADDED_ABOVE, REFUND].concat())?;
    Ok(DemoAnswers {
        written,
        authored: resolve(Mode::Authored)?,
        workspace: resolve(Mode::Workspace)?,
        rounds: rounds::run(&mut client, &root.join("review"))?,
    })
}

fn act(out: &mut dyn Write, text: &str) -> io::Result<()> {
    writeln!(out, "{}\n", paint(style::HEADING, text))
}

fn print(out: &mut dyn Write, answers: &DemoAnswers) -> io::Result<()> {
    act(out, "1. An agent changes some code and leaves a trace. debriefd captures it.")?;
    writeln!(out, "   {}  {TITLE}\n   {NARRATION}\n", paint(style::DOUBT, "e1"))?;
    code::answer(out, "   ", &answers.written, code::CONTEXT)?;
    writeln!(out)?;

    act(out, "2. Work goes on. Nothing is committed, and a new function lands above.")?;
    for line in ADDED_ABOVE.trim_end().lines() {
        writeln!(out, "   {}", paint(style::GOOD, format!("+ {line}")))?;
    }
    writeln!(out)?;

    act(out, "3. You come to review that step.")?;
    let column = |title: String, answer: &Resolved| -> io::Result<Vec<String>> {
        let mut text = format!("   {title}\n").into_bytes();
        if let Some(range) = answer.range {
            code::excerpt(&mut text, "   ", answer, range, 1)?;
        }
        Ok(String::from_utf8_lossy(&text).lines().map(str::to_owned).collect())
    };
    let left = column(format!("Debrief  {}", badge::of(&answers.authored)), &answers.authored)?;
    let right = column(paint(style::REMOVED, "Line numbers alone"), &answers.workspace)?;
    style::table(out, &left.into_iter().zip(right).map(<[_; 2]>::from).collect::<Vec<_>>())?;

    writeln!(out)?;
    rounds::print(out, &answers.rounds)?;

    let end = "That ran in scratch repositories, with a daemon of its own. All are gone.";
    writeln!(out, "{}", paint(style::QUIET, end))?;
    writeln!(out, "To begin, run {} in a project of yours.", paint(style::NAME, "debriefctl init"))
}
