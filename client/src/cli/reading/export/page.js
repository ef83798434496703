// Adds keys to a page that reads well without them.
"use strict";

const steps = [...document.querySelectorAll("article")];
const moves = new Map([
  ["ArrowRight", 1],
  ["j", 1],
  ["n", 1],
  ["ArrowLeft", -1],
  ["k", -1],
  ["p", -1],
]);

/**
 * The step that is `by` away from the chosen one, or the first in view if the reader has scrolled
 * away from that.
 * @param {number} by
 * @returns {HTMLElement | undefined}
 */
function destination(by) {
  const inView = steps.filter((step) => {
    const box = step.getBoundingClientRect();
    return box.bottom > 0 && box.top < innerHeight;
  });
  const chosen = inView.find((step) => `#${step.id}` === location.hash);
  return chosen ? steps[steps.indexOf(chosen) + by] : (inView[0] ?? steps[0]);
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
addEventListener("hashchange", markTimeline);
markTimeline();
document.querySelector(".keys")?.removeAttribute("hidden");
if (!matchMedia("(min-width: 60rem)").matches) {
  document.querySelector("nav details")?.removeAttribute("open");
}
