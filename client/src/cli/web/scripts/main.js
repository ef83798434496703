// What each button, key and click does.
import { draw, fill, pump, rangeOf, toggleFold } from "./cards.js";
import { dialog, openChooser, openSender, send } from "./dialogs.js";
import { around, byId, every, one } from "./dom.js";
import * as drafts from "./drafts.js";
import { isRead, setRead } from "./marks.js";
import * as moves from "./moves.js";
import { filter, markCurrent, toggleOutline } from "./outline.js";
import { choose, current, isInView, remember } from "./place.js";
import { adoptTextSelection, cursorLine, deselect, select, selectedLines } from "./selection.js";
import { listen, report } from "./server.js";
import { entryOf, state, storage } from "./state.js";
import { resolve, talk, threadOf } from "./threads.js";
import {
  holdView,
  navigate,
  poll,
  refresh,
  reload,
  showAddress,
  showAll,
  showNewer,
} from "./view.js";

/** @typedef {(target: HTMLElement) => unknown} Action */

const hasRoom = matchMedia("(min-width: 48rem)");

/**
 * An action on the card that a button is in, or else on the current one.
 * @param {(entry: import("./state.js").Entry, target: HTMLElement) => unknown} action
 * @returns {Action}
 */
const onCard = (action) => (target) => {
  const entry = entryOf(target) ?? current();
  return entry && action(entry, target);
};

/** @param {HTMLElement} target */
const nearestThread = (target) =>
  threadOf(target) ??
  threadOf(document.activeElement) ??
  talk.threads.find((thread) => thread.current && isInView(thread.element));

/** @type {Record<string, Action>} */
const actions = {
  approve: () => send(true),
  choose: openChooser,
  close: (target) => dialog(around(target, "dialog")?.id ?? "").close(),
  comment: onCard((entry) => {
    adoptTextSelection();
    const lines = selectedLines();
    if (lines.some(isInView)) drafts.commentOnLines(entryOf(lines[0]) ?? entry, lines);
    else if (one(entry.element, ".foot")) drafts.commentOnCard(entry);
    else return actions.commentOnReview(entry.element);
  }),
  commentOnCard: onCard((entry) => {
    deselect();
    return actions.comment(entry.element);
  }),
  commentOnReview: onCard(async () => {
    await draw(state.entries[0]);
    drafts.commentOnCard(state.entries[0]);
  }),
  discardDraft: drafts.discardDraft,
  expand: onCard(async (entry, button) => {
    const gap = around(button, ".gap") ?? button;
    const [{ start, end }, after] = [rangeOf(gap), gap.nextElementSibling];
    const label = button.ariaLabel;
    await fill(entry, gap, rangeOf(button));
    // The button has gone with its gap, so its like in what is left of that takes the focus.
    const rest = every(entry.element, ".gap button").filter(
      (it) => start <= rangeOf(it).start && rangeOf(it).end <= end,
    );
    const next =
      rest.find((it) => it.ariaLabel === label) ?? rest[0] ?? (after && one(after, "button"));
    next?.focus({ preventScroll: true });
    await pump();
  }),
  finish: openSender,
  fold: onCard((entry) => one(entry.element, ".fold") && toggleFold(entry)),
  help: () => dialog("help").showModal(),
  markCard: onCard(moves.toggleRead),
  markHunk: onCard((entry, button) => {
    const hunk = around(button, ".line")?.dataset.hunk;
    return setRead(entry, hunk, !isRead(entry, hunk));
  }),
  point: moves.followPointer,
  reply: (target) => drafts.reply(nearestThread(target)),
  requestChanges: () => send(false),
  resolve: (target) => resolve(nearestThread(target)),
  saveDraft: drafts.saveDraft,
  showAll: () => showAll(true),
  showNewer,
  showSplit: () => setSplit(true),
  showUnified: () => setSplit(false),
  showUnread: () => showAll(false),
  skip: onCard(moves.goTo),
  toggleOutline: () => toggleOutline(),
  toggleTheme() {
    const isSystemDark = matchMedia("(prefers-color-scheme: dark)").matches;
    storage.set("theme", storage.get("theme") ? null : isSystemDark ? "light" : "dark");
    applySettings();
  },
};

