//! What `init --remove` could not tell from a file itself: that it was there while it held
//! nothing, or how a line was laid out before an entry spread it over several.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::file;
use crate::{Home, platform};

/// The notes on one project's files, or on the user's. They are in the state folder.
pub(super) struct Originals {
    folder: PathBuf,
    owner: PathBuf,
}

/// The note on one file. Most need none.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Original {
    repair: Option<Repair>,
    /// A folder above the file that was there, and empty.
    pub(super) empty_folder: Option<PathBuf>,
}

/// Turns the text that a removal leaves into the one that was there. Settings can hold secrets, so
/// only what differs is kept.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repair {
    /// Of the text that it fits.
    hash: Option<String>,
    /// How many characters the two share at their start, and at their end.
    shared: (usize, usize),
    /// What the original has between those. `None` if there was no file.
    middle: Option<String>,
}

impl Originals {
    pub(super) fn new(debrief: &Home, owner: &Path) -> Self {
        Self { folder: debrief.state_dir().join("init"), owner: owner.to_owned() }
    }

    pub(super) fn recall(&self, file: &Path) -> Original {
        let note = fs::read(self.note_on(file)).unwrap_or_default();
        serde_json::from_slice(&note).unwrap_or_default()
    }

    pub(super) fn keep(&self, file: &Path, original: &Original) -> io::Result<()> {
        let note = self.note_on(file);
        if *original == Original::default() {
            return if note.exists() { fs::remove_file(note) } else { Ok(()) };
        }
        platform::create_private_folder(&self.folder)?;
        file::write(&note, &serde_json::to_string(original)?)
    }

    fn note_on(&self, file: &Path) -> PathBuf {
        let key = format!("{}\0{}", self.owner.display(), file.display());
        self.folder.join(hash(&key))
    }
}

impl Original {
    /// `bare` is what a removal leaves of the file now, and `text` what it should give.
    pub(super) fn new(bare: Option<&str>, text: Option<&str>, folder: Option<PathBuf>) -> Self {
        let [from, to] = [bare, text].map(|text| text.unwrap_or_default().chars().collect());
        let [from, to]: [Vec<char>; 2] = [from, to];
        let start = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let ends = from[start..].iter().rev().zip(to[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        let middle = text.map(|_| to[start..to.len() - end].iter().collect());
        let repair = Repair { hash: bare.map(hash), shared: (start, end), middle };
        Self { repair: (bare != text).then_some(repair), empty_folder: folder }
    }

    /// The original, unless the user has changed the file since.
    pub(super) fn restore(&self, bare: Option<String>) -> Option<String> {
        let fits = |repair: &&Repair| repair.hash == bare.as_deref().map(hash);
        let Some(Repair { shared: (start, end), middle, .. }) = self.repair.as_ref().filter(fits)
        else {
            return bare;
        };
        let bare = bare.unwrap_or_default();
        let ending = bare.chars().skip(bare.chars().count().saturating_sub(*end));
        Some(bare.chars().take(*start).chain(middle.as_ref()?.chars()).chain(ending).collect())
    }
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..32].to_owned()
}
