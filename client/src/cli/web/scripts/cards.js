// Draws the cards that are near the window, and lets go of those that are far from it.
import { byId, every, make, one, parse, pause } from "./dom.js";
import { ceiling, entriesBetween, holdingStill, topOf } from "./place.js";
import { Failure, callInView, isTroubled, report } from "./server.js";
import { state, whenDrawn } from "./state.js";

/** @typedef {import("./state.js").Entry} Entry */

/** Heights in pixels, for what is not drawn yet. */
const [ROW, HEADER] = [20, 56];
/** How far beyond the window, in pixels, cards are drawn; and how far they are kept. */
const [NEAR, FAR] = [1000, 5000];
/** A view with no more rows is drawn whole, so that the browser's own search finds all of it. */
const SMALL = 3000;

/** @type {Set<Entry>} */
const drawn = new Set();
/** @type {WeakMap<HTMLElement, Promise<void>>} */
const loading = new WeakMap();
let isSmall = true;
let isPumping = false;

/**
 * Lays out a place for each card of a view, and draws those that came with it.
 * @param {import("./state.js").View} view
 */
export function layOut(view) {
  const read = new Set(view.marks.cards);
  state.entries = view.cards.map(([key, rows, starts, markable], index) => {
    const folded = starts || (read.has(key) && !view.scope.all);
    const element = make("div", { id: key, className: folded ? "entry folded" : "entry" });
    element.style.height = `${HEADER + (folded ? 0 : rows * ROW)}px`;
    return { key, index, rows, element, subject: null, folded, markable, read: read.has(key) };
  });
  state.byKey = new Map(state.entries.map((entry) => [entry.key, entry]));
  isSmall = state.entries.reduce((sum, entry) => sum + entry.rows, 0) <= SMALL;
  drawn.clear();
  const fragment = new DocumentFragment();
  for (const entry of state.entries) fragment.append(entry.element);
  byId("cards").replaceChildren(fragment);
  for (const card of view.first) put(/** @type {Entry} */ (state.byKey.get(card.key)), card);
}

/**
 * @param {Entry} entry
 * @param {import("./state.js").Card} card
 */
function put(entry, card) {
  entry.subject = card.subject;
  entry.element.style.height = "";
  entry.element.replaceChildren(withRoom(parse(card.html)));
  drawn.add(entry);
  setFolded(entry, entry.folded);
  announce(entry);
}

/** @param {Entry} entry */
const announce = (entry) => whenDrawn.forEach((listener) => listener(entry));

/**
 * Gives each block that is still to come its likely height.
 * @param {DocumentFragment} fragment
 */
function withRoom(fragment) {
  for (const block of every(fragment, ".block:empty")) {
    const { start, end } = rangeOf(block);
    block.style.height = `${(end - start) * ROW}px`;
  }
  return fragment;
}

/**
 * The rows that a block, a gap or one of a gap's buttons stands for.
 * @param {HTMLElement} element
 */
export const rangeOf = ({ dataset }) => ({ start: Number(dataset.from), end: Number(dataset.to) });

/**
 * Does `work` for an element, unless it is under way.
 * @param {HTMLElement} element
 * @param {() => Promise<void>} work
 */
function once(element, work) {
  const promise = loading.get(element) ?? work().finally(() => loading.delete(element));
  loading.set(element, promise);
  return promise;
}

/** @param {Entry} entry */
export async function draw(entry) {
  if (entry.subject) return;
  await once(entry.element, async () => {
    const { key, folded } = entry;
    const look = { split: state.split, open: { [key]: state.open[key] ?? [] } };
    const card = await callInView("card", { card: key, folded, ...look });
    holdingStill(() => put(entry, card));
  });
}

/**
 * @param {Entry} entry
 * @param {HTMLElement} element A block that is still to come, or a gap.
 * @param {import("./state.js").RowRange} [open] What to show of a gap.
 */
export function fill(entry, element, open) {
  return once(element, async () => {
    const request = { card: entry.key, range: rangeOf(element), open, split: state.split };
    const rows = withRoom(parse(await callInView("rows", request)));
    holdingStill(() => {
      if (open) (state.open[entry.key] ??= []).push(open);
      if (open) element.replaceWith(rows);
      else element.replaceChildren(rows);
      element.style.height = "";
      announce(entry);
    });
  });
}

