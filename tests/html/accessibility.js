// Checks a page against the rules of WCAG 2.2 AA that a program can check, contrast among them.
import { expect } from "@playwright/test";
import axe from "axe-core";

export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const faults = await page.evaluate(async () => {
    const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "cat.keyboard"];
    const { violations } = await window.axe.run({ runOnly, preload: false });
    return violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
  });
  expect(faults).toEqual([]);
}

/** How light the page's background is, from 0 to 255. */
export const lightness = (page) =>
  page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));

/** How far the page can be scrolled sideways. */
export const overhang = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
