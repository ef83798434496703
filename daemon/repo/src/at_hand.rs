//! The texts that one request has read.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use debrief_model::text::Text;
use debrief_system::cache::Cache;

/// More than a workspace keeps, since steps alternate between files.
const RECENT_LIMIT: usize = 64 << 20;

/// It never has a text read again while the request still holds a copy.
pub(crate) struct TextsAtHand<K> {
    recent: Cache<K, Arc<Text>>,
    held: RefCell<HashMap<K, Weak<Text>>>,
}

impl<K: Hash + Eq + Copy> TextsAtHand<K> {
    pub(crate) fn new() -> Self {
        Self { recent: Cache::new(RECENT_LIMIT), held: RefCell::default() }
    }

    pub(crate) fn get_or_read<E>(
        &self,
        name: K,
        read: impl FnOnce() -> Result<Arc<Text>, E>,
    ) -> Result<Arc<Text>, E> {
        let held = self.held.borrow().get(&name).and_then(Weak::upgrade);
        let text = held.map_or_else(read, Ok)?;
        self.held.borrow_mut().insert(name, Arc::downgrade(&text));
        self.recent.put(name, text.clone(), text.content().len());
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_that_alternate_past_the_limit_share_one_copy_of_each_text() {
        let (texts, mut reads) = (TextsAtHand::new(), 0);
        let mut read = || {
            reads += 1;
            Ok::<_, ()>(Text::new(" ".repeat(RECENT_LIMIT / 2 + 1)))
        };
        let steps: Vec<_> = (0..6).map(|step| texts.get_or_read(step % 2, &mut read)).collect();
        assert_eq!((steps.len(), reads), (6, 2));
    }
}
