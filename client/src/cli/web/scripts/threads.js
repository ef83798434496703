// Threads, each beside the code that it is about.
import { drawnEntries, holderOf, reveal, setFolded } from "./cards.js";
import { around, byId, coalesced, every, make, one, parse, setText } from "./dom.js";
import { holdingStill } from "./place.js";
import { call, callInView, report } from "./server.js";
import { state, whenDrawn } from "./state.js";

/** @typedef {import("./state.js").Entry} Entry */

/**
 * @typedef {object} Thread
 * @property {string} id
 * @property {string} key Its element's id.
 * @property {boolean} done
 * @property {boolean} current Whether it is open, or has an answer to the last round.
 * @property {string} card
 * @property {number | null} row The row that it follows.
 * @property {string} html
 * @property {string} link Its row in the outline.
 * @property {HTMLDetailsElement} element
 *
 * @typedef {{drafts: number, summary: string, state: string | null, verdict: string | null}} Round
 */

export const talk = {
  /** @type {Thread[]} In the order of the page. */
  threads: [],
  /** @type {Round | null} */
  round: null,
  /** @type {Record<string, string>} The card that each thread was written on, if that was here. */
  homes: {},
  /** @type {(() => void)[]} */
  whenChanged: [],
};

/** @type {import("./state.js").View | null} */
let placedIn = null;

export const refreshThreads = coalesced(async () => {
  /** @type {{threads: Thread[], round: Round | null}} */
  const { threads, round } = await callInView("threads", { homes: talk.homes });
  const known = new Map(talk.threads.map((thread) => [thread.id, thread]));
  const position = (/** @type {Thread} */ thread) => state.byKey.get(thread.card)?.index ?? 0;
  threads.sort((a, b) => position(a) - position(b) || (a.row ?? 1e9) - (b.row ?? 1e9));
  holdingStill(() => {
    for (const thread of threads) {
      update(thread, known.get(thread.id));
      known.delete(thread.id);
      const entry = state.byKey.get(thread.card);
      if (entry && thread.current && placedIn !== state.view) setFolded(entry, false);
    }
    for (const gone of known.values()) gone.element.remove();
    [talk.threads, talk.round, placedIn] = [threads, round, state.view];
    drawnEntries().forEach(placeThreads);
    talk.whenChanged.forEach((listener) => listener());
  });
  setText(byId("round"), round?.state || round?.verdict ? round.summary : "");
  byId("round").title = byId("round").textContent;
  setText(byId("unsent"), round?.drafts ? String(round.drafts) : "");
});

/**
 * Gives a thread its element. One that is on the page stays, with a reply that is being typed in it.
 * @param {Thread} thread
 * @param {Thread} [old]
 */
function update(thread, old) {
  const fresh = () => /** @type {HTMLDetailsElement} */ (parse(thread.html).firstElementChild);
  thread.element = old?.element ?? Object.assign(fresh(), { id: thread.key });
  if (old?.html === thread.html) return;
  if (old) {
    const [next, hadFocus] = [fresh(), thread.element.matches(":focus-within")];
    every(thread.element, ":scope > :not(.composer)").forEach((part) => part.remove());
    thread.element.prepend(...next.children);
    thread.element.classList.toggle("changed", next.classList.contains("changed"));
    thread.element.open ||= thread.current;
    if (hadFocus && !thread.element.matches(":focus-within")) focusThread(thread);
  }
  for (const time of every(thread.element, "time")) {
    const date = new Date(time.getAttribute("datetime") ?? "");
    time.textContent = date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

/** @param {Thread} thread */
export const focusThread = (thread) =>
  one(thread.element, "summary")?.focus({ preventScroll: true });

/**
 * Puts a thread or a draft after a line, or with no line at the foot of its card.
 * @param {HTMLElement} element
 * @param {Entry} entry
 * @param {HTMLElement | null} line
 */
export function attach(element, entry, line) {
  const row = around(line, ".pair") ?? line;
  if (row && !row.nextElementSibling?.matches(".notes"))
    row.after(make("div", { className: "notes" }));
  const holder = row?.nextElementSibling ?? one(entry.element, ".foot");
  if (element.parentElement === holder) return;
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  holder?.append(element);
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

/** @param {Entry} entry */
function placeThreads(entry) {
  if (placedIn !== state.view) return;
  const threads = talk.threads.filter((thread) => thread.card === entry.key);
  for (const { element, row, current } of threads) {
    const line = one(entry.element, `.line[data-row="${row}"]`);
    const holder = line || row === null ? undefined : holderOf(entry, row);
    if (row !== null && holder?.matches(".gap") && current) reveal(entry, row).catch(report);
    else if (!holder?.matches(".block")) attach(element, entry, line);
  }
  const button = one(entry.element, "[data-action=commentOnCard]");
  const open = threads.filter((thread) => !thread.done).length;
  if (button && open) button.dataset.count = String(open);
  else delete button?.dataset.count;
}
whenDrawn.push(placeThreads);

/** @param {EventTarget | null} target */
export const threadOf = (target) =>
  talk.threads.find((it) => it.element === around(target, ".thread"));

/** @param {Thread | undefined} thread */
export async function resolve(thread) {
  if (!thread || thread.done) return;
  await call("reply", { thread: thread.id, done: true });
  await refreshThreads();
  thread.element.open = false;
}
