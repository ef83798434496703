// The list of steps and files beside the change.
import { byId, every, one, parse, pause } from "./dom.js";
import { current } from "./place.js";
import { callInView } from "./server.js";
import { state } from "./state.js";

/** How many of the server's groups are added in one go. */
const BATCH = 4;

/** @type {Map<string, HTMLElement>} */
const links = new Map();
/** @type {import("./state.js").Entry | undefined} */
let marked;

export async function loadOutline() {
  const view = state.view;
  /** @type {string[]} */
  const groups = await callInView("outline");
  links.clear();
  byId("links").replaceChildren();
  for (let start = 0; start < groups.length && view === state.view; start += BATCH) {
    const fragment = parse(groups.slice(start, start + BATCH).join(""));
    for (const link of every(fragment, "a")) {
      const key = link.getAttribute("href")?.slice(1) ?? "";
      links.set(key, link);
      paintLink(key);
    }
    for (const group of every(fragment, ".group")) {
      group.style.containIntrinsicHeight = `auto ${group.children.length * 28}px`;
    }
    byId("links").append(fragment);
    await pause();
  }
  marked = undefined;
  if (filterText()) filter();
  markCurrent();
}

/** @param {string} key */
export function paintLink(key) {
  const [link, isRead] = [links.get(key), state.byKey.get(key)?.read ?? false];
  if (!link || link.classList.contains("done") === isRead) return;
  link.classList.toggle("done", isRead);
  link.ariaLabel = isRead ? `${link.textContent}, read` : null;
}

/** Shows which card the keys act on. */
export function markCurrent() {
  const entry = current();
  if (entry === marked) return;
  marked?.element.classList.remove("current");
  one(byId("links"), "[aria-current]")?.removeAttribute("aria-current");
  marked = entry;
  entry?.element.classList.add("current");
  const link = links.get(entry?.key ?? "");
  if (!link) return;
  link.setAttribute("aria-current", "true");
  const [box, frame] = [link, byId("outline")].map((it) => it.getBoundingClientRect());
  if (box.top < frame.top + 130 || box.bottom > frame.bottom - 30) {
    byId("outline").scrollTop += box.top - frame.top - frame.height / 2;
  }
}

const filterText = () => /** @type {HTMLInputElement} */ (byId("filter")).value.toLowerCase();

/** Leaves the rows that have every word of the filter. */
export function filter() {
  const words = filterText().split(" ").filter(Boolean);
  byId("links").classList.toggle("filtered", words.length > 0);
  for (const link of links.values()) {
    const name = (link.title || link.textContent).toLowerCase();
    /** @type {HTMLElement} */ (link.parentElement).hidden = !words.every((word) =>
      name.includes(word),
    );
  }
  for (const group of every(byId("links"), ".group")) {
    group.hidden = !one(group, "li:not([hidden]) > a");
  }
}

/**
 * Opens or closes the outline, where the window is too narrow to have it beside the change.
 * @param {boolean} [open]
 */
export function toggleOutline(open) {
  byId("menu").ariaExpanded = String(document.body.classList.toggle("outlined", open));
}
