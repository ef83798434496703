// Calls to the server, and what to say when it is lost.
import { byId, setText, toast } from "./dom.js";
import { state } from "./state.js";

const LOST =
  "The server has stopped, or cannot be reached. Your drafts are kept in this browser. " +
  "If it has stopped, run debriefctl review --web again and open its new address.";

/** A call that the server refused, or did not get. */
export class Failure extends Error {
  /**
   * @param {string} kind One of the daemon's kinds of error, `lost` or `outdated`.
   * @param {string} message
   */
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }

  /** Whether it is the same for every call, until something is put right. */
  get isGeneral() {
    return ["lost", "unavailable", "io"].includes(this.kind);
  }
}

/**
 * @param {string} name
 * @param {object} parameters
 * @returns {Promise<any>}
 */
export async function call(name, parameters = {}) {
  let answer;
  let response;
  try {
    response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(parameters),
    });
    answer = await response.json();
  } catch {
    throw new Failure("lost", LOST);
  }
  if (response.ok) return answer;
  const { kind, cause, hint } = answer.error;
  throw new Failure(kind, `${cause[0].toUpperCase()}${cause.slice(1)}. ${hint ?? ""}`.trim());
}

/**
 * A call about the view that is shown. It fails if another is shown by the time of its answer.
 * @param {string} name
 * @param {object} parameters
 */
export async function callInView(name, parameters = {}) {
  const view = state.view?.id;
  const answer = await call(name, { view, ...parameters });
  if (view !== state.view?.id) throw new Failure("outdated", "");
  return answer;
}

/**
 * Tells the reader why something failed.
 * @param {unknown} error
 */
export function report(error) {
  if (!(error instanceof Failure)) throw error;
  if (error.isGeneral) setText(byId("trouble"), error.message);
  else if (error.kind === "disabled") dispatchEvent(new Event("expired"));
  else if (error.kind !== "outdated") toast(error.message);
}

export const isTroubled = () => byId("trouble").textContent !== "";

export const clearTrouble = () => setText(byId("trouble"), "");

/**
 * Names each part of the review that changes. A browser has few connections for all its tabs, so
 * a hidden page gives its own up.
 * @param {(part: string) => void} tell
 */
export function listen(tell) {
  /** @type {EventSource | undefined} */
  let source;
  const connect = () => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource("changes");
    source.onopen = () => tell("all");
    source.onmessage = (event) => tell(event.data);
    source.onerror = () => {
      tell("threads");
      if (source?.readyState === EventSource.CLOSED) setTimeout(connect, 3000);
    };
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}
