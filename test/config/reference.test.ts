import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import * as z from "zod";
import { checkConfig } from "../../src/config/check-config.ts";
import { parseConfig } from "../../src/config/file/parse-config.ts";
import { Policies } from "../../src/core/policy.ts";
import { parseDestination } from "../../src/message/parse-destination.ts";
import { publicTypes } from "./public-types.ts";
import { jsonSchema, referenceTables } from "./reference.ts";

// After a change to the schema: npx vitest run test/config/reference --update

const GENERATED = /(?<=<!-- Made from .* -->\n)[\s\S]*(?=<!-- End of what is made)/;

const examples = ["docs/configuration.md", "docs/queues.md", "docs/routes.md"].flatMap((page) =>
  [...readFileSync(page, "utf8").matchAll(/```yaml\n([^`]*)```/g)].map(([, example]) => example),
);

test("the JSON Schema in the package is up to date", async () => {
  await expect(jsonSchema()).toMatchFileSnapshot("../../posthorn.schema.json");
});

test("the public types are up to date", async () => {
  await expect(publicTypes()).toMatchFileSnapshot("../../src/config/public-types.ts");
});

test("the reference page is up to date", async () => {
  const page = readFileSync("docs/configuration.md", "utf8");

  expect(page).toMatch(GENERATED);
  await expect(page.replace(GENERATED, () => `\n${referenceTables()}\n`)).toMatchFileSnapshot(
    "../../docs/configuration.md",
  );
});

test("the manual's examples pass both the broker and the JSON Schema, which refuses a wrong key or type", () => {
  const editor = z.fromJSONSchema(JSON.parse(jsonSchema()));

  expect(examples.length).toBeGreaterThan(0);
  for (const example of examples) {
    parseConfig(example, "example", {});
    editor.parse(parse(example));
  }
  expect(editor.safeParse({ queues: { a: { maxDeliverys: 1 } } }).success).toBe(false);
  expect(editor.safeParse({ listen: [{ port: "http" }] }).success).toBe(false);
});

test.each([
  ["queues", "Only under `topics`"],
  ["topics", "Only under `queues`"],
])("the defaults that the page gives for %s are the core's", (kind, otherTable) => {
  const tables = referenceTables().split("### ").slice(2);
  const rows = tables.filter((table) => !table.startsWith(otherTable)).join("");
  const settings = {};
  for (const [, name, value] of rows.matchAll(/^\| `(\S+)` \|[^|]*\| `(\S+)` \|/gm)) {
    const [key, inner] = name.split(".");
    settings[key] = inner ? { ...settings[key], [inner]: parse(value) } : parse(value);
  }
  const destination = parseDestination("a", kind === "queues" ? "queue" : "topic");

  const spelledOut = new Policies(checkConfig({ [kind]: { a: settings } })).for(destination);

  expect(Object.keys(settings).length).toBeGreaterThan(10);
  expect(spelledOut).toEqual(new Policies({}).for(destination));
});
