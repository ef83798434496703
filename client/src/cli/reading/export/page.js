// Adds keys to a page that reads well without them.
"use strict";

const entries = [...document.querySelectorAll(".entry")];
const moves = new Map([
  ["ArrowRight", 1],
  ["j", 1],
  ["n", 1],
  ["ArrowLeft", -1],
  ["k", -1],
  ["p", -1],
]);

/**
 * The next step or file from the chosen one, or the first in view if the reader has scrolled away
 * from that. A section's heading can be chosen, but is no stop.
 * @param {number} by
 * @returns {Element | undefined}
 */
function destination(by) {
  const inView = entries.filter((entry) => {
    const box = entry.getBoundingClientRect();
    return box.bottom > 0 && box.top < innerHeight;
  });
  const chosen = inView.find((entry) => `#${entry.id}` === location.hash);
  const at = entries.indexOf(chosen ?? inView[0] ?? entries[0]);
  const ahead =
    chosen && by < 0 ? entries.slice(0, at).reverse() : entries.slice(chosen ? at + 1 : at);
  return ahead.find((entry) => entry.querySelector("article"));
}

function markTimeline() {
  for (const link of document.querySelectorAll("nav a")) {
    const current = link.getAttribute("href") === location.hash;
    link.ariaCurrent = current ? "step" : null;
    const nav = link.closest("nav");
    if (current && nav && link instanceof HTMLElement) {
      nav.scrollTop = link.offsetTop - nav.clientHeight / 2;
    }
  }
}

addEventListener("keydown", (event) => {
  const by = moves.get(event.key);
  if (!by || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const step = destination(by);
  if (step) location.replace(`#${step.id}`);
});
addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.matches(".pointer")) return;
  const line = target.closest("article")?.querySelector(`[data-right="${target.dataset.line}"]`);
  document.querySelector(".selected")?.classList.remove("selected");
  line?.classList.add("selected");
  line?.scrollIntoView({ block: "nearest" });
});
addEventListener("hashchange", markTimeline);
markTimeline();
document.querySelector(".keys")?.removeAttribute("hidden");
if (!matchMedia("(min-width: 60rem)").matches) {
  document.querySelector("nav details")?.removeAttribute("open");
}
