// Bundles the extension and its pages into dist/, with the licences of what they contain.
import { readFile, readdir, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

await rm("dist", { recursive: true, force: true });
const shared = { bundle: true, minify: true, outdir: "dist", logLevel: "warning" };
await build({
  ...shared,
  entryPoints: ["src/extension.ts"],
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
await build({
  ...shared,
  entryPoints: {
    timeline: "webview/timeline/main.tsx",
    replay: "webview/replay/main.tsx",
    pin: "webview/pin/main.tsx",
  },
  target: "es2022",
  loader: { ".ttf": "file" },
});

const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
const folders = Object.keys(dependencies).map((name) => [name, `node_modules/${name}`]);
const licences = [];
for (const [name, folder] of [["Debrief", "../.."], ...folders]) {
  for (const file of (await readdir(folder)).filter((file) => /^licen[cs]e/i.test(file))) {
    licences.push(`${name} (${file})\n\n${await readFile(`${folder}/${file}`, "utf8")}`);
  }
}
await writeFile("dist/LICENSES.txt", licences.join("\n\n"));
