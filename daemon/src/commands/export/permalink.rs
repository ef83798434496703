//! Links to a commit's lines on GitHub and GitLab.

use debrief_model::path::RelPath;
use debrief_model::text::Range;
use debrief_repo::git::Git;
use percent_encoding::utf8_percent_encode;

use crate::commands::resolve::ESCAPED;

/// These are shown rendered, without line numbers, unless the link says otherwise.
const RENDERED: [&str; 5] = ["md", "markdown", "mdx", "rst", "adoc"];

pub(super) struct Forge<'a> {
    git: &'a Git<'a>,
    /// The address of a file, up to its commit.
    base: String,
    /// What stands between a range's two numbers.
    dash: &'static str,
}

impl<'a> Forge<'a> {
    pub(super) fn of(git: &'a Git<'a>) -> Option<Self> {
        let (host, path) = git.remote()?;
        let host = url::Host::parse(&host).ok()?.to_string();
        let project = path.trim_matches('/').trim_end_matches(".git");
        let (blob, dash) = match host.split_once('.')?.0 {
            "github" => ("blob", "-L"),
            "gitlab" => ("-/blob", "-"),
            _ => return None,
        };
        let base = format!("https://{host}/{}/{blob}", utf8_percent_encode(project, ESCAPED));
        Some(Self { git, base, dash })
    }

    /// `None` unless the commit is still there, with these lines in that file.
    pub(super) fn link(
        &self,
        commit: &str,
        path: &RelPath,
        range: Option<Range>,
        lines: &[&str],
    ) -> Option<String> {
        let commit = self.git.revision(commit)?;
        self.git
            .file(commit, path)
            .ok()
            .filter(|there| there.highlighted(range).eq(lines.iter().copied()))?;
        let full = self.git.location.full(path);
        let mut link = format!("{}/{commit}/{}", self.base, utf8_percent_encode(&full, ESCAPED));
        if full.rsplit_once('.').is_some_and(|(_, end)| RENDERED.contains(&&*end.to_lowercase())) {
            link += "?plain=1";
        }
        if let Some(Range { start_line, end_line, .. }) = range {
            link += &format!("#L{start_line}");
            if end_line > start_line {
                link += &format!("{}{end_line}", self.dash);
            }
        }
        Some(link)
    }
}
