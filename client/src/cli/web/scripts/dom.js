// Small helpers for the document.

/**
 * An element of the page's frame.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export const one = (parent, selector) =>
  /** @type {HTMLElement | null} */ (parent.querySelector(selector));

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export const every = (parent, selector) =>
  /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/**
 * @param {EventTarget | null | undefined} target
 * @param {string} selector
 */
export function around(target, selector) {
  const element = target instanceof Text ? target.parentElement : target;
  if (!(element instanceof Element)) return null;
  return /** @type {HTMLElement | null} */ (element.closest(selector));
}

/**
 * Markup from the server's renderer, which has escaped all text in it. Nothing else is parsed.
 * @param {string} markup
 */
export function parse(markup) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  return template.content;
}

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Partial<HTMLElementTagNameMap[Name]>} properties
 * @param {(Node | string)[]} children
 */
export function make(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

/**
 * Changes text only if it differs, since a screen reader would say it again.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * `1 line`, `2 lines`.
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

let toastTimer = 0;

/**
 * Says something for a few seconds.
 * @param {string} text
 */
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 6000);
}

/** Lets the browser paint, and answer the reader. */
export const pause = () => new Promise((resume) => setTimeout(resume));

/**
 * Makes `work` run once at a time. However often it is asked for meanwhile, it runs once more.
 * @param {() => Promise<void>} work
 */
export function coalesced(work) {
  let running = Promise.resolve();
  /** @type {Promise<void> | null} */
  let waiting = null;
  const start = () => {
    waiting = null;
    return work();
  };
  return () => (waiting ??= running = running.then(start, start));
}
