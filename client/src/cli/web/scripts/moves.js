// Going from card to card, hunk to hunk, line to line and thread to thread.
import { draw, drawVisible, fill, pump, rangeOf, reveal, setFolded, toggleFold } from "./cards.js";
import { around, every, one, toast } from "./dom.js";
import { findDraft } from "./drafts.js";
import { isRead, setRead, takeLastMark } from "./marks.js";
import { markCurrent } from "./outline.js";
import { ceiling, choose, current, firstLineInView, isInView, topOf } from "./place.js";
import { columnLines, cursorLine, deselect, select } from "./selection.js";
import { entryOf, state } from "./state.js";
import { talk, threadOf } from "./threads.js";

/** @typedef {import("./state.js").Entry} Entry */

/** The height of a card's header, which stays over its first lines. */
const HEADER = 44;

/** @param {HTMLElement} element */
function focus(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** @param {Entry} entry */
export async function goTo(entry) {
  deselect();
  scrollBy(0, topOf(entry.element) - ceiling());
  choose(entry);
  markCurrent();
  await draw(entry);
  if (current() === entry) focus(one(entry.element, "article") ?? entry.element);
}

/**
 * @param {HTMLElement} element
 * @param {ScrollLogicalPosition} block
 */
function show(element, block) {
  element.scrollIntoView({ block });
  focus(element);
  choose(entryOf(element));
  markCurrent();
}

/**
 * Goes to the card, thread or draft that has this id.
 * @param {string} key
 */
export async function goToKey(key) {
  const thread = talk.threads.find((each) => each.key === key);
  const draft = findDraft(key);
  const entry = draft?.entry ?? state.byKey.get(thread?.card ?? key);
  if (!entry) return;
  setFolded(entry, false);
  await goTo(entry);
  if (thread && thread.row !== null) await reveal(entry, thread.row);
  const element = draft?.element ?? (thread && one(thread.element, "summary"));
  if (element) show(element, "center");
}

/** @param {Entry} entry */
const isStop = (entry) => entry.key !== "unexplained" && !one(entry.element, "div.section");

/**
 * The entries after the current one, or before it, the nearest first.
 * @param {number} by
 */
function onwards(by) {
  const at = current()?.index ?? 0;
  return by > 0 ? state.entries.slice(at + 1) : state.entries.slice(0, at).reverse();
}

/** @param {number} by */
export async function moveByCard(by) {
  const entry = onwards(by).find(isStop);
  if (entry) await goTo(entry);
}

/** It goes round to the start, and past steps that show no change. */
export async function moveToUnread() {
  const entry = [...onwards(1), ...state.entries].find((each) => each.markable && !each.read);
  if (entry) await goTo(entry);
  else toast("Everything is read.");
}

/** @param {number} by */
export async function moveByHunk(by) {
  const [start, cursor] = [current(), cursorLine()];
  if (!start) return;
  const from = cursor && isInView(cursor) ? topOf(cursor) + by : ceiling();
  for (const entry of [start, ...onwards(by)].filter((each) => each.markable && !each.folded)) {
    await draw(entry);
    for (;;) {
      const stops = every(entry.element, ".starts, .block:empty");
      const isAhead = (/** @type {HTMLElement} */ it) =>
        entry !== start || (topOf(it) - from) * by > 0;
      const next = (by > 0 ? stops : stops.reverse()).find(isAhead);
      if (!next) break;
      if (next.matches(".starts")) {
        select(next);
        return show(next, "center");
      }
      await fill(entry, next);
    }
  }
  if (by > 0) await goToKey("end");
}

/** Puts the cursor on the first line in view, preferring a changed one. */
export async function startSelecting() {
  const entry = current();
  if (!entry) return;
  setFolded(entry, false);
  await drawVisible();
  const changed = every(
    entry.element,
    ".line[data-row]:is(.added, .removed, .highlight):not(.other)",
  );
  const isClear = (/** @type {HTMLElement} */ it) => isInView(it) && topOf(it) > ceiling() + HEADER;
  const line = changed.find(isClear) ?? firstLineInView(entry, HEADER);
  if (!line) return toast("There are no lines here. Press j to go on.");
  select(line);
  show(line, "nearest");
}

/**
 * @param {number} by
 * @param {boolean} extend
 */
export function moveByLine(by, extend) {
  const [lines, cursor] = [columnLines(), cursorLine()];
  const line = cursor && lines[lines.indexOf(cursor) + by];
  if (!line) return;
  select(line, extend);
  show(line, "nearest");
}

/** @param {number} column */
export function moveToColumn(column) {
  const line = around(cursorLine(), ".pair")?.children[column];
  if (!(line instanceof HTMLElement) || !line.matches(".line")) return;
  select(line);
  show(line, "nearest");
}

export async function moveToThread() {
  const open = talk.threads.filter((thread) => thread.current);
  const focused = threadOf(document.activeElement);
  const isAhead = (/** @type {import("./threads.js").Thread} */ thread) =>
    focused
      ? talk.threads.indexOf(thread) > talk.threads.indexOf(focused)
      : (state.byKey.get(thread.card)?.index ?? 0) >= (current()?.index ?? 0);
  const next = open.find(isAhead) ?? open[0];
  if (next) await goToKey(next.key);
  else toast("There are no open threads.");
}

/**
 * Marks a card as read and folds it, or the reverse.
 * @param {Entry} entry
 */
export function toggleRead(entry) {
  if (entry.folded === entry.read) toggleFold(entry);
  return setRead(entry, undefined, !entry.read);
}

/** Marks the current card, if it has been drawn and so could be seen, and goes to the next. */
export async function markCardAndGoOn() {
  const entry = current();
  if (!entry?.subject) return;
  const next = onwards(1).find((each) => isStop(each) && !each.read);
  const marked = one(entry.element, ".read") && !entry.read ? toggleRead(entry) : undefined;
  await Promise.all([marked, next && goTo(next)]);
}

/** Marks the hunk under the cursor, or with none the current card. */
export async function markAndGoOn() {
  const line = cursorLine();
  const [entry, hunk] = [entryOf(line ?? null), line?.dataset.hunk];
  if (!line || !entry || !isInView(line)) return markCardAndGoOn();
  if (!hunk || line.matches(".other"))
    return toast("That line is in none of the hunks here. M marks them all.");
  await Promise.all([isRead(entry, hunk) || setRead(entry, hunk, true), moveByHunk(1)]);
}

export async function undoMark() {
  const last = takeLastMark();
  if (!last) return toast("There is no mark to undo.");
  setFolded(last.entry, false);
  await Promise.all([setRead(last.entry, last.hunk, false), goTo(last.entry)]);
}

/** @param {boolean} whole Whether to open every gap in full, or those in view by a little. */
export async function expand(whole) {
  const entry = current();
  if (!entry || entry.folded) return;
  for (const gap of every(entry.element, ".gap[data-from]").filter((it) => whole || isInView(it))) {
    const button = whole
      ? gap
      : (topOf(gap) < innerHeight / 2 && every(gap, "button").at(-2)) || one(gap, "button");
    await fill(entry, gap, rangeOf(button ?? gap));
  }
  await pump();
}

/**
 * Goes to the line that a narration points at.
 * @param {HTMLElement} pointer
 */
export async function followPointer(pointer) {
  const entry = entryOf(pointer);
  if (!entry) return;
  const find = () => one(entry.element, `.line[data-row][data-right="${pointer.dataset.line}"]`);
  for (const block of every(entry.element, ".block:empty")) if (!find()) await fill(entry, block);
  const line = find();
  if (!line) return toast("That line is not in the step's text.");
  select(line);
  show(line, "nearest");
}
