//! Revisions, and since when they have meant what they mean.

use std::process::{Command, Stdio};

use debrief_model::dating::FileTime;
use debrief_model::digest::is_object_id;
use debrief_model::error::{self, Error, ErrorKind};
use debrief_system::platform::Stamp;

use super::{Git, ObjectId};

impl Git<'_> {
    /// `None` on a branch with no commits.
    pub fn head(&self) -> Option<ObjectId> {
        self.revision("HEAD")
    }

    /// The commit that a revision names now.
    pub fn revision(&self, revision: &str) -> Option<ObjectId> {
        if let Ok(id) = ObjectId::from_hex(revision.as_bytes())
            && id.kind() == self.repo.object_hash()
            && self.is_commit(id)?
        {
            return Some(id);
        }
        if self.location.has_reftable() {
            let commit = format!("{revision}^{{commit}}");
            return ObjectId::from_hex(
                self.ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit])?
                    .trim_ascii(),
            )
            .ok();
        }
        Some(self.repo.rev_parse_single(revision).ok()?.object().ok()?.peel_to_commit().ok()?.id)
    }

    /// `None` if there is no such object.
    fn is_commit(&self, id: ObjectId) -> Option<bool> {
        if self.caches.commits.get(&id).is_some() {
            return self.has(id).then_some(true);
        }
        let is_commit = self.repo.try_find_header(id).ok()??.kind() == gix::object::Kind::Commit;
        if is_commit {
            self.caches.commits.put(id, (), 128);
        }
        Some(is_commit)
    }

    /// The commit that the user named; by default HEAD.
    pub fn require(&self, revision: Option<&str>) -> error::Result<ObjectId> {
        self.revision(revision.unwrap_or("HEAD")).ok_or_else(|| match revision {
            Some(revision) => Error::new(ErrorKind::NotFound, format!("`{revision}` names no commit in this repository"))
                .hint("`git log --oneline` lists the commits, and `git fetch` brings other people's."),
            None if self.location.has_reftable() && self.ask(&["rev-parse", "--git-dir"]).is_none() => {
                Error::new(ErrorKind::Io, "this repository keeps its refs in a reftable, and no `git` on the daemon's PATH can read it")
                    .hint("Install git 2.45 or later, and run `debriefctl daemon stop`.")
            }
            None => Error::new(ErrorKind::Refused, "this branch has no commits yet")
                .hint("Commit the code first. Until then, the trace plays from its snapshots."),
        })
    }

    /// When the refs behind a revision last moved. `None` if it counts from an object id.
    pub(crate) fn last_moved(&self, revision: &str) -> Option<FileTime> {
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        let name = if name == "@" { "HEAD" } else { name };
        let time = |name: &str| {
            [&self.location.git_dir, &self.location.common_dir]
                .iter()
                .find_map(|folder| Stamp::at(&folder.join(name)))
                .map(|stamp| stamp.time())
        };
        let mut reference = self.repo.try_find_reference(name).ok().flatten();
        if reference.is_none() && is_object_id(name) {
            return None;
        }
        if self.location.has_reftable() {
            let shared =
                Stamp::at(&self.location.common_dir.join("reftable")).map(|stamp| stamp.time());
            return shared.max(time("reftable"));
        }
        let mut moved = None;
        // Git itself follows no longer a chain.
        for _ in 0..5 {
            let Some(found) = reference else { break };
            moved = moved.max(time(&found.name().to_string()).or_else(|| time("packed-refs")));
            reference = found.follow().and_then(Result::ok);
        }
        // Searches and reflog entries can change their meaning at any time.
        Some(moved.unwrap_or(FileTime::MAX))
    }

    /// The commits whose files a checkout, merge, cherry-pick or rebase may have put on disk.
    pub(crate) fn tips(&self) -> Vec<ObjectId> {
        if self.location.is_jj_store {
            return Vec::new();
        }
        let unfinished = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"]
            .into_iter()
            .filter(|name| self.location.git_dir.join(name).exists());
        ["HEAD"].into_iter().chain(unfinished).filter_map(|name| self.revision(name)).collect()
    }

    /// Asks the git program, for what gix cannot read: a reftable. Gives its output if it succeeds.
    pub(super) fn ask(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        let mut git = Command::new("git");
        git.env_clear().envs(
            std::env::vars_os().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"GIT_")),
        );
        git.envs([
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", "none"),
            ("GIT_OPTIONAL_LOCKS", "0"),
        ]);
        git.args(["-c", "core.fsmonitor=false"])
            .args(arguments)
            .current_dir(&self.location.work_tree);
        let output = git.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
        output.status.success().then_some(output.stdout)
    }
}
