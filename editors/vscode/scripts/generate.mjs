// Writes the protocol's types from the daemon's schema.
import { readFile, writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";

const schema = JSON.parse(await readFile("../../proto/schema.json", "utf8"));
// Only daemons that the extension refuses leave these out.
schema.definitions.Step.required.push("identity", "label", "stop", "threads");
schema.definitions.Thread.required.push("thread", "messages", "state");
schema.definitions.Resolved.required.push("origin");
const types = await compile(schema, "DebriefProtocol", {
  additionalProperties: false,
  bannerComment: "// Generated from proto/schema.json by `npm run generate`.",
});
await writeFile("src/protocol.ts", types);
