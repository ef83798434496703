//! The branch that a worktree is on, and how its HEAD has moved.

use debrief_model::checkpoint::HeadMove;

use super::Git;

impl Git<'_> {
    /// Its short name. `None` if HEAD is detached.
    pub fn branch(&self) -> Option<String> {
        let name = if self.location.has_reftable() {
            let answer = self.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
            String::from_utf8_lossy(answer.trim_ascii()).into_owned()
        } else {
            self.repo.head_name().ok()??.to_string()
        };
        Some(name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned())
    }

    /// This worktree's reflog, oldest first. It is empty where git keeps none.
    pub fn head_log(&self) -> Vec<HeadMove> {
        self.ref_log("HEAD")
    }

    /// The same of any ref, by its full name.
    pub fn ref_log(&self, name: &str) -> Vec<HeadMove> {
        if self.location.has_reftable() {
            return self.log_from_git(name).unwrap_or_default();
        }
        let folder = if name == "HEAD" { &self.location.git_dir } else { &self.location.common_dir };
        let log = std::fs::read(folder.join("logs").join(name)).unwrap_or_default();
        let lines = gix::refs::file::log::iter::forward(&log).flatten();
        lines
            .map(|line| HeadMove {
                from: Some(line.previous_oid()).filter(|id| !id.is_null()).map(|id| id.to_string()),
                to: line.new_oid().to_string(),
                seconds: line.signature.seconds(),
                message: line.message.to_string(),
            })
            .collect()
    }

    fn log_from_git(&self, name: &str) -> Option<Vec<HeadMove>> {
        let format = "--format=%H %gd %gs";
        let log = self.ask(&["log", "-g", "--no-show-signature", "--date=unix", format, name, "--"])?;
        let mut moves: Vec<HeadMove> = Vec::new();
        for line in String::from_utf8_lossy(&log).lines().rev() {
            let (to, rest) = line.split_once(' ')?;
            let (seconds, message) = rest.split_once("@{")?.1.split_once('}')?;
            moves.push(HeadMove {
                from: moves.last().map(|last| last.to.clone()),
                to: to.to_owned(),
                seconds: seconds.parse().ok()?,
                message: message.trim_start().to_owned(),
            });
        }
        Some(moves)
    }
}
