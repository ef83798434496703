//! Narrations with their `[line:N]` pointers put into words.

use debrief_proto::trace::Step;

/// A step's narration, with words such as `line 11` where its pointers stood.
pub(in crate::cli) fn narration(step: &Step) -> String {
    narration_with(step, |line| format!("line {line}"))
}

/// The same, with whatever `name` makes of each pointer's line.
pub(in crate::cli) fn narration_with(step: &Step, name: impl Fn(u32) -> String) -> String {
    let mut pointers = step.pointers.iter().peekable();
    let mut text = String::new();
    for (offset, next) in step.text.chars().map(Some).chain([None]).enumerate() {
        while let Some(pointer) = pointers.next_if(|pointer| pointer.offset <= offset) {
            if text.ends_with(|last: char| !last.is_whitespace() && !"([*_`".contains(last)) {
                text.push(' ');
            }
            text += &name(pointer.line);
            if next.is_some_and(|next| next.is_alphanumeric() || "`([".contains(next)) {
                text.push(' ');
            }
        }
        text.extend(next);
    }
    text
}

#[cfg(test)]
mod tests {
    use debrief_proto::trace::Pointer;

    use super::*;

    #[test]
    fn a_pointer_is_named_where_it_stood() {
        let pointers = [(11, 11), (3, 13), (4, 17)].map(|(line, offset)| Pointer { line, offset });
        let step =
            Step { text: "is used at . Then".into(), pointers: pointers.into(), ..Step::default() };
        assert_eq!(narration(&step), "is used at line 11. line 3 Then line 4");
    }
}
