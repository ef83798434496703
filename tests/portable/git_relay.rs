//! Git for programs under Wine, which cannot wait for a Linux program.
//!
//! Built for Windows and named `git.exe`, this passes its call to the same program on Linux, which
//! runs the real git. They meet on loopback, in a network namespace that has nothing else.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{self, Command};
use std::{env, thread};

const ADDRESS: &str = "127.0.0.1:9418";

/// A folder, arguments and variables.
type Call = (String, Vec<String>, Vec<(String, String)>);
/// An exit code, and what was written to each stream.
type Answer = (i32, Vec<u8>, Vec<u8>);

fn main() -> io::Result<()> {
    if cfg!(windows) {
        return ask();
    }
    for stream in TcpListener::bind(ADDRESS)?.incoming() {
        thread::spawn(move || answer(&stream?));
    }
    Ok(())
}

fn ask() -> io::Result<()> {
    let variables = env::vars().filter(|(name, _)| name.starts_with("GIT_"));
    let folder = env::current_dir()?.display().to_string();
    let call: Call = (folder, env::args().skip(1).collect(), variables.collect());
    let mut stream = TcpStream::connect(ADDRESS)?;
    writeln!(stream, "{}", serde_json::to_string(&call)?)?;
    let (code, output, complaint): Answer = serde_json::from_reader(BufReader::new(stream))?;
    io::stdout().write_all(&output).and(io::stdout().flush())?;
    io::stderr().write_all(&complaint)?;
    process::exit(code)
}

fn answer(mut stream: &TcpStream) -> io::Result<()> {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    let (folder, arguments, variables): Call = serde_json::from_str(&line)?;
    let (drive, rest) = folder.split_at(2);
    let prefix = env::var("WINEPREFIX").map_err(io::Error::other)?;
    let folder = format!("{prefix}/dosdevices/{}{}", drive.to_lowercase(), rest.replace('\\', "/"));
    let ran = Command::new("git").args(arguments).envs(variables).current_dir(folder).output()?;
    let answer: Answer = (ran.status.code().unwrap_or(1), ran.stdout, ran.stderr);
    stream.write_all(&serde_json::to_vec(&answer)?)
}
