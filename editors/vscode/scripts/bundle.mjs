// Packages the extension for one platform, with both programs inside. Run `npm run build` first.
// Usage: node scripts/bundle.mjs TARGET FOLDER-OF-PROGRAMS OUTPUT.vsix

import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { argv } from "node:process";
import { createVSIX } from "@vscode/vsce";

const [target, programs, output] = argv.slice(2);
if (!output) throw new Error("expected TARGET FOLDER-OF-PROGRAMS OUTPUT.vsix");

const source = join(import.meta.dirname, "..");
const manifest = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
const staged = mkdtempSync(join(tmpdir(), "debrief-vsix-"));
try {
  for (const part of manifest.files) {
    cpSync(join(source, part), join(staged, part), { recursive: true });
  }
  mkdirSync(join(staged, "bin"));
  for (const name of ["debriefctl", "debriefd"]) {
    const file = target.startsWith("win32") ? `${name}.exe` : name;
    cpSync(join(programs, file), join(staged, "bin", file), { dereference: true });
  }
  const files = [...manifest.files, "bin"];
  writeFileSync(join(staged, "package.json"), JSON.stringify({ ...manifest, files }));
  await createVSIX({
    cwd: staged,
    target,
    packagePath: resolve(output),
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
} finally {
  rmSync(staged, { recursive: true });
}
