import type * as wire from "../protocol";

/** A refusal by the daemon, or a failure to reach it. */
export class Failure extends Error {
  readonly kind: wire.ErrorKind;
  readonly hint: string;
  readonly details: string[];

  constructor(error: wire.Error) {
    super(error.cause);
    this.kind = error.kind;
    this.hint = error.hint ?? "";
    this.details = error.details ?? [];
  }
}

export function isFailure(error: unknown, ...kinds: wire.ErrorKind[]): error is Failure {
  return error instanceof Failure && kinds.includes(error.kind);
}

/** The cause, what it concerns and what to do next, as one paragraph. */
export function explain(error: unknown): string {
  if (!(error instanceof Failure)) return error instanceof Error ? error.message : String(error);
  const details = error.details.slice(0, 5).join("; ");
  const cause = details ? `${error.message}: ${details}` : error.message;
  return `${/[.!?]$/.test(cause) ? cause : `${cause}.`} ${error.hint}`.trim();
}
