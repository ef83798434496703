// What the page knows, and what it keeps in the browser.

/**
 * @typedef {object} Scope Which change is reviewed.
 * @property {string | null} trace
 * @property {string | null} since
 * @property {string | null} turn
 * @property {boolean} asTraced
 * @property {boolean} all
 * @property {string | null} [checkpoint]
 *
 * @typedef {object} Subject What a comment on a card is tied to.
 * @property {string} label
 * @property {string | null} path
 * @property {string | null} left
 * @property {string | null} right
 * @property {string | null} trace
 * @property {string | null} step
 * @property {string | null} uri
 *
 * @typedef {{key: string, html: string, subject: Subject}} Card
 * @typedef {{start: number, end: number}} RowRange
 * @typedef {{files: number, unreadFiles: number, lines: number, unreadLines: number}} Progress
 * @typedef {{cards: string[], hunks: string[], progress: Progress | null, reshaped: boolean}} Marks
 *
 * @typedef {object} View A review that holds still.
 * @property {number} id
 * @property {boolean} earlier Whether it was made before it was asked for.
 * @property {string} title
 * @property {Scope} scope
 * @property {string | null} checkpoint
 * @property {string | null} turn
 * @property {[key: string, rows: number, folded: boolean, markable: boolean][]} cards
 * @property {Card[]} first
 * @property {Marks} marks
 *
 * @typedef {object} Entry A card's place on the page, whether or not it is drawn.
 * @property {string} key
 * @property {number} index
 * @property {number} rows
 * @property {HTMLElement} element
 * @property {Subject | null} subject Null while it is not drawn.
 * @property {boolean} folded
 * @property {boolean} markable Whether it shows some of the change.
 * @property {boolean} read
 */

export const state = {
  /** @type {View | null} */
  view: null,
  /** @type {Entry[]} */
  entries: [],
  /** @type {Map<string, Entry>} */
  byKey: new Map(),
  /**
   * By card, the rows of context that the reader has opened.
   * @type {Record<string, RowRange[]>}
   */
  open: {},
  split: false,
};

/** @param {EventTarget | null} target */
export function entryOf(target) {
  const element = target instanceof Element ? target.closest(".entry") : null;
  return state.byKey.get(element?.id ?? "");
}

/** @type {((entry: Entry) => void)[]} */
export const whenDrawn = [];

const PREFIX = `${document.body.dataset.workspace}:`;

/** This workspace's part of the browser's storage, which the reader may have switched off. */
export const storage = {
  /**
   * @param {string} name
   * @param {unknown} value Null removes it.
   * @returns Whether it is kept.
   */
  set(name, value) {
    try {
      if (value === null) localStorage.removeItem(PREFIX + name);
      else localStorage.setItem(PREFIX + name, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  },
  /** @param {string} name */
  get(name) {
    try {
      return JSON.parse(localStorage.getItem(PREFIX + name) ?? "null");
    } catch {
      return null;
    }
  },
  /** @param {string} start */
  names(start) {
    try {
      const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX + start));
      return names.map((name) => name.slice(PREFIX.length));
    } catch {
      return [];
    }
  },
};
