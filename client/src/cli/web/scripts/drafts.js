// Comments that are being written. The browser keeps each until the daemon has it.
import { drawnEntries, setFolded } from "./cards.js";
import { around, byId, make, one, parse, setText, toast } from "./dom.js";
import { holdingStill } from "./place.js";
import { deselect } from "./selection.js";
import { Failure, call } from "./server.js";
import { state, storage, whenDrawn } from "./state.js";
import { attach, focusThread, refreshThreads, talk } from "./threads.js";

/** @typedef {import("./state.js").Entry} Entry */

/**
 * @typedef {object} Draft
 * @property {string} id
 * @property {string} text
 * @property {string} once Changes with the text, so that saving the same text twice adds one comment.
 * @property {string} label
 * @property {string} card
 * @property {string} [thread] The thread that it answers.
 * @property {object} on What the server needs to start its thread.
 * @property {{side: string, number: number, text: string | null}} [line] The line that it follows.
 */

/** @type {Map<string, {draft: Draft, form: HTMLElement, input: HTMLTextAreaElement}>} */
const drafts = new Map();

/** Those with some text. */
export const unsavedDrafts = () => [...drafts.values()].filter(({ draft }) => draft.text.trim());

export function restoreDrafts() {
  for (const name of storage.names("draft-")) {
    const draft = storage.get(name);
    if (typeof draft?.text === "string") add(draft);
  }
}

/** @param {Draft} draft */
function add(draft) {
  const template = /** @type {HTMLTemplateElement} */ (byId("composer"));
  const form = /** @type {HTMLElement} */ (template.content.children[0].cloneNode(true));
  const input = /** @type {HTMLTextAreaElement} */ (one(form, "textarea"));
  form.id = draft.id;
  input.value = draft.text;
  /** @type {HTMLElement} */ (one(form, "label span")).textContent = draft.label;
  input.addEventListener("input", () => {
    const wasListed = draft.text.trim() !== "";
    [draft.text, draft.once] = [input.value, crypto.randomUUID()];
    const isKept = storage.set(draft.id, draft.text.trim() ? draft : null);
    say(form, isKept ? "" : "This browser cannot keep drafts, so save it before you leave.");
    if (wasListed !== (draft.text.trim() !== "")) listTalk();
  });
  const added = { draft, form, input };
  drafts.set(draft.id, added);
  return added;
}

/**
 * @param {HTMLElement} form
 * @param {string} text
 */
const say = (form, text) => setText(/** @type {HTMLElement} */ (one(form, "[role=alert]")), text);

/**
 * Opens a draft, or goes back to the one that is on the same thing. Empty ones elsewhere close.
 * @param {Omit<Draft, "id" | "once" | "text">} fields
 * @param {string} [text]
 */
function open(fields, text = "") {
  const name = (/** @type {typeof fields} */ it) => JSON.stringify([it.thread, it.on]);
  const same = [...drafts.values()].find(({ draft }) => name(draft) === name(fields));
  const once = crypto.randomUUID();
  const opened = same ?? add({ ...fields, id: `draft-${once}`, once, text });
  holdingStill(() => {
    for (const other of drafts.values())
      if (other !== opened && !other.draft.text) close(other.draft);
    const entry = entryFor(opened.draft);
    if (entry) setFolded(entry, false);
    placeAll();
  });
  opened.input.focus({ preventScroll: true });
  opened.form.scrollIntoView({ block: "nearest" });
}

/** @param {Entry} entry */
export function commentOnCard(entry) {
  if (!entry.subject) return;
  const { label, path, trace, step } = entry.subject;
  const onFile = path ? { path, checkpoint: state.view?.checkpoint } : {};
  const on = step ? { trace, step, about: `${label}:` } : onFile;
  open({ label: `Comment on ${label}`, card: step || path ? entry.key : "overview", on });
}

/**
 * @param {Entry} entry
 * @param {HTMLElement[]} selected
 */
export function commentOnLines(entry, selected) {
  if (!entry.subject) return;
  const { path, trace, step, uri } = entry.subject;
  const side = selected.some((line) => line.dataset.right) ? "right" : "left";
  const numbers = selected.flatMap((line) =>
    line.dataset[side] ? Number(line.dataset[side]) : [],
  );
  const code = selected.map((line) => `    ${line.firstElementChild?.textContent}`).join("\n");
  const inText = entry.subject[side];
  if (!numbers.length || (!inText && side === "left")) {
    // The old side of a step has no name of its own, so the comment quotes it.
    const on = { trace, step, about: `${entry.subject.label}:`, quoting: code };
    open(
      { label: `Comment on removed lines of ${path}`, card: entry.key, on },
      `Removed:\n\n${code}\n\n`,
    );
    return;
  }
  const [startLine, endLine] = [numbers[0], numbers[numbers.length - 1]];
  const range = { startLine, endLine };
  const where = `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ""}`;
  const on = inText
    ? { path, inText, range }
    : { trace, step, uri, range, about: `${where}, as it was:\n\n${code}` };
  const label = `Comment on ${where}${side === "left" ? " (old side)" : ""}`;
  open({ label, card: entry.key, on, line: { side, number: endLine, text: inText ?? uri } });
}

