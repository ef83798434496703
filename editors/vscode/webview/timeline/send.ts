import type { FromTimeline, TimelineCommand } from "../../src/timeline/messages";
import { host } from "../host";

export function send(message: FromTimeline): void {
  host.postMessage(message);
}

/** A handler that runs one of the extension's commands. */
export function command(name: TimelineCommand): () => void {
  return () => send({ type: "command", command: name });
}
