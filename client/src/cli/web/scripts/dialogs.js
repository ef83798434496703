// Choosing a change, and sending a review.
import { byId, count, make, one, parse, setText, toast } from "./dom.js";
import { unsavedDrafts } from "./drafts.js";
import { marking } from "./marks.js";
import { Failure, call, callInView } from "./server.js";
import { state, storage } from "./state.js";
import { refreshThreads, talk } from "./threads.js";

/** @param {string} id */
export const dialog = (id) => /** @type {HTMLDialogElement} */ (byId(id));

const input = /** @type {HTMLTextAreaElement} */ (byId("verdict"));
/** @type {{text: string, once: string}} The comment on the whole change. */
let verdict = storage.get("verdict") ?? { text: "", once: "" };
/** Names the round that is being sent, so that it is sent once. */
let round = "";
let isSending = false;

input.value = verdict.text;
input.addEventListener("input", () => {
  verdict = { text: input.value, once: crypto.randomUUID() };
  storage.set("verdict", verdict);
});

export async function openChooser() {
  byId("choices").replaceChildren(parse(await call("choices")));
  dialog("chooser").showModal();
  one(byId("choices"), "a")?.focus();
}

export function openSender() {
  if (!state.view) return;
  const [unsent, unsaved] = [talk.round?.drafts ?? 0, unsavedDrafts().length];
  const unread = marking.progress?.unreadLines;
  const outlook = [
    unsent ? `${count(unsent, "comment")} will be sent.` : "There are no comments to send.",
    unsaved && `${count(unsaved, "draft")} that you have not saved will not be sent.`,
    unread && `You have not marked ${count(unread, "line")} as read.`,
    !byId("newer").hidden && "There are newer changes, which an approval would not cover.",
    byId("round").textContent && `So far: ${byId("round").textContent}`,
  ];
  byId("outlook").replaceChildren(...outlook.flatMap((text) => (text ? make("li", {}, text) : [])));
  byId("request").classList.toggle("primary", unsent > 0);
  byId("approve").classList.toggle("primary", unsent === 0);
  setText(byId("refusal"), "");
  round = crypto.randomUUID();
  dialog("sender").showModal();
}

/** @param {boolean} approve */
export async function send(approve) {
  if (isSending || !dialog("sender").open) return;
  isSending = true;
  try {
    if (verdict.text.trim()) await call("comment", verdict);
    verdict = { text: (input.value = ""), once: "" };
    storage.set("verdict", null);
    const { summary } = await callInView("send", { approve, once: `${round}-${approve}` });
    dialog("sender").close();
    toast(summary);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    setText(byId("refusal"), `It is not sent. ${error.message}`);
  } finally {
    isSending = false;
  }
  await refreshThreads();
}