/** @param {import("./threads.js").Thread | undefined} thread */
export function reply(thread) {
  if (!thread) return;
  thread.element.open = true;
  open({ label: "Reply", card: thread.card, thread: thread.id, on: {} });
}

/** @param {Draft} draft */
const threadFor = (draft) => talk.threads.find((thread) => thread.id === draft.thread);

/**
 * A draft whose card has gone stands at the top of the page.
 * @param {Draft} draft
 */
const entryFor = (draft) =>
  state.byKey.get(threadFor(draft)?.card ?? draft.card) ?? state.entries[0];

/** @param {Entry} entry */
function placeDrafts(entry) {
  for (const { draft, form } of drafts.values()) {
    if (entryFor(draft) !== entry) continue;
    const [thread, { line }, { subject }] = [threadFor(draft), draft, entry];
    if (thread) {
      if (form.parentElement !== thread.element) thread.element.append(form);
      thread.element.open = true;
      continue;
    }
    // Line numbers mean nothing in another text.
    const texts = line?.side === "left" ? [subject?.left] : [subject?.right, subject?.uri];
    const selector = `.line[data-row][data-${line?.side}="${line?.number}"]`;
    attach(form, entry, line && texts.includes(line.text) ? one(entry.element, selector) : null);
  }
}
whenDrawn.push(placeDrafts);

function placeAll() {
  drawnEntries().forEach(placeDrafts);
  listTalk();
}
talk.whenChanged.push(placeAll);

/** Lists the open threads and the drafts in the outline. */
function listTalk() {
  const rows = unsavedDrafts().map(({ draft }) => {
    const name = make("span", { className: "name" }, draft.label);
    const badge = make("span", { className: "badge risk" }, "Draft");
    return make("li", {}, make("a", { href: `#${draft.id}` }, name, badge));
  });
  const open = talk.threads.filter((thread) => thread.current).map((thread) => thread.link);
  const list = make("ol", {}, ...rows, parse(open.join("")));
  if (list.isEqualNode(one(byId("talk"), "ol"))) return;
  byId("talk").replaceChildren(...(list.children.length ? [make("h2", {}, "Comments"), list] : []));
}

/**
 * The card and the element of a draft.
 * @param {string} id
 */
export function findDraft(id) {
  const found = drafts.get(id);
  return found && { entry: entryFor(found.draft), element: found.input };
}

/** @param {Draft} draft */
function close(draft) {
  drafts.get(draft.id)?.form.remove();
  drafts.delete(draft.id);
  storage.set(draft.id, null);
}

/** @param {EventTarget | null} target */
const draftOf = (target) => drafts.get(around(target, ".composer")?.id ?? "");

/** @param {EventTarget | null} target */
export function discardDraft(target) {
  const found = draftOf(target);
  if (!found) return;
  close(found.draft);
  deselect();
  listTalk();
}

/**
 * Leaves a draft. It stays on the page unless it is empty.
 * @param {EventTarget | null} target
 */
export function leaveDraft(target) {
  const found = draftOf(target);
  found?.input.blur();
  if (found && !found.draft.text.trim()) close(found.draft);
}

/** @param {EventTarget | null} target */
export async function saveDraft(target) {
  const found = draftOf(target);
  if (!found || found.input.readOnly) return;
  const { draft, form, input } = found;
  const { text, once, thread } = draft;
  if (!text.trim()) return input.focus();
  input.readOnly = true;
  /** @type {string} */
  let id;
  try {
    id = await call(thread ? "reply" : "comment", { ...draft.on, thread, text, once });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return say(form, `It is not saved yet. ${error.message}`);
  } finally {
    input.readOnly = false;
  }
  talk.homes[id] ??= draft.card;
  const hadFocus = form.matches(":focus-within");
  close(draft);
  deselect();
  await refreshThreads();
  const saved = talk.threads.find((each) => each.id === id);
  if (saved && hadFocus) focusThread(saved);
  if (saved?.card === "overview" && draft.card !== "overview") {
    toast("Saved. Its code has changed, so it stands at the top of the page.");
  }
}
