//! Recordings that go on after their agent has moved to another checkout.

use std::collections::HashMap;

use debrief_proto::ErrorKind;
use debrief_proto::agent::{
    EndRecording, RecordStep, Recorded, RecordedStep, Recording, StartRecording,
};
use debrief_proto::trace::{GetTrace, RemoveTrace, Trace};

use crate::{Client, Result};

/// The folder in which this server last wrote each trace.
#[derive(Default)]
pub(super) struct Recordings(HashMap<String, String>);

impl Recordings {
    pub(super) fn start(
        &mut self,
        client: &mut Client,
        start: StartRecording,
    ) -> Result<Recording> {
        let recording = client.call(&start)?;
        self.0.insert(start.name, start.workspace);
        Ok(recording)
    }

    /// Records a step. If its trace had to be started again, there is also a note for the model.
    pub(super) fn step(
        &mut self,
        client: &mut Client,
        step: RecordStep,
    ) -> Result<(RecordedStep, Option<String>)> {
        let earlier = self.left_behind(client, &step.trace, &step.workspace);
        if let Some(earlier) = &earlier {
            let field = |name| Some(earlier.metadata.get(name)?.as_str()?.to_owned());
            client.call(&StartRecording {
                workspace: step.workspace.clone(),
                name: step.trace.clone(),
                title: field("title"),
                agent: field("agent"),
                commit_sha: field("commitSha"),
            })?;
            self.0.insert(step.trace.clone(), step.workspace.clone());
        }
        let note = earlier.and_then(|earlier| leave(client, earlier));
        let recorded = client.call(&step).map_err(|mut error| {
            error.details.extend(note.clone());
            error
        })?;
        self.0.insert(step.trace, step.workspace);
        Ok((recorded, note))
    }

    pub(super) fn end(&self, client: &mut Client, end: EndRecording) -> Result<Recorded> {
        let earlier = self.left_behind(client, &end.trace, &end.workspace);
        let workspace = earlier.map_or(end.workspace, |earlier| earlier.workspace);
        client.call(&EndRecording { workspace, ..end })
    }

    /// The trace of this name that was last written elsewhere, if `workspace` has none.
    fn left_behind(&self, client: &mut Client, name: &str, workspace: &str) -> Option<Trace> {
        let last = self.0.get(name).filter(|last| *last != workspace)?;
        let mut get = |workspace: &str| {
            client.call(&GetTrace { workspace: workspace.into(), trace: Some(name.into()) })
        };
        get(workspace).err().filter(|error| error.kind == ErrorKind::NotFound)?;
        get(last).ok()
    }
}

/// Deletes a trace that never got a step. Any other stays with the code that it shows.
fn leave(client: &mut Client, earlier: Trace) -> Option<String> {
    let Trace { workspace, info, steps, problems, summary, .. } = earlier;
    if steps.is_empty() && problems.is_empty() && summary.is_none() {
        // An empty trace that stays does no harm.
        let _ = client.call(&RemoveTrace { workspace, trace: info.path });
        return None;
    }
    Some(format!(
        "You have moved to another checkout, so this is a new trace of the same name. The earlier \
         steps stay in {workspace}; record again those that belong here."
    ))
}
