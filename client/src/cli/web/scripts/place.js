// Where the reader is, and keeping them there while the page changes around them.
import { byId, every } from "./dom.js";
import { state } from "./state.js";

/** @typedef {import("./state.js").Entry} Entry */

/**
 * @typedef {object} Place
 * @property {string[]} cards The card at the top of the window, then some to take if it has gone.
 * @property {number} offset Where that card's top is.
 * @property {string} [line] The number of the first line in view.
 * @property {number} [lineOffset] Where that is.
 */

/**
 * The card that the reader went to, for as long as it is in view.
 * @type {Entry | undefined}
 */
let chosen;

/** Where the part of the window starts that the bar leaves free. */
export const ceiling = () => byId("bar").getBoundingClientRect().bottom;

/** @param {Element} element */
export const topOf = (element) => element.getBoundingClientRect().top;

/**
 * The entries that have some part between two heights in the window.
 * @param {number} top
 * @param {number} bottom
 */
export function entriesBetween(top, bottom) {
  const { entries } = state;
  let [first, end] = [0, entries.length];
  while (first < end) {
    const middle = (first + end) >> 1;
    if (entries[middle].element.getBoundingClientRect().bottom > top) end = middle;
    else first = middle + 1;
  }
  while (end < entries.length && topOf(entries[end].element) < bottom) end++;
  return entries.slice(first, end);
}

/** @param {Element} element */
export function isInView(element) {
  const box = element.getBoundingClientRect();
  return box.bottom > ceiling() && box.top < innerHeight && box.height > 0;
}

/** @param {Entry | undefined} entry */
export function choose(entry) {
  chosen = entry;
}

/** The card that keys act on. */
export function current() {
  if (chosen && !isInView(chosen.element)) chosen = undefined;
  return chosen ?? entriesBetween(ceiling() + 60, innerHeight)[0] ?? state.entries.at(-1);
}

/**
 * @param {Entry} entry
 * @param {number} [inset] How much at the top of the window does not count.
 */
export function firstLineInView(entry, inset = 0) {
  const blocks = every(entry.element, ".block[data-from]:not(:empty)").filter(isInView);
  const top = ceiling() + inset;
  const lines = blocks.flatMap((block) => every(block, ".line[data-row]"));
  return lines.find((line) => topOf(line) >= top);
}

/**
 * Makes a change, and scrolls so that what the reader is looking at has not moved.
 * @param {() => void} change
 */
export function holdingStill(change) {
  const visible = scrollY > 0 ? entriesBetween(ceiling() + 1, innerHeight) : [];
  const entry = visible.find((each) => each.subject) ?? visible[0];
  const line = entry && topOf(entry.element) < ceiling() ? firstLineInView(entry) : undefined;
  const anchors = [line, entry?.element].flatMap((it) => (it ? [{ it, top: topOf(it) }] : []));
  change();
  const anchor = anchors.find(({ it }) => it.isConnected && it.offsetParent);
  const shift = anchor ? topOf(anchor.it) - anchor.top : 0;
  if (Math.abs(shift) >= 1) scrollBy(0, shift);
}

/** @returns {Place | undefined} */
export function place() {
  const [entry] = entriesBetween(ceiling() + 1, innerHeight);
  if (!entry || scrollY === 0) return undefined;
  const later = state.entries.slice(entry.index + 1).filter((each) => !each.read);
  const line = firstLineInView(entry);
  return {
    cards: [entry, ...later.slice(0, 5)].map((each) => each.key),
    offset: topOf(entry.element),
    line: topOf(entry.element) < ceiling() ? line?.dataset.right : undefined,
    lineOffset: line && topOf(line),
  };
}

/** Saves the place for Reload and Back. */
export function remember() {
  if (!state.view) return;
  history.replaceState({ place: place(), open: state.open, checkpoint: state.view.checkpoint }, "");
}
