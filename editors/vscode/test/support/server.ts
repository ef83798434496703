// code-server, with the packaged extension installed.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "terminal.integrated.gpuAcceleration": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "typescript.validate.enable": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export class Server {
  url = "";
  private child;
  private readonly data;

  constructor(
    private readonly world,
    extension = resolve(__dirname, "../../debrief.vsix"),
  ) {
    this.data = join(world.root, "code");
    mkdirSync(join(this.data, "User"), { recursive: true });
    mkdirSync(join(this.data, "Machine"));
    writeFileSync(join(this.data, "User/settings.json"), JSON.stringify(SETTINGS));
    this.settings({});
    this.manage("--install-extension", extension);
  }

  /** Replaces the user's settings for this machine, which a remote window reads as they change. */
  settings(settings) {
    writeFileSync(join(this.data, "Machine/settings.json"), JSON.stringify(settings));
  }

  manage(...words) {
    this.world.run(this.world.root, "code-server", ...this.folders(), ...words);
  }

  async start() {
    const words = ["--bind-addr", "127.0.0.1:0", "--auth", "none"];
    const off = ["workspace-trust", "telemetry", "update-check"];
    this.child = spawn(
      "code-server",
      [...this.folders(), ...words, ...off.map((feature) => `--disable-${feature}`)],
      // An empty gallery keeps it from looking for extensions on the network.
      { env: { ...this.world.env, EXTENSIONS_GALLERY: "{}" }, detached: true },
    );
    let log = "";
    this.url = await new Promise((resolve, reject) => {
      this.child.on("exit", () => reject(new Error(`code-server exited:\n${log}`)));
      for (const stream of [this.child.stdout, this.child.stderr]) {
        stream.on("data", (more) => {
          log += more;
          const address = /listening on (http:\S+)\n/.exec(log);
          if (address) resolve(address[1]);
        });
      }
    });
  }

  /** Ends the extension hosts too, which would otherwise start the daemon again. */
  async stop() {
    const exited = once(this.child, "exit");
    process.kill(-this.child.pid, "SIGKILL");
    await exited;
  }

  private folders() {
    return ["--user-data-dir", this.data, "--extensions-dir", join(this.data, "extensions")];
  }
}