/**
 * The block or gap that holds a row.
 * @param {Entry} entry
 * @param {number} row
 */
export function holderOf(entry, row) {
  const holders = every(entry.element, ".body > .code > [data-from], figure > .code > [data-from]");
  return holders.find((each) => rangeOf(each).start <= row && row < rangeOf(each).end);
}

/**
 * Draws a row, wherever it is hidden.
 * @param {Entry} entry
 * @param {number} row
 */
export async function reveal(entry, row) {
  await draw(entry);
  const holder = holderOf(entry, row);
  if (holder?.matches(".gap"))
    await fill(entry, holder, { start: Math.max(0, row - 6), end: row + 4 });
  else if (holder?.matches(":empty")) await fill(entry, holder);
}

/**
 * @param {Entry} entry
 * @param {boolean} folded
 */
export function setFolded(entry, folded) {
  entry.folded = folded;
  entry.element.classList.toggle("folded", folded);
  one(entry.element, ".fold")?.setAttribute("aria-expanded", String(!folded));
}

/**
 * Folds or unfolds a card, and keeps its header in the window.
 * @param {Entry} entry
 */
export function toggleFold(entry) {
  const overhang = topOf(entry.element) - ceiling();
  setFolded(entry, !entry.folded);
  if (overhang < 0) scrollBy(0, topOf(entry.element) - ceiling());
  void pump();
}

/**
 * @param {Entry[]} entries
 * @param {number} margin
 * @returns {(() => Promise<void>) | undefined}
 */
function jobAmong(entries, margin) {
  for (const entry of entries.filter((each) => !each.element.matches(".failed"))) {
    if (!entry.subject) return () => draw(entry).catch((error) => fail(entry, error));
    const blocks = entry.folded ? [] : every(entry.element, ".block:empty");
    const block = blocks.find((each) => distance(each) <= margin);
    if (block) return () => fill(entry, block).catch((error) => fail(entry, error));
  }
  return undefined;
}

/**
 * @param {Entry} entry
 * @param {unknown} error
 */
function fail(entry, error) {
  if (
    !(error instanceof Failure) ||
    error.isGeneral ||
    ["disabled", "outdated"].includes(error.kind)
  )
    throw error;
  entry.element.classList.add("failed");
  entry.element.style.height = "";
  entry.element.append(make("p", { className: "note loud" }, error.message));
}

/**
 * How far outside the window an element is.
 * @param {Element} element
 */
function distance(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return Math.max(0, -bottom, top - innerHeight);
}

/** @param {number} margin */
const jobWithin = (margin) => jobAmong(entriesBetween(-margin, innerHeight + margin), margin);

/** Draws what is in the window. */
export async function drawVisible() {
  for (let job; (job = jobWithin(0));) await job();
}

/** Draws what the reader may soon see, a piece at a time and the nearest first. */
export async function pump() {
  if (isPumping) return;
  isPumping = true;
  try {
    while (!isTroubled()) {
      const job = jobWithin(0) ?? jobWithin(NEAR) ?? (isSmall && jobAmong(state.entries, Infinity));
      if (!job) break;
      await job().catch((error) => {
        if (error.kind !== "outdated") throw error;
      });
      if (!isSmall) release();
      await pause();
    }
  } catch (error) {
    report(error);
  } finally {
    isPumping = false;
  }
}

/** Empties far cards and blocks. Each keeps its height, so nothing moves. */
function release() {
  const isSpare = (/** @type {HTMLElement} */ element) =>
    distance(element) > FAR && !element.matches(":focus-within") && !one(element, ".selected");
  const entries = [...drawn].filter((entry) => isSpare(entry.element));
  const blocks = [...drawn]
    .filter((entry) => !entries.includes(entry) && !entry.folded)
    .flatMap((entry) => every(entry.element, ".block:has(> [data-row], > .pair)").filter(isSpare));
  const spare = [...entries.map((entry) => entry.element), ...blocks];
  const heights = spare.map((element) => element.getBoundingClientRect().height);
  spare.forEach((element, at) => {
    element.style.height = `${heights[at]}px`;
    element.replaceChildren();
  });
  for (const entry of entries) {
    entry.subject = null;
    drawn.delete(entry);
  }
}

export const drawnEntries = () => [...drawn];
