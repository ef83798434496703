// Writes the protocol's types from the daemon's schema.
import { writeFile } from "node:fs/promises";
import { compileFromFile } from "json-schema-to-typescript";

const types = await compileFromFile("../../proto/schema.json", {
  additionalProperties: false,
  bannerComment: "// Generated from proto/schema.json by `npm run generate`.",
});
await writeFile("src/protocol.ts", types);
