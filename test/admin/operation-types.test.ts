import { expect, test } from "vitest";
import * as z from "zod";
import { OPERATIONS } from "../../src/admin/table.ts";

// After a change to the table: npx vitest run test/admin/operation-types --update

const key = (name: string) => (/^[a-z]\w*$/i.test(name) ? name : JSON.stringify(name));

function typeOf(schema, indent: string): string {
  const options =
    schema.anyOf ?? schema.oneOf ?? (Array.isArray(schema.type) && schema.type.map((type) => ({ ...schema, type })));
  if (options) return [...new Set(options.map((option) => typeOf(option, indent)))].join(" | ");
  if ("const" in schema || schema.enum)
    return (schema.enum ?? [schema.const]).map((value) => JSON.stringify(value)).join(" | ");
  if (schema.prefixItems) return `[${schema.prefixItems.map((item) => typeOf(item, indent)).join(", ")}]`;
  if (schema.type === "array") return `Array<${typeOf(schema.items ?? {}, indent)}>`;
  if (schema.type === "object") return objectTypeOf(schema, indent);
  return schema.type === "integer" ? "number" : (schema.type ?? "unknown");
}

function objectTypeOf({ properties = {}, required = [], additionalProperties }, indent: string): string {
  const inner = `${indent}  `;
  const members = Object.entries(properties).flatMap(([name, schema]) => [
    ...(schema.description ? [`/** ${schema.description.replaceAll("*/", "* /")} */`] : []),
    `${key(name)}${required.includes(name) && !("default" in schema) ? "" : "?"}: ${typeOf(schema, inner)};`,
  ]);
  if (additionalProperties)
    members.push(`[name: string]: ${members.length > 0 ? "unknown" : typeOf(additionalProperties, inner)};`);
  return members.length === 0
    ? "Record<never, never>"
    : `{\n${members.map((line) => `${inner}${line}\n`).join("")}${indent}}`;
}

function describe({ name, summary, input, output, http, permission, downloadType, takesJson }) {
  const typeIn = (schema) => typeOf(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), "    ");
  return [
    `  /** ${summary} */`,
    `  ${key(name)}: {`,
    `    route: "${http.method} ${http.path}";`,
    ...(takesJson ? ["    takesJson: true;"] : []),
    ...(permission === "session" || downloadType ? ["    httpOnly: true;"] : []),
    `    input: ${typeIn(input)};`,
    `    output: ${downloadType ? "never" : typeIn(output)};`,
    "  };",
  ].join("\n");
}

test("the client's types for the admin operations are those of the table", async () => {
  const heading = "// Made from the table in src/admin by test/admin/operation-types.test.ts. Do not edit it.";

  const types = `${heading}\n\nexport interface Operations {\n${OPERATIONS.map(describe).join("\n")}\n}\n`;

  await expect(types).toMatchFileSnapshot("../../src/client/api/operations.ts");
});