/** @type {Record<string, Action>} The help in `shell.rs` lists them. */
const keys = {
  j: () => moves.moveByCard(1),
  n: () => moves.moveByCard(1),
  k: () => moves.moveByCard(-1),
  p: () => moves.moveByCard(-1),
  "]": () => moves.moveByHunk(1),
  "[": () => moves.moveByHunk(-1),
  u: moves.moveToUnread,
  t: moves.moveToThread,
  "/": () => {
    toggleOutline(true);
    byId("filter").focus();
  },
  m: moves.markAndGoOn,
  M: moves.markCardAndGoOn,
  U: moves.undoMark,
  x: () => moves.expand(false),
  X: () => moves.expand(true),
  z: actions.fold,
  v: moves.startSelecting,
  c: actions.comment,
  C: actions.commentOnReview,
  r: actions.reply,
  D: actions.resolve,
  s: openSender,
  R: showNewer,
  A: () => showAll(!state.view?.scope.all),
  "|": () => setSplit(!state.split),
  T: openChooser,
  L: actions.toggleTheme,
  "?": actions.help,
  Escape: () => {
    deselect();
    toggleOutline(false);
  },
};

/**
 * What a key does while a line has the cursor.
 * @param {KeyboardEvent} event
 * @returns {Action | undefined}
 */
function lineKey({ key, shiftKey }) {
  const line = cursorLine();
  if (!line || !isInView(line)) return undefined;
  if (["ArrowDown", "j", "J"].includes(key)) return () => moves.moveByLine(1, shiftKey);
  if (["ArrowUp", "k", "K"].includes(key)) return () => moves.moveByLine(-1, shiftKey);
  if (["ArrowLeft", "ArrowRight"].includes(key))
    return () => moves.moveToColumn(key === "ArrowLeft" ? 0 : 1);
  return key === "Enter" && document.activeElement === line ? actions.comment : undefined;
}

/**
 * What a key does while the reader types.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} field
 * @returns {(() => unknown) | undefined}
 */
function typingKey({ key, ctrlKey, metaKey }, field) {
  const submits = key === "Enter" && (ctrlKey || metaKey);
  if (field.id === "verdict") return submits ? () => send(false) : undefined;
  if (field.id === "filter") {
    const first = one(byId("links"), "li:not([hidden]) > a");
    if (key === "Enter") return () => first?.click();
    return key === "Escape" ? () => (field.blur(), toggleOutline(false)) : undefined;
  }
  if (key === "Escape") return () => drafts.leaveDraft(field);
  return submits ? () => drafts.saveDraft(field) : undefined;
}

/** @param {() => unknown} action */
const run = (action) => void (async () => action())().catch(report);

function applySettings() {
  state.split = hasRoom.matches && storage.get("split") === true;
  document.documentElement.dataset.theme = storage.get("theme") ?? "";
  byId("split").ariaPressed = String(state.split);
  byId("unified").ariaPressed = String(!state.split);
}

/** @param {boolean} split */
async function setSplit(split) {
  const before = state.split;
  storage.set("split", split);
  applySettings();
  if (state.split !== before) await reload();
}

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof HTMLElement) || event.isComposing) return;
  holdView();
  /** @type {Action | undefined} */
  let action;
  // The focus can stay in a dialog's field for a moment after the dialog closes.
  const typing = target.matches("input, textarea") && !target.closest("dialog:not([open])");
  if (typing) action = typingKey(event, target);
  else if (one(document, "dialog[open]") || event.metaKey) return;
  // Some keyboards need AltGr, which is Ctrl and Alt, for brackets and the bar.
  else if (event.ctrlKey === event.altKey || ("[]|".includes(key) && !event.ctrlKey)) {
    action = lineKey(event) ?? (Object.hasOwn(keys, key) ? keys[key] : undefined);
  }
  if (!action) return;
  event.preventDefault();
  // A key that is held down moves, and does nothing else.
  if (!event.repeat || /^([jknpJK[\]]|Arrow.*)$/.test(key)) run(() => action(document.body));
});

