// Newline-delimited JSON-RPC on one socket.

import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import { JSONRPCClient, JSONRPCErrorException, type JSONRPCResponse } from "json-rpc-2.0";
import type * as wire from "../protocol";
import { Failure, explain } from "./failure";

type Methods = wire.DebriefProtocol["methods"];
type Notifications = wire.DebriefProtocol["notifications"];
export type Method = keyof Methods;
export type Params<M extends Method> = Methods[M]["params"];
export type Result<M extends Method> = Methods[M]["result"];
export type Notification = {
  [N in keyof Notifications]: { method: N; params: Notifications[N] };
}[keyof Notifications];

export interface Listener {
  notified(notification: Notification): void;
  closed(): void;
}

export class Connection {
  private readonly rpc: JSONRPCClient;
  private readonly closed: Promise<void>;

  static async open(path: string, listener: Listener): Promise<Connection> {
    const socket = createConnection(path);
    await once(socket, "connect").catch((error: unknown) => {
      throw new Failure({
        kind: "unavailable",
        cause: `cannot reach the daemon: ${explain(error)}`,
      });
    });
    return new Connection(socket, listener);
  }

  private constructor(
    private readonly socket: Socket,
    listener: Listener,
  ) {
    this.rpc = new JSONRPCClient((request) => {
      if (socket.destroyed) throw new Error("it is closed");
      socket.write(`${JSON.stringify(request)}\n`);
    });
    // Not `readline`: it also ends a line at U+2028, which JSON allows raw inside a string.
    let unfinished = "";
    socket.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = unfinished + (lines[0] ?? "");
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        const message = JSON.parse(line) as JSONRPCResponse | Notification;
        if ("method" in message) listener.notified(message);
        else this.rpc.receive(message);
      }
    });
    socket.on("error", (error) => this.rpc.rejectAllPendingRequests(error.message));
    this.closed = new Promise((resolve) => {
      socket.on("close", () => {
        this.rpc.rejectAllPendingRequests("it was closed");
        listener.closed();
        resolve();
      });
    });
  }

  async call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    try {
      return (await this.rpc.request(method, params)) as Result<M>;
    } catch (error) {
      if (error instanceof JSONRPCErrorException && error.data) {
        throw new Failure(error.data as wire.Error);
      }
      const cause = `the connection to the daemon was lost: ${explain(error)}`;
      throw new Failure({ kind: "unavailable", cause });
    }
  }

  /** Resolves once the listener has been told. */
  close(): Promise<void> {
    this.socket.destroy();
    return this.closed;
  }
}
