// The read-only documents. VS Code caches a document by its URI, so every URI names its content.

import { createHash } from "node:crypto";
import { realpath } from "node:fs/promises";
import { relative, sep } from "node:path";
import * as vscode from "vscode";
import type { Link } from "../daemon/link";
import type * as wire from "../protocol";
import { openFolders } from "../traces/library";

/** For text that is no version of a source. */
const NOTE_SCHEME = "debrief-note";
export const SCHEMES = ["debrief-snapshot", "debrief-git", NOTE_SCHEME];
const ORIGINS = "origins";
const ORIGINS_KEPT = 200;
/** An open document holds its own text, so only the latest are needed here. */
const TEXTS_KEPT = 16;

export interface Page {
  uri: vscode.Uri;
  /** As the daemon counts them: a final newline starts no line. */
  lines: number;
}

type Version = Pick<wire.Resolved, "uri" | "path" | "source" | "content">;

export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  /** The step that gave each document, to fill a tab that VS Code restores. */
  private readonly origins: Map<string, wire.Diff>;
  private readonly providers = SCHEMES.map((scheme) =>
    vscode.workspace.registerTextDocumentContentProvider(scheme, this),
  );

  constructor(
    private readonly link: Link,
    private readonly memory: vscode.Memento,
  ) {
    this.origins = new Map(memory.get<[string, wire.Diff][]>(ORIGINS, []));
  }

  async page(version: Version & { exists?: boolean }, origin: wire.Diff): Promise<Page> {
    const { content, path, source } = version;
    // The daemon gives no text for a file that is absent, binary, huge or outside the workspace.
    if (version.exists === false || (source === "workspace" && content === "")) {
      return { uri: this.note(`${path} (no text)`, ""), lines: 0 };
    }
    const lines = content === "" ? 0 : content.replace(/\n$/, "").split("\n").length;
    const uri = vscode.Uri.parse(version.uri, true);
    if (uri.scheme === "file") return { uri: await asOpened(uri), lines };
    keep(this.texts, uri.toString(), content, TEXTS_KEPT);
    keep(this.origins, uri.toString(), origin, ORIGINS_KEPT);
    void this.memory.update(ORIGINS, [...this.origins]);
    return { uri, lines };
  }

  note(name: string, text: string): vscode.Uri {
    const id = createHash("sha256").update(text).digest("hex").slice(0, 12);
    const uri = vscode.Uri.from({ scheme: NOTE_SCHEME, path: `/${id}/${name}` });
    keep(this.texts, uri.toString(), text, TEXTS_KEPT);
    return uri;
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const text = this.texts.get(uri.toString()) ?? (await this.fetchAgain(uri.toString()));
    if (text === undefined) throw new Error("Open its step again to see this text.");
    // VS Code would break the line at a lone carriage return, and so renumber those after it.
    return text.replace(/\r(?!\n)/g, "␍");
  }

  dispose(): void {
    vscode.Disposable.from(...this.providers).dispose();
  }

  private async fetchAgain(uri: string): Promise<string | undefined> {
    const origin = this.origins.get(uri);
    if (!origin) return undefined;
    const matches = (version: Version): boolean => vscode.Uri.parse(version.uri).toString() === uri;
    const resolved = await this.link.read("resolve", origin);
    if (matches(resolved)) return resolved.content;
    const { left, right } = await this.link.read("diff", origin);
    return [left, right].find(matches)?.content;
  }
}

/** The daemon's paths are canonical, and a folder may have been opened through a symlink. */
async function asOpened(file: vscode.Uri): Promise<vscode.Uri> {
  for (const { uri } of openFolders()) {
    const inside = relative(await realpath(uri.fsPath).catch(() => uri.fsPath), file.fsPath);
    if (inside.split(sep)[0] !== "..") return vscode.Uri.joinPath(uri, inside);
  }
  return file;
}

function keep<T>(recent: Map<string, T>, key: string, value: T, limit: number): void {
  recent.delete(key);
  recent.set(key, value);
  for (const oldest of [...recent.keys()].slice(0, -limit)) recent.delete(oldest);
}
