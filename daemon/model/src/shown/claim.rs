//! Showing a step from the commit that its trace names.

use super::{ShownSide, Source, StepFile, fetch_advice};
use crate::confidence::Confidence;
use crate::text::NoText;
use crate::warning::{Code, Warning};
use crate::words::short;

impl ShownSide {
    /// What is amiss with a commit casts no doubt on an exact text.
    fn remark(&mut self, warning: Warning) {
        let is_exact = self.confidence == Confidence::Exact;
        self.warnings.push(if is_exact { warning.into_note() } else { warning });
    }
}

impl StepFile<'_> {
    /// Without a pin file, a `commitSha` is shown only where it has the lines of the binding.
    pub(super) fn by_claim(self, mut side: ShownSide) -> ShownSide {
        let companions = &self.trace.companions;
        let Some(claim) = companions.commit.as_ref().filter(|_| !companions.has_pin_file) else {
            return side;
        };
        if self.reference.is_revision() {
            side.is_pinned = true;
            return side;
        }
        let (name, short) = (self.reference.name(), short(&claim.commit));
        let Some(commit) = self.texts.commit(&claim.commit) else {
            let advice = fetch_advice(self.texts);
            let message = format!("The pinned commit {short} is not in this repository. {advice}");
            side.remark(Warning::new(Code::CommitMissing, message));
            side.is_pinned = true;
            return side;
        };
        let Some(own) = side.known_text() else {
            return side;
        };
        let path = self.reference.path.as_ref().ok_or(NoText::Outside);
        let difference = match path.and_then(|path| self.texts.committed(&commit, path)) {
            Ok(text) if text.agrees(own, side.range.filter(|_| self.event.left.is_none())) => {
                // Where the rest differs, the author's own file is the better one to show.
                if text.agrees(own, None) {
                    (side.source, side.text, side.commit) = (Source::Git, Ok(text), Some(commit));
                }
                side.is_pinned = true;
                return side;
            }
            Ok(_) => "has other text at these lines there",
            Err(why) => why.predicate(),
        };
        let message = format!(
            "The trace names the commit {short}, but {name} {difference}, so the snapshot is shown."
        );
        side.remark(Warning::new(Code::PinDiffers, message));
        side
    }
}
