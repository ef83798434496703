//! Lines in git's lists of files to leave out.

pub(super) const SNAPSHOTS: &str = ".debrief/**/.assets/**";

pub(super) struct Rule<'a> {
    /// It marks the pattern as `init`'s, so that one written by the user is never removed.
    heading: &'static str,
    pattern: &'a str,
}

impl<'a> Rule<'a> {
    pub(super) const FOR_SNAPSHOTS: Self =
        Self { heading: "# Debrief's snapshots", pattern: SNAPSHOTS };

    pub(super) fn local(pattern: &'a str) -> Self {
        Self { heading: "# Added by `debriefctl init --local`", pattern }
    }

    pub(super) fn add(&self, text: &str) -> String {
        let (Self { heading, pattern }, end) = (self, line_ending(text));
        if text.lines().any(|line| line.trim_end() == *pattern) {
            text.to_owned()
        } else if text.is_empty() || text.ends_with('\n') {
            format!("{text}{heading}{end}{pattern}{end}")
        } else {
            format!("{text}{end}{heading}{end}{pattern}")
        }
    }

    pub(super) fn remove(&self, text: &str) -> String {
        let (Self { heading, pattern }, end) = (self, line_ending(text));
        let text = text.strip_suffix(&format!("{end}{heading}{end}{pattern}")).unwrap_or(text);
        text.replace(&format!("{heading}{end}{pattern}{end}"), "")
    }
}

fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
