//! The command-line client.

fn main() -> std::process::ExitCode {
    debrief_client::main()
}
