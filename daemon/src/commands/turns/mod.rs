//! A worktree's turns: taking the checkpoints that end them, and finding them again.

mod difference;
mod list;
mod take;

use debrief_model::checkpoint::FilePath;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::turn::{Author, Timeline, Turn};
use debrief_repo::context::WorkspaceContext;
use jiff::Timestamp;

pub(crate) use list::list;
pub(crate) use take::by_hand;
pub(super) use take::{Turns, at_hook};

/// How many entries back the turn that last touched a file is looked for.
const TOUCH_SEARCH_LIMIT: usize = 200;

/// A turn by its id, or `last` for the agent's turn that ended last.
pub(super) fn find(context: &WorkspaceContext, name: &str) -> Result<(String, Turn)> {
    let name = name.trim().trim_start_matches('#');
    let read = |number: u64| -> Result<_> {
        let turn = context.documents().read::<Turn>(&number.to_string())?;
        Ok(turn.filter(|turn| !turn.changes.is_empty()).map(|turn| (number, turn)))
    };
    let timeline = timeline(context)?;
    let found = if name.eq_ignore_ascii_case("last") {
        let is_agents =
            |entry: &Result<(u64, Turn)>| !entry.as_ref().is_ok_and(|it| it.1.author.is_none());
        match timeline.last_turn.map(read).transpose()?.flatten() {
            None => newest_first(context, &timeline).find(is_agents).transpose()?,
            found => found,
        }
    } else {
        name.parse()
            .ok()
            .filter(|number| *number <= timeline.count)
            .map(read)
            .transpose()?
            .flatten()
    };
    found.map(|(number, turn)| (number.to_string(), turn)).ok_or_else(|| {
        let cause = match name.parse::<u64>() {
            Ok(number) if (1..=timeline.count).contains(&number) => {
                format!("turn {number} is no longer kept")
            }
            _ if name == "last" => {
                "no agent's turn has changed anything in this worktree".to_owned()
            }
            _ => format!("there is no turn `{name}` in this worktree"),
        };
        Error::new(ErrorKind::NotFound, cause).hint("`debriefctl turns` lists the turns.")
    })
}

/// Whose turn last changed a file.
pub(super) fn last_to_touch(context: &WorkspaceContext, path: &FilePath) -> Option<Author> {
    let turns = newest_first(context, &timeline(context).ok()?).take(TOUCH_SEARCH_LIMIT).flatten();
    let touches =
        |turn: &Turn| turn.changes.iter().any(|it| it.path == *path || it.old_path() == path);
    turns.filter(|(_, turn)| touches(turn)).find_map(|(_, turn)| turn.author)
}

/// When a session's last checkpoint here was taken. `None` once it has ended.
pub(super) fn last_heard(
    context: &WorkspaceContext,
    agent: &str,
    session: Option<&str>,
) -> Option<Timestamp> {
    timeline(context).ok()?.last_heard(agent, session)
}

fn timeline(context: &WorkspaceContext) -> Result<Timeline> {
    let documents = context.documents();
    if let Some(timeline) = documents.read(Timeline::NAME)? {
        return Ok(timeline);
    }
    // A timeline that was damaged has been set aside. No number is given twice.
    let numbers = documents.names::<Turn>()?.into_iter().filter_map(|name| name.parse().ok());
    Ok(Timeline::after(numbers.max().unwrap_or_default()))
}

/// The entries that changed something. The folder is listed only once a number is found missing.
fn newest_first<'a>(
    context: &'a WorkspaceContext,
    timeline: &Timeline,
) -> impl Iterator<Item = Result<(u64, Turn)>> + use<'a> {
    let documents = context.documents();
    let mut numbers: Box<dyn Iterator<Item = u64>> = Box::new((1..=timeline.count).rev());
    let mut next = move || -> Result<_> {
        while let Some(number) = numbers.next() {
            match documents.read::<Turn>(&number.to_string())? {
                Some(turn) if turn.changes.is_empty() => {}
                Some(turn) => return Ok(Some((number, turn))),
                None => {
                    let stored = documents.names::<Turn>()?.into_iter();
                    let mut earlier: Vec<u64> = stored.filter_map(|it| it.parse().ok()).collect();
                    earlier.retain(|other| *other < number);
                    earlier.sort_unstable();
                    numbers = Box::new(earlier.into_iter().rev());
                }
            }
        }
        Ok(None)
    };
    std::iter::from_fn(move || next().transpose())
}
