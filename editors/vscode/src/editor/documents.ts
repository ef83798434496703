// The read-only documents. VS Code caches a document by its URI, so every URI names its content.

import { createHash } from "node:crypto";
import { realpath } from "node:fs/promises";
import { isAbsolute, relative, sep } from "node:path";
import * as vscode from "vscode";
import type * as wire from "../protocol";
import { openFolders } from "../traces/list";
import { type Gap, gapsAround, withPlaceholders } from "./excerpt";

/** For text that is no version of a source. */
const NOTE_SCHEME = "debrief-note";
export const SCHEMES = ["debrief-snapshot", "debrief-git", NOTE_SCHEME];
/** An open document holds its own text. These are for reopening a closed one. */
const TEXTS_KEPT = 50;

export interface ShownDocument {
  uri: vscode.Uri;
  /** As the daemon counts them: a final newline starts no line. */
  lines: number;
  /** Given if only some of the file is known. */
  gaps?: Gap[];
}

type Version = Pick<wire.Resolved, "uri" | "path" | "source" | "content" | "partial" | "known"> & {
  exists?: boolean;
};

export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly providers = SCHEMES.map((scheme) =>
    vscode.workspace.registerTextDocumentContentProvider(scheme, this),
  );

  async document(version: Version): Promise<ShownDocument> {
    const { content, path, source } = version;
    // The daemon gives no text for a file that is absent, binary, huge or outside the workspace.
    if (version.exists === false || (source === "workspace" && content === "")) {
      return { uri: this.note(`${path} (no text)`, ""), lines: 0 };
    }
    const lines = content === "" ? 0 : content.replace(/\n$/, "").split("\n").length;
    const uri = vscode.Uri.parse(version.uri, true);
    if (uri.scheme === "file") return { uri: await asOpened(uri), lines };
    if (version.partial) {
      const gaps = gapsAround(version.known ?? []);
      const text = withPlaceholders(content, gaps);
      // Other excerpts of this file, and the whole of it, may be open too.
      const excerpt = uri.with({ query: `excerpt=${contentId(text)}` });
      this.keep(excerpt, text);
      return { uri: excerpt, lines, gaps };
    }
    this.keep(uri, content);
    return { uri, lines };
  }

  note(name: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: NOTE_SCHEME, path: `/${contentId(text)}/${name}` });
    this.keep(uri, text);
    return uri;
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const text = this.texts.get(uri.toString());
    if (text === undefined) throw new Error("Open its step again to see this text.");
    // VS Code would break the line at a lone carriage return, and so renumber those after it.
    return text.replace(/\r(?!\n)/g, "␍");
  }

  dispose(): void {
    vscode.Disposable.from(...this.providers).dispose();
  }

  private keep(uri: vscode.Uri, text: string): void {
    this.texts.delete(uri.toString());
    this.texts.set(uri.toString(), text);
    for (const oldest of [...this.texts.keys()].slice(0, -TEXTS_KEPT)) this.texts.delete(oldest);
  }
}

function contentId(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}

/** The daemon's paths are canonical, and a folder may have been opened through a symlink. */
async function asOpened(file: vscode.Uri): Promise<vscode.Uri> {
  for (const { uri } of openFolders()) {
    const inside = relative(await realpath(uri.fsPath).catch(() => uri.fsPath), file.fsPath);
    // From another drive, the way is an absolute path.
    if (!isAbsolute(inside) && inside.split(sep)[0] !== "..")
      return vscode.Uri.joinPath(uri, inside);
  }
  return file;
}
