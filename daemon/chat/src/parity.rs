//! Copilot's hash of a list of messages, by which a replay is compared with what was logged.

use serde_json::{Number, Value};

const SEED: i32 = 149_417;

/// Hashes the UTF-16 code units of what JavaScript's `JSON.stringify` gives for `messages`.
pub(crate) fn hash(messages: &[Value]) -> i32 {
    if messages.is_empty() {
        return 0;
    }
    let mut hasher = Hasher(SEED);
    hasher.list(messages);
    hasher.0
}

struct Hasher(i32);

impl Hasher {
    fn text(&mut self, text: &str) {
        let step = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
        self.0 = text.encode_utf16().fold(self.0, step);
    }

    fn list(&mut self, items: &[Value]) {
        self.text("[");
        for (position, item) in items.iter().enumerate() {
            self.text(if position == 0 { "" } else { "," });
            self.value(item);
        }
        self.text("]");
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Array(items) => self.list(items),
            Value::Number(number) => self.text(&javascript_number(number)),
            Value::Object(fields) => {
                // JavaScript keeps keys that could index an array first, in numeric order.
                let index = |key: &str| key.parse::<u32>().ok().filter(|n| n.to_string() == key);
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|(key, _)| index(key).unwrap_or(u32::MAX));
                self.text("{");
                for (position, (key, value)) in fields.into_iter().enumerate() {
                    self.text(if position == 0 { "" } else { "," });
                    self.text(&format!("{}:", Value::from(key.as_str())));
                    self.value(value);
                }
                self.text("}");
            }
            other => self.text(&other.to_string()),
        }
    }
}

fn javascript_number(number: &Number) -> String {
    match number.as_f64().unwrap_or_default() {
        0.0 => "0".to_owned(),
        large if large.abs() >= 1e21 => format!("{large:e}").replace('e', "e+"),
        small if small.abs() < 1e-6 => format!("{small:e}"),
        plain => plain.to_string(),
    }
}