/** @type {MouseEvent | undefined} */
let lastClick;

/**
 * The second click of a double click may land on whatever the first brought under the pointer.
 * Not every browser counts two taps as one, so their time and place decide too.
 * @param {MouseEvent} click
 */
function isSecondClick(click) {
  const last = lastClick;
  lastClick = click;
  // A key has no count, and no place.
  if (!last || click.detail !== 1) return click.detail > 1;
  const distance = Math.hypot(click.clientX - last.clientX, click.clientY - last.clientY);
  return distance < 5 && click.timeStamp - last.timeStamp < 250;
}

addEventListener("click", (event) => {
  const { target } = event;
  const isRepeat = isSecondClick(event);
  const button = around(target, "[data-action]");
  const address = around(target, "a")?.getAttribute("href");
  if (target instanceof HTMLDialogElement && event.detail === 1 && !isRepeat) {
    const { left, right, top, bottom } = target.getBoundingClientRect();
    const { clientX: x, clientY: y } = event;
    if (x < left || x > right || y < top || y > bottom) target.close();
  } else if (button) {
    const name = button.dataset.action ?? "";
    if (!isRepeat || name === "expand") run(() => actions[name](button));
  } else if (address?.match(/^[#?]/) && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    dialog("chooser").close();
    toggleOutline(false);
    run(() => navigate(address));
  }
});

// A line's numbers are drawn by the line itself, and its code by a child.
addEventListener("mousedown", (event) => {
  const { target } = event;
  holdView();
  if (!(target instanceof HTMLElement) || event.button !== 0 || event.detail > 1) return;
  if (entryOf(target)) choose(entryOf(target));
  markCurrent();
  const column = around(target, ".pair > :first-child") ? "left" : "right";
  around(target, ".split")?.setAttribute("data-selecting", column);
  if (!target.matches(".line[data-row]")) return;
  event.preventDefault();
  getSelection()?.removeAllRanges();
  // A finger cannot drag here, so a second tap extends a comment that has no text yet.
  const isTouch = matchMedia("(hover: none)").matches;
  const isOpen = one(
    entryOf(target)?.element ?? target,
    ".notes > .composer textarea:placeholder-shown",
  );
  select(target, event.shiftKey || (isTouch && isOpen !== null));
  const dragging = new AbortController();
  const { signal } = dragging;
  const extend = (/** @type {MouseEvent} */ move) => {
    const line = around(move.target, ".line[data-row]");
    if (line && entryOf(line) === entryOf(target)) select(line, true);
  };
  const finish = () => {
    dragging.abort();
    run(() => actions.comment(target));
  };
  addEventListener("mousemove", extend, { signal });
  addEventListener("mouseup", finish, { signal });
});

let rememberTimer = 0;
addEventListener("scroll", () => {
  markCurrent();
  void pump();
  clearTimeout(rememberTimer);
  rememberTimer = setTimeout(remember, 200);
});
addEventListener("resize", pump);
addEventListener("beforeunload", remember);
addEventListener("popstate", () => {
  clearTimeout(rememberTimer);
  run(showAddress);
});
addEventListener("marked", () => run(() => refresh("marks")));
addEventListener("expired", () => run(reload));
addEventListener("focus", () => run(() => refresh("files")));
hasRoom.addEventListener("change", () => run(() => setSplit(storage.get("split") === true)));
byId("filter").addEventListener("input", filter);

history.scrollRestoration = "manual";
applySettings();
drafts.restoreDrafts();
await showAddress().catch(report);
listen((part) => run(() => refresh(part)));
void poll();
