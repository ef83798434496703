//! The one kind of path that input may name.

use std::borrow::Borrow;
use std::fmt;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A path below some root: separated by `/`, never empty, with no `.`, `..` or `.git` in it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RelPath(Arc<str>);

/// A workspace's root, against which the paths in its traces are read.
#[derive(Clone, Copy)]
pub struct Root<'a> {
    /// Canonical.
    pub path: &'a Path,
    /// Tells whether the first folder is the second under another name, as through a symlink.
    pub is_same_folder: fn(&Path, &Path) -> bool,
}

impl<'a> Root<'a> {
    /// A root that has no other name.
    pub fn literal(path: &'a Path) -> Self {
        Self { path, is_same_folder: |_, _| false }
    }

    /// Reads a relative path, or an absolute one inside the root.
    pub fn parse(self, written: &str) -> Option<RelPath> {
        let path = Path::new(written);
        if path.is_relative() {
            return RelPath::parse(written);
        }
        let is_root = |folder: &&Path| (self.is_same_folder)(folder, self.path);
        let below = |root: &Path| RelPath::parse(path.strip_prefix(root).ok()?.to_str()?);
        below(self.path).or_else(|| below(path.ancestors().find(is_root)?))
    }
}

impl RelPath {
    /// Reads a relative path as people write one. Gives `None` if it leaves its root.
    pub fn parse(written: &str) -> Option<Self> {
        let has_drive = |path: &str| {
            matches!(path.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
        };
        if has_drive(written) || written.starts_with(['/', '\\']) || written.contains('\0') {
            return None;
        }
        let mut parts = Vec::new();
        for part in written.split(['/', '\\']) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                // The second spelling is the first on a case-insensitive disk.
                _ if part.eq_ignore_ascii_case(".git") => return None,
                _ => parts.push(part),
            }
        }
        // The store must be able to read the result again, and `./c:/x` gives one with a drive.
        let path = parts.join("/");
        (!path.is_empty() && !has_drive(&path)).then(|| Self(path.into()))
    }

    /// The part of a path on disk below `root`. `None` also if it would be read back as another's.
    pub fn below(root: &Path, path: &Path) -> Option<Self> {
        let inside = path.strip_prefix(root).ok()?.to_str()?;
        Self::parse(inside).filter(|_| is_separator('\\') || !inside.contains('\\'))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// `None` directly below the root.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self(parent.into()))
    }

    pub fn join(&self, rest: &Self) -> Self {
        Self(format!("{self}/{rest}").into())
    }

    /// Adds a name that the program chose, not one from input.
    pub fn child(&self, name: &str) -> Self {
        Self(format!("{self}/{name}").into())
    }

    /// A file beside this one, under a name that the program chose.
    pub fn sibling(&self, name: &str) -> Self {
        self.parent().map_or_else(|| Self(name.into()), |parent| parent.child(name))
    }

    /// Whether this is `folder`, or inside it.
    pub fn is_within(&self, folder: &str) -> bool {
        self.0.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Where it would be, symlinks unchecked: for looking at metadata, and for messages.
    pub fn unchecked(&self, root: &Path) -> PathBuf {
        root.join(&*self.0)
    }
}

impl TryFrom<String> for RelPath {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        Self::parse(&written)
            .ok_or_else(|| format!("`{written}` is not a path inside the workspace"))
    }
}

impl Borrow<str> for RelPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
