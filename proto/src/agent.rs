//! What agents and their reviewers say to each other.

methods! {
    "comment": Comment => Commented,
}

wire! {
    /// Saves a reviewer's request in a step's `comment` field.
    pub struct Comment {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
        /// The trace's name or path.
        pub trace: String,
        /// The step's id, or `@N`.
        pub step: String,
        /// The request. An empty one removes the comment.
        pub text: String,
    }

    /// A comment that was saved.
    pub struct Commented {
        /// The trace, relative to the workspace.
        pub path: String,
        /// The step's id.
        pub step: String,
        /// The step's comment now.
        pub comment: Option<String>,
    }
}
