// Loads a view of the review, keeps its marks and threads current, and offers a newer one.
import { drawVisible, layOut, pump } from "./cards.js";
import { byId, coalesced, make, one } from "./dom.js";
import { marking, showMarks } from "./marks.js";
import { goToKey } from "./moves.js";
import { loadOutline, markCurrent } from "./outline.js";
import { ceiling, choose, place, remember, topOf } from "./place.js";
import { deselect } from "./selection.js";
import { Failure, call, callInView, clearTrouble, isTroubled, report } from "./server.js";
import { state } from "./state.js";
import { refreshThreads } from "./threads.js";

/** @typedef {import("./state.js").Scope} Scope */
/** @typedef {import("./place.js").Place} Place */

/** The least time between two looks at the working files, in milliseconds. */
const POLL = 2500;

/** The query of the address whose view is shown. */
let shownQuery = "";
let lastLoad = 0;
/** Whether the view is one from before this page was opened, and the reader has not touched it. */
let isProvisional = false;
let isRewritten = false;

/**
 * An address without a query stands for what the command line asked for.
 * @returns {Scope | undefined}
 */
function scopeInAddress() {
  const query = new URLSearchParams(location.search);
  const [trace, since, turn] = ["trace", "since", "turn"].map((name) => query.get(name));
  if (!location.search) return undefined;
  return { trace, since, turn, asTraced: query.has("asTraced"), all: query.has("all") };
}

/** @param {Scope} scope */
function addressOf({ trace, since, turn, asTraced, all }) {
  const parts = Object.entries({
    branch: !since && !turn && !asTraced,
    trace,
    since,
    turn,
    asTraced,
    all,
  });
  const given = parts.filter(([, value]) => value);
  const written = given.map(([name, value]) =>
    value === true ? name : `${name}=${encodeURIComponent(value ?? "")}`,
  );
  return `?${written.join("&")}`;
}

/**
 * @param {object} request
 * @param {Scope} [request.scope]
 * @param {Place} [request.at]
 * @param {typeof state.open} [request.open]
 * @param {boolean} [request.hurry]
 */
async function load({ scope, at, open = {}, hurry = false }) {
  const [ticket, cards] = [++lastLoad, byId("cards")];
  cards.ariaBusy = "true";
  /** @type {import("./state.js").View} */
  let view;
  try {
    const start = at?.cards[0] ?? location.hash.slice(1);
    view = await call("view", { scope, at: start, open, hurry, split: state.split });
  } finally {
    cards.ariaBusy = String(ticket !== lastLoad);
  }
  if (ticket !== lastLoad) return;
  const focused = document.activeElement;
  [state.view, state.open, shownQuery] = [view, open, location.search];
  [isProvisional, isRewritten] = [view.earlier, false];
  clearTrouble();
  deselect();
  choose(undefined);
  document.body.classList.toggle("splitting", state.split);
  layOut(view);
  showMarks(view.marks);
  byId("newer").hidden = true;
  byId("title").textContent = view.title;
  byId("all").ariaPressed = String(view.scope.all);
  byId("unread").ariaPressed = String(!view.scope.all);
  document.title = `${view.title} · ${document.body.dataset.name} · Debrief`;
  const restored = restore(at);
  // What is in the window is painted first.
  await new Promise((resume) =>
    document.hidden ? resume(0) : requestAnimationFrame(() => setTimeout(resume)),
  );
  await Promise.all([restored, loadOutline(), refreshThreads()]);
  if (focused instanceof HTMLTextAreaElement) focused.focus({ preventScroll: true });
  void pump();
  if (scope?.checkpoint || view.earlier) await refresh("all");
}

/** @param {Place | undefined} at */
async function restore(at) {
  const key = at?.cards.find((each) => state.byKey.has(each));
  const entry = state.byKey.get(key ?? "");
  if (!at || !entry) return scrollTo(0, 0);
  const isSame = key === at.cards[0] && entry.element.offsetHeight > ceiling() - at.offset;
  scrollBy(0, topOf(entry.element) - (isSame ? at.offset : ceiling()));
  await drawVisible();
  const line =
    key === at.cards[0] && one(entry.element, `.line[data-row][data-right="${at.line}"]`);
  if (line && line.offsetParent) scrollBy(0, topOf(line) - (at.lineOffset ?? 0));
  markCurrent();
}

