//! Serving a step from git, by its pin file or by the commit that its trace names.

use std::cell::LazyCell;

use debrief_proto::Warning;
use debrief_proto::resolve::{Confidence, Source};

use super::{Resolver, Served};
use crate::bind::{Basis, Hand};
use crate::pin::{Found, Pinned};
use crate::text::{Flaw, Text};
use crate::trace::{Event, Reference, Target};
use crate::words::short;

impl Resolver<'_> {
    /// Any text with the pinned lines will do: git's, else the store's, else the working file.
    pub(super) fn by_pin(
        &self,
        pinned: &Pinned<'_>,
        event: &Event,
        hand: Hand,
        reference: &Reference,
    ) -> Served {
        let (name, confidence, range) = (reference.name(), pinned.side.confidence, pinned.range);
        let bound = LazyCell::new(|| self.by_binding(event, hand, reference));
        let is_pinned = !pinned.side.is_left_out();
        if !is_pinned && self.outranks(&bound, pinned, event, hand) {
            return bound.clone();
        }
        let code =
            if confidence == Confidence::Exact { "rebound" } else { "not-exact-when-pinned" };
        let note = pinned.side.note.as_ref().map(|note| Warning::new(code, note));
        let mut warnings: Vec<_> =
            note.or_else(|| Basis::Pin.warning(name, None, confidence)).into_iter().collect();
        let served = |source, text, commit, warnings| Served {
            source,
            confidence,
            text: Ok(text),
            range,
            commit,
            is_pinned,
            is_absent: pinned.side.absent,
            warnings,
        };
        if pinned.side.absent {
            return served(Source::Git, Text::new(String::new()), None, warnings);
        }
        if !is_pinned && let Some(text) = event.embedded().filter(|text| pinned.fits(text)) {
            return served(Source::Snapshot, text, None, warnings);
        }
        let pin = short(pinned.commit.unwrap_or("?"));
        // Where the blob is lost, a clone has bound the step to the commit that added it, however old.
        let likely =
            self.view.binding(event).and_then(|binding| binding.side(hand)?.commit.as_deref());
        let path = reference.path.as_ref();
        let locate = |git| pinned.locate(git, path, likely).or_else(|| pinned.search(git, path?));
        if let Some(located) = self.git().and_then(locate) {
            let other = short(located.commit.as_deref().unwrap_or("?"));
            warnings.extend(match located.found {
                Found::InItsCommit => None,
                Found::AsBlob => Some(Warning::new("commit-missing", format!("Git cannot supply the pinned commit {pin}, but it has the very file that was pinned."))),
                Found::ByItsLines => Some(Warning::new("same-lines", format!("Git lacks {name} as its author saw it. This is the file in {other}: the highlighted lines are the same, and others may differ."))),
            });
            return served(Source::Git, located.text, located.commit, warnings);
        }
        let lost = match is_pinned {
            true => Warning::new(
                "commit-missing",
                format!("Git cannot supply {name} as it was pinned in {pin}."),
            ),
            false => Warning::new(
                "left-out",
                format!(
                    "No commit here has this step's lines of {name}, and none is pinned for it."
                ),
            ),
        };
        warnings.push(lost.clone());
        let stored = bound.known_text().map(|text| (Source::Snapshot, text.clone()));
        // The note is on the pinned text. It stays only where there never was one, and says why.
        let causes = if pinned.side.lines.is_some() { vec![lost] } else { warnings.clone() };
        let missing = self.missing(reference, range, true, causes);
        let working = missing.text.clone().ok().map(|text| (Source::Workspace, text));
        match stored.into_iter().chain(working).find(|(_, text)| pinned.fits(text)) {
            Some((source, text)) => served(source, text, None, warnings),
            None => Served { is_pinned, ..missing },
        }
    }

    /// Whether the binding of a step that a pin left out knows as much as the pin file does.
    fn outranks(&self, bound: &Served, pinned: &Pinned<'_>, event: &Event, hand: Hand) -> bool {
        let basis = self.view.binding(event).and_then(|binding| Some(binding.side(hand)?.basis));
        let Some((text, basis)) = bound.known_text().zip(basis) else {
            // An import binds by its pin file, whose note says why there is no text.
            return pinned.side.lines.is_none() && basis != Some(Basis::Pin);
        };
        let is_same = pinned.fits(text)
            && (bound.range, bound.confidence) == (pinned.range, pinned.side.confidence);
        basis == Basis::Rebound || (is_same && !basis.is_from_git())
    }

    /// Without a pin file, a `commitSha` is served only where it has the lines of the binding.
    pub(super) fn by_claim(&self, mut bound: Served, reference: &Reference) -> Served {
        let Some(claim) =
            self.view.companions.commit.as_ref().filter(|_| !self.view.companions.has_pin_file)
        else {
            return bound;
        };
        if matches!(reference.target, Target::Revision(_)) {
            return Served { is_pinned: true, ..bound };
        }
        let (name, short) = (reference.name(), short(&claim.commit));
        let Some((git, commit)) =
            self.git().zip(*self.claimed.get_or_init(|| self.git()?.revision(&claim.commit)))
        else {
            bound.warnings.push(Warning::new(
                "commit-missing",
                format!(
                    "The pinned commit {short} is not in this repository. {}",
                    self.fetch_advice()
                ),
            ));
            return Served { is_pinned: true, ..bound };
        };
        let committed =
            reference.path.as_ref().ok_or(Flaw::Outside).and_then(|path| git.file(commit, path));
        match (committed, &bound.text) {
            _ if bound.confidence == Confidence::Missing => {}
            (Ok(text), Ok(own)) if text.agrees(own, bound.range) => {
                return Served { source: Source::Git, text: Ok(text), commit: Some(commit.to_string()), is_pinned: true, ..bound };
            }
            (Ok(_), _) => bound.warnings.push(Warning::new("pin-differs", format!("The trace names the commit {short}, but {name} has other text at these lines there, so the snapshot is shown."))),
            (Err(flaw), _) => bound.warnings.push(Warning::new("pin-differs", format!("The trace names the commit {short}, but {name} {}, so the snapshot is shown.", flaw.predicate()))),
        }
        bound
    }
}
