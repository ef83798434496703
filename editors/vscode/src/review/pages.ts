// Opening the review's page, which `debriefctl` serves for as long as this window is open.

import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import { Failure } from "../daemon/failure";
import { findProgram, parseReply } from "../daemon/program";

const PROGRESS = { location: vscode.ProgressLocation.Window, title: "Opening the review" };

export class ReviewPages implements vscode.Disposable {
  /** The address of each workspace's page. */
  private readonly addresses = new Map<string, Promise<string>>();
  private readonly servers = new Set<ChildProcess>();

  async open(workspace: string): Promise<void> {
    const program = await findProgram();
    const address = this.addresses.get(workspace) ?? this.serve(program, workspace);
    this.addresses.set(workspace, address);
    const url = await vscode.window.withProgress(PROGRESS, () => address);
    const page = vscode.Uri.parse(url, true);
    const forwarded = await vscode.env.asExternalUri(page);
    // `openExternal` forwards the port itself, but code-server then drops the path with its token.
    const keepsPath = forwarded.path.endsWith(page.path);
    await vscode.env.openExternal(keepsPath ? page : vscode.Uri.joinPath(forwarded, page.path));
  }

  dispose(): void {
    for (const server of this.servers) server.kill();
  }

  private serve(program: string, workspace: string): Promise<string> {
    const words = ["-C", workspace, "review", "--web", "--no-open", "--json"];
    const server = spawn(program, words, { stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
    this.servers.add(server);
    let complaint = "";
    server.stderr.setEncoding("utf8").on("data", (more: string) => (complaint += more));
    return new Promise((resolve, reject) => {
      let output = "";
      createInterface({ input: server.stdout }).on("line", (line) => {
        output += line;
        const url = parseReply<{ url: string }>(line)?.url;
        if (url) resolve(url);
      });
      server.on("error", (error) => (complaint += error.message));
      server.on("close", () => {
        this.servers.delete(server);
        this.addresses.delete(workspace);
        const cause = `${program} did not serve the review: ${complaint.trim() || "it gave no address"}`;
        reject(new Failure(parseReply(output)?.error ?? { kind: "unavailable", cause }));
      });
    });
  }
}
