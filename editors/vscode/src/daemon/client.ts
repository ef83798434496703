// The window's one connection to the daemon, made again whenever it is lost.

import * as vscode from "vscode";
import * as notices from "../notices";
import type * as wire from "../protocol";
import { Connection, type Method, type Params, type Result } from "./connection";
import { explain, isFailure } from "./failure";
import { NotInstalled, startDaemon } from "./program";
import { WaitingSign } from "./waiting";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;

export class DaemonClient implements vscode.Disposable {
  private readonly connected = new vscode.EventEmitter<void>();
  private readonly traceChanged = new vscode.EventEmitter<wire.TraceChanged>();
  private readonly reviewChanged = new vscode.EventEmitter<wire.ReviewChanged>();
  /** Subscriptions end with a connection, and changes may have been missed since the last. */
  readonly onDidConnect = this.connected.event;
  readonly onDidChangeTrace = this.traceChanged.event;
  readonly onDidChangeReview = this.reviewChanged.event;

  private readonly waiting = new WaitingSign();
  private connection?: Promise<Connection>;
  private retry?: NodeJS.Timeout;
  private retryDelay = FIRST_RETRY_MS;
  private lastFailure = "";
  private disposed = false;

  call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    const answer = this.connect().then((connection) => connection.call(method, params));
    return this.waiting.during(method, answer);
  }

  /** A call that changes nothing, and so is made again if the daemon goes away under it. */
  async read<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    const connection = await this.waiting.during(method, this.connect());
    try {
      return await this.waiting.during(method, connection.call(method, params));
    } catch (error) {
      if (!isFailure(error, "unavailable")) throw error;
      await connection.close();
      return this.call(method, params);
    }
  }

  /** Connects now if need be. A failure is reported to the user, and tried again later. */
  start(): void {
    this.connect().catch(() => undefined);
  }

  dispose(): void {
    this.disposed = true;
    this.waiting.dispose();
    clearTimeout(this.retry);
    this.connection?.then((connection) => connection.close()).catch(() => undefined);
  }

  private connect(): Promise<Connection> {
    return (this.connection ??= this.open());
  }

  private async open(): Promise<Connection> {
    clearTimeout(this.retry);
    try {
      const connection = await Connection.open(await startDaemon(), {
        notified: ({ method, params }) => {
          if (method === "trace.changed") this.traceChanged.fire(params);
          if (method === "review.changed") this.reviewChanged.fire(params);
        },
        closed: () => this.lost(),
      });
      this.retryDelay = FIRST_RETRY_MS;
      this.lastFailure = "";
      setDaemonState("connected");
      this.connected.fire();
      return connection;
    } catch (error) {
      setDaemonState(error instanceof NotInstalled ? "absent" : "down");
      this.lost();
      void this.reportFailure(error);
      throw error;
    }
  }

  private lost(): void {
    this.connection = undefined;
    if (this.disposed) return;
    this.retry = setTimeout(() => this.start(), this.retryDelay);
    this.retryDelay = Math.min(this.retryDelay * 2, LONGEST_RETRY_MS);
  }

  private async reportFailure(error: unknown): Promise<void> {
    const message = explain(error);
    if (message === this.lastFailure) return;
    this.lastFailure = message;
    const actions = error instanceof NotInstalled ? ["Try Again", "Set Path"] : ["Try Again"];
    const choice = await notices.fail(error, ...actions);
    if (choice === "Set Path") {
      await vscode.commands.executeCommand("workbench.action.openSettings", "debrief.programPath");
    } else if (choice) {
      this.lastFailure = "";
      this.start();
    }
  }
}

/** Chooses what the list of traces says while it is empty. */
export function setDaemonState(state: "connected" | "absent" | "down" | "clash"): void {
  void vscode.commands.executeCommand("setContext", "debrief.link", state);
}
