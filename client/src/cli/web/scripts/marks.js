// What has been read. A mark shows at once, and the daemon's word then replaces it.
import { drawnEntries, setFolded } from "./cards.js";
import { byId, count, every, one, setText, toast } from "./dom.js";
import { paintLink } from "./outline.js";
import { callInView } from "./server.js";
import { state, whenDrawn } from "./state.js";

/** @typedef {import("./state.js").Entry} Entry */

/** @type {Set<string>} */
let readHunks = new Set();
/** @type {{entry: Entry, hunk?: string}[]} */
let made = [];
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

export const marking = {
  /** How many marks the daemon has not answered yet. */
  pending: 0,
  /** Counts the marks that were started, so that an answer from before one can be told. */
  started: 0,
  /** @type {import("./state.js").Progress | null} */
  progress: null,
};

/** @param {import("./state.js").Marks} marks */
export function showMarks(marks) {
  const cards = new Set(marks.cards);
  readHunks = new Set(marks.hunks);
  made = made.filter(({ entry }) => entry.element.isConnected);
  for (const entry of state.entries.filter((each) => each.read !== cards.has(each.key))) {
    entry.read = !entry.read;
    paintLink(entry.key);
  }
  drawnEntries().forEach(paint);
  showProgress(marks.progress);
}

/** @param {import("./state.js").Progress | null} progress */
function showProgress(progress) {
  marking.progress = progress;
  const { lines = 0, unreadLines = 0, unreadFiles = 0 } = progress ?? {};
  const meter = /** @type {HTMLProgressElement} */ (byId("meter"));
  meter.hidden = lines + unreadLines === 0;
  meter.value = Math.max(0, 1 - unreadLines / Math.max(lines, 1));
  const unread = `${count(unreadLines, "line")} unread in ${count(unreadFiles, "file")}`;
  setText(byId("progress"), meter.hidden ? "" : unreadFiles ? unread : "All read");
}

/** @param {Entry} entry */
function paint(entry) {
  one(entry.element, ".read")?.setAttribute("aria-pressed", String(entry.read));
  for (const line of every(entry.element, "[data-hunk]")) {
    const isRead = readHunks.has(line.dataset.hunk ?? "");
    if (line.classList.contains("seen") === isRead) continue;
    line.classList.toggle("seen", isRead);
    one(line, ".tick")?.setAttribute("aria-pressed", String(isRead));
  }
}
whenDrawn.push(paint);

/**
 * @param {Entry} entry
 * @param {string} [hunk] By default, the whole card.
 */
export const isRead = (entry, hunk) => (hunk ? readHunks.has(hunk) : entry.read);

/**
 * @param {Entry} entry
 * @param {string | undefined} hunk By default, the whole card.
 * @param {boolean} read
 */
export async function setRead(entry, hunk, read) {
  if (hunk && read) readHunks.add(hunk);
  else if (hunk) readHunks.delete(hunk);
  else entry.read = read;
  if (read) made.push({ entry, hunk });
  paint(entry);
  paintLink(entry.key);
  const request = { view: state.view?.id, card: entry.key, hunk, undo: !read };
  const send = () => callInView("mark", request);
  marking.pending++;
  marking.started++;
  try {
    const progress = await (queue = queue.then(send, send));
    showProgress(progress);
    for (const warning of progress.warnings ?? []) toast(warning.message);
  } catch (error) {
    if (hunk && read) readHunks.delete(hunk);
    else if (!hunk) setFolded(Object.assign(entry, { read: !read }), false);
    paint(entry);
    paintLink(entry.key);
    throw error;
  } finally {
    if (--marking.pending === 0) dispatchEvent(new Event("marked"));
  }
}

/** The last mark that was made on this page, which is then forgotten. */
export const takeLastMark = () => made.pop();
