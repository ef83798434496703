//! Prints the protocol's JSON Schema.

use std::io::{self, Write};

fn main() -> io::Result<()> {
    writeln!(io::stdout(), "{:#}", debrief_proto::schema())
}
