//! The MCP server in Codex's `config.toml`.

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::file::Unchanged;
use super::launcher;

const SERVERS: &str = "mcp_servers";
const SERVER: &str = "debrief";

pub(super) fn add_server(text: &str) -> Result<String, Unchanged> {
    let mut settings = parse(text)?;
    let [(command, arguments), (_, former_arguments)] = launcher::server_commands(None);
    let has_former_arguments = |server: &Item| {
        let present = server.get("args").and_then(Item::as_array).into_iter().flatten();
        present.filter_map(|word| word.as_str()).eq(&former_arguments)
    };
    match server(&settings) {
        Some(present) if has_former_arguments(present) => {
            settings[SERVERS][SERVER]["command"] = value(command);
            settings[SERVERS][SERVER]["args"] = value(Array::from_iter(arguments));
            return Ok(print(&settings, text));
        }
        Some(present) if present.to_string().contains("debriefctl") => return Ok(text.to_owned()),
        Some(_) => {
            return Err(Unchanged::Skipped("it has another MCP server named `debrief`".into()));
        }
        None => {}
    }
    let mut server = Table::new();
    server["command"] = value(command);
    server["args"] = value(Array::from_iter(arguments));
    // Codex passes on only the variables that are named.
    server["env_vars"] = value(Array::from_iter(["DEBRIEF_HOME"]));
    if !settings.contains_key(SERVERS) {
        let mut servers = Table::new();
        servers.set_implicit(true);
        settings.insert(SERVERS, Item::Table(servers));
    }
    let servers = settings[SERVERS].as_table_like_mut();
    let servers =
        servers.ok_or_else(|| Unchanged::Skipped(format!("its `{SERVERS}` is no table")))?;
    servers.insert(SERVER, Item::Table(server));
    Ok(print(&settings, text))
}

pub(super) fn remove_server(text: &str) -> Result<String, Unchanged> {
    if !text.contains("debriefctl") {
        return Ok(text.to_owned());
    }
    let mut settings = parse(text)?;
    if !server(&settings).is_some_and(|server| server.to_string().contains("debriefctl")) {
        return Ok(text.to_owned());
    }
    let removed = settings[SERVERS].as_table_like_mut().and_then(|servers| servers.remove(SERVER));
    // Comments above a table belong to it in the parser's eyes, but they are the user's.
    let above = removed.as_ref().and_then(Item::as_table).and_then(|table| table.decor().prefix());
    if let Some(comments) = above.and_then(|text| text.as_str()).filter(|text| text.contains('#')) {
        settings.set_trailing(format!("{comments}{}", settings.trailing().as_str().unwrap_or("")));
    }
    Ok(print(&settings, text))
}

fn parse(text: &str) -> Result<DocumentMut, Unchanged> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        Unchanged::Skipped(format!("it is not valid TOML: {} on line {line}", cause.message()))
    })
}

fn server(settings: &DocumentMut) -> Option<&Item> {
    settings.get(SERVERS)?.get(SERVER)
}

/// The printer ends every line with LF, whatever it read.
fn print(settings: &DocumentMut, original: &str) -> String {
    let mut text = settings.to_string();
    if !original.is_empty() && !original.ends_with('\n') {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}
