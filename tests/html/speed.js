// Compares a change of 2,000 files and 50,000 lines with one of 20 files, in Chromium.
// It exits with 1 if a target is missed.
import { chromium } from "@playwright/test";
import { Project, launchOptions } from "./project.js";

const ROUNDS = Number(process.env.DEBRIEF_ROUNDS ?? 7);
const [MOST_RATIO, LONGEST_TASK] = [2, 100];

/** Each file has 25 changed lines, in three hunks. */
function source(file, word) {
  const lines = Array.from({ length: 90 }, (_, line) => {
    const value = line % 30 >= 10 && line % 30 < 14 ? word : "kept";
    return `export const item${file}x${line} = lookUp("${value}", ${line});`;
  });
  return word === "new" ? lines.toSpliced(14, 0, `// Added to file ${file}.`) : lines;
}

function change(files) {
  const project = new Project();
  const writeAll = (word) => {
    for (let file = 0; file < files; file++) {
      project.write(`src/part${Math.floor(file / 40)}/file${file}.js`, source(file, word));
    }
  };
  writeAll("old");
  project.commit();
  project.git("switch", "-qc", "work");
  writeAll("new");
  project.ctl("watch");
  return project;
}

/** Runs in the page: notes long tasks, and the time of the first frame that has a hunk. */
function observe() {
  window.tasks = [];
  const observer = new PerformanceObserver((list) =>
    tasks.push(...list.getEntries().map((it) => it.duration)),
  );
  observer.observe({ type: "longtask" });
  window.firstHunk = new Promise((resolve) => {
    const look = () => {
      if (document.querySelector(".line.added")) setTimeout(() => resolve(performance.now()));
      else requestAnimationFrame(look);
    };
    look();
  });
}

const firstHunk = (page) => page.evaluate(() => window.firstHunk);
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

async function timeLoads(page, project) {
  const started = performance.now();
  const address = await project.serve("--port=0");
  const serving = performance.now() - started;
  await page.goto(address);
  const opening = await firstHunk(page);
  await page.waitForTimeout(2000);
  await page.reload();
  const reloading = await firstHunk(page);
  await page.goto("about:blank");
  await project.stopServing();
  return { opening, reloading, command: serving + opening };
}

async function longestTasks(page, project) {
  const longest = () => page.evaluate(() => Math.max(0, ...window.tasks.splice(0)));
  await page.goto(await project.serve("--port=0"));
  await page.getByRole("link", { name: "file399.js" }).waitFor();
  await page.waitForTimeout(1000);
  const loading = await longest();
  await page.mouse.move(800, 500);
  for (let turn = 0; turn < 300; turn++) {
    await page.mouse.wheel(0, turn % 30 === 29 ? 120_000 : 400);
    await page.waitForTimeout(30);
  }
  const scrolling = await longest();
  for (let mark = 0; mark < 40; mark++) {
    await page.locator(".current .line").first().waitFor();
    await page.keyboard.press("m");
    await page.waitForTimeout(200);
  }
  await page.waitForFunction(() =>
    document.querySelector("#progress").textContent.endsWith("in 1,960 files"),
  );
  await page.waitForTimeout(1000);
  return { loading, scrolling, marking: await longest() };
}

const browser = await chromium.launch(launchOptions("chromium"));
const projects = [change(20), change(2000)];
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(observe);
  const times = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const size of [0, 1]) times[size].push(await timeLoads(page, projects[size]));
  }
  console.log(`Chromium ${browser.version()}, medians of ${ROUNDS}`);
  console.log("First hunk, from        20 files  2,000 files  ratio");
  for (const [name, label] of [
    ["opening", "opening the address"],
    ["reloading", "a reload"],
    ["command", "starting the command"],
  ]) {
    const [few, many] = times.map((each) => median(each.map((it) => it[name])));
    const cells = [few, many].map((time) => `${time.toFixed(0)} ms`.padStart(11));
    console.log(`${label.padEnd(21)}${cells.join("  ")}  ${(many / few).toFixed(2).padStart(5)}`);
    if (many / few > MOST_RATIO) process.exitCode = 1;
  }
  for (const [name, time] of Object.entries(await longestTasks(page, projects[1]))) {
    console.log(`Longest task while ${name}: ${time ? `${time} ms` : "under 50 ms"}`);
    if (name !== "loading" && time > LONGEST_TASK) process.exitCode = 1;
  }
} finally {
  await browser.close();
  for (const project of projects) await project.remove();
}
