// The selected lines, which one card has at most.
import { around, every } from "./dom.js";
import { entryOf, whenDrawn } from "./state.js";

/** @typedef {import("./state.js").Entry} Entry */

/**
 * `anchor` and `cursor` are rows. `column` is null unless the card is split.
 * @type {{entry: Entry, column: number | null, anchor: number, cursor: number} | undefined}
 */
let selection;

/** @param {HTMLElement} line */
export const rowOf = (line) => Number(line.dataset.row);

/** @param {HTMLElement} line */
function columnOf(line) {
  if (!line.parentElement?.matches(".pair")) return null;
  return line.previousElementSibling ? 1 : 0;
}

/**
 * The lines that are drawn in the selection's column.
 * @returns {HTMLElement[]}
 */
export function columnLines() {
  if (!selection?.entry.element.isConnected) return [];
  const { entry, column } = selection;
  return every(entry.element, ".line[data-row]").filter((line) => columnOf(line) === column);
}

export function selectedLines() {
  const [anchor, cursor] = [selection?.anchor ?? 0, selection?.cursor ?? 0];
  const [first, last] = [Math.min(anchor, cursor), Math.max(anchor, cursor)];
  return columnLines().filter((line) => first <= rowOf(line) && rowOf(line) <= last);
}

export const cursorLine = () => columnLines().find((line) => rowOf(line) === selection?.cursor);

function paint() {
  for (const line of every(document, ".selected")) line.classList.remove("selected");
  for (const line of selectedLines()) line.classList.add("selected");
}
whenDrawn.push((entry) => entry === selection?.entry && paint());

/**
 * @param {HTMLElement} line
 * @param {boolean} [extend]
 */
export function select(line, extend = false) {
  const [entry, row] = [entryOf(line), rowOf(line)];
  if (!entry) return;
  if (extend && selection?.entry === entry) selection.cursor = row;
  else selection = { entry, column: columnOf(line), anchor: row, cursor: row };
  paint();
}

export function deselect() {
  selection = undefined;
  paint();
}

/** Takes the lines that the browser's own selection of text touches, if it touches any. */
export function adoptTextSelection() {
  const text = getSelection();
  const ends = [text?.anchorNode, text?.focusNode].map((node) => around(node, ".line[data-row]"));
  if (text?.isCollapsed || !ends[0] || !ends[1] || entryOf(ends[0]) !== entryOf(ends[1])) return;
  select(ends[0]);
  select(ends[1], true);
  text?.removeAllRanges();
}
