//! The one kind of path that input may name.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

/// A path below some root: separated by `/`, never empty, with no `.`, `..` or `.git` in it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct RelPath(Arc<str>);

impl RelPath {
    /// Reads a relative path as people write one. Gives `None` if it leaves its root.
    pub(crate) fn parse(written: &str) -> Option<Self> {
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

    /// Also accepts an absolute path inside `root`, which must be canonical.
    pub(crate) fn parse_in(root: &Path, written: &str) -> Option<Self> {
        let path = Path::new(written);
        if path.is_relative() {
            return Self::parse(written);
        }
        // The writer may have reached the workspace through a symlink.
        let is_root = |folder: &&Path| folder.canonicalize().is_ok_and(|real| real == root);
        Self::below(root, path).or_else(|| Self::below(path.ancestors().find(is_root)?, path))
    }

    /// The part of `path` below `root`.
    pub(crate) fn below(root: &Path, path: &Path) -> Option<Self> {
        Self::parse(path.strip_prefix(root).ok()?.to_str()?)
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// `None` directly below the root.
    pub(crate) fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self(parent.into()))
    }

    pub(crate) fn join(&self, rest: &Self) -> Self {
        Self(format!("{self}/{rest}").into())
    }

    /// Adds a name that the program chose, not one from input.
    pub(crate) fn child(&self, name: &str) -> Self {
        Self(format!("{self}/{name}").into())
    }

    /// A file beside this one, under a name that the program chose.
    pub(crate) fn sibling(&self, name: &str) -> Self {
        self.parent().map_or_else(|| Self(name.into()), |parent| parent.child(name))
    }

    /// Whether this is `folder`, or inside it.
    pub(crate) fn is_within(&self, folder: &str) -> bool {
        self.0.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Where it would be, symlinks unchecked: for looking at metadata, and for messages.
    pub(crate) fn unchecked(&self, root: &Path) -> PathBuf {
        root.join(&*self.0)
    }

    /// Where it is, provided that no folder on the way is a symlink.
    pub(crate) fn on_disk(&self, root: &Path) -> io::Result<PathBuf> {
        self.descend(root, |folder| fs::symlink_metadata(folder))
    }

    /// The same, making the folders on the way.
    pub(crate) fn prepare(&self, root: &Path) -> io::Result<PathBuf> {
        self.descend(root, |folder| {
            fs::symlink_metadata(folder).or_else(|_| match fs::create_dir(folder) {
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause),
                _ => fs::symlink_metadata(folder),
            })
        })
    }

    fn descend(
        &self,
        root: &Path,
        enter: impl Fn(&Path) -> io::Result<fs::Metadata>,
    ) -> io::Result<PathBuf> {
        for (end, _) in self.0.match_indices('/') {
            let folder = &self.0[..end];
            if enter(&root.join(folder))?.is_symlink() {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidInput,
                    format!("{folder} is a symlink"),
                ));
            }
        }
        Ok(self.unchecked(root))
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
