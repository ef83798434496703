// What the pin's page says to the extension, which sends it only the daemon's preview.

export type PinAnswer = "pin" | "otherCommit" | "cancel";

export type FromPin = { type: "ready" } | { type: "answer"; answer: PinAnswer };
