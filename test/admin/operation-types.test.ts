import { expect, test } from "vitest";
import * as z from "zod";
import { OPERATIONS } from "../../src/admin/table.ts";
import { key, typeOf } from "../support/schema-types.ts";

// After a change to the table: npx vitest run test/admin/operation-types --update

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