/** Shows what the address and the history name, as after a reload or Back. */
export async function showAddress() {
  /** @type {{place?: Place, open?: typeof state.open} | null} */
  const saved = history.state;
  try {
    if (state.view && shownQuery === location.search) await restore(saved?.place);
    else
      await load({
        scope: scopeInAddress(),
        at: saved?.place,
        open: saved?.open,
        hurry: !state.view,
      });
  } catch (error) {
    if (!(error instanceof Failure) || error.isGeneral || error.kind === "outdated") throw error;
    showRefusal(error.message);
  }
  if (!saved && location.hash) await goToKey(location.hash.slice(1));
}

/** @param {string} message */
function showRefusal(message) {
  Object.assign(state, { view: null, entries: [], byKey: new Map() });
  const button = make("button", {}, "Choose what to review");
  button.dataset.action = "choose";
  byId("links").replaceChildren();
  byId("cards").replaceChildren(
    make("section", { className: "end" }, make("p", { role: "alert" }, message), button),
  );
}

/**
 * Goes to another view, or to a part of this one, as a link would.
 * @param {string} address
 */
export async function navigate(address) {
  remember();
  const isHere = new URL(address, location.href).href === location.href;
  if (!isHere) history.pushState(null, "", address);
  if (address.startsWith("#")) await goToKey(address.slice(1));
  else await (isHere ? showNewer() : showAddress());
}

/**
 * Loads the very files that are shown, to lay them out anew.
 * @param {Partial<Scope>} [changes]
 */
export async function reload(changes) {
  if (!state.view) return;
  const { scope, checkpoint, turn } = state.view;
  await load({
    scope: { ...scope, checkpoint, turn, ...changes },
    at: place(),
    open: changes ? {} : state.open,
  });
}

/** @param {boolean} all */
export async function showAll(all) {
  if (!state.view || state.view.scope.all === all) return;
  remember();
  history.pushState(null, "", addressOf({ ...state.view.scope, all }));
  await reload({ all });
}

export const showNewer = () => load({ scope: scopeInAddress(), at: place() });

/** The reader has started on the view, so it holds still from now on. */
export function holdView() {
  isProvisional = false;
}

/** @param {boolean} isNewer */
async function offer(isNewer) {
  if (isNewer && isProvisional) return showNewer();
  byId("newer").hidden = !isNewer;
}

const refreshFiles = coalesced(async () => {
  const isNewer = await callInView("newer");
  if (isTroubled()) {
    clearTrouble();
    void pump();
    void refresh("all");
  }
  await offer(isNewer || isRewritten);
});

const refreshMarks = coalesced(async () => {
  const started = marking.started;
  if (marking.pending) return;
  const { marks, rewritten } = await callInView("marks").catch((error) => {
    // Its trace has been deleted, or its turn has expired.
    if (error.kind === "notFound") return { rewritten: true };
    throw error;
  });
  if (started !== marking.started) return;
  if (marks) showMarks(marks);
  isRewritten = rewritten;
  if (rewritten) await offer(true);
  // Lines that have become unread must not stay out of sight.
  else if (marks.reshaped) reload({}).catch(report);
});

/** @param {string} part `marks`, `threads`, `files` or `all`. */
export async function refresh(part) {
  if (!state.view) return;
  const parts = { marks: refreshMarks, threads: refreshThreads, files: refreshFiles };
  const wanted = Object.entries(parts).filter(([name]) => part === "all" || part === name);
  const view = state.view;
  await Promise.all(wanted.map(([, each]) => each().catch(report)));
  if (part === "all" && view === state.view) holdView();
}

/** Nothing tells of an edit in the middle of a turn, so the page looks, for a tenth of the time at most. */
export async function poll() {
  const started = performance.now();
  if (!document.hidden)
    await (state.view || !isTroubled() ? refresh("files") : showAddress().catch(report));
  setTimeout(poll, Math.max(POLL, 10 * (performance.now() - started)));
}
