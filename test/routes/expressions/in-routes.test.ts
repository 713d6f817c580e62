import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../../src/config/file/parse-config.ts";
import { readConfig } from "../../../src/config/file/read-config.ts";
import { checkStylesheets } from "../../../src/routes/expressions/check-stylesheets.ts";
import { bodies } from "../../client/support.ts";
import { scratchDirectory } from "../../support/scratch-directory.ts";
import { startSteps } from "../support.ts";

const routeWith = (step) => `routes:\n  r:\n    from: queue:in\n    steps:\n      - ${step}\n      - to: out\n`;

test.each([
  ['transform: "a +"', 5, "is not valid JSONata at character 3"],
  ['split: { jsonata: "items[" }', 5, "split.jsonata is not valid JSONata"],
  ['set: { a: { jsonata: ")" } }', 5, "is not valid JSONata"],
  ['filter:\n          xpath: "//a["', 6, "is not an XPath 1.0 expression"],
  [
    'split:\n          namespaces: { a: "urn:a" }\n          xpath: //b:x',
    7,
    'prefix "b" has no namespace; declare it',
  ],
  ["split: { csv: true, lines: true }", 5, 'has both "lines" and "csv"'],
  ["split: { csv: { delimeter: x } }", 5, 'Did you mean "delimiter"?'],
  ["split: { csv: { encoding: ansi } }", 5, "must be the name of an encoding"],
  ["split: { csv: { header: false } }", 5, "needs columns"],
  ['transform: { jsonToXml: { root: "a b" } }', 5, "must be a name that XML allows"],
])("%j is caught, with its line", (step, line, cause) => {
  const check = () => parseConfig(routeWith(step), "posthorn.yaml", {});

  expect(check).toThrow(`posthorn.yaml:${line}: `);
  expect(check).toThrow(cause);
});

test("a stylesheet is looked for beside the configuration file", async () => {
  using scratch = scratchDirectory();
  const file = join(scratch.path, "posthorn.yaml");
  writeFileSync(file, routeWith("transform: { xslt: gone.xsl }"));

  await expect(checkStylesheets(await readConfig(file, {}))).rejects.toThrow(
    `routes.r.steps[0].transform cannot use the stylesheet ${join(scratch.path, "gone.xsl")}. There is no such file.`,
  );
});

test("a route takes CSV to XML and back to JSON, and dead-letters a broken file with its cause", async () => {
  const rig = await startSteps([
    { split: { csv: true } },
    { transform: { jsonToXml: { root: "line" } } },
    { filter: { xpath: "/line/qty > 1" } },
    { transform: { xmlToJson: true } },
    { transform: "{ line.sku: $number(line.qty) }" },
    { to: "queue:out" },
  ]);

  await rig.send("sku;qty\nA;5\nB");
  await rig.send(Buffer.from("\uFEFFsku;qty\r\nÄ;2\r\nB;1\r\nC;3\r\n", "utf16le"));

  expect(bodies(await rig.take(2))).toEqual([{ Ä: 2 }, { C: 3 }]);
  const [dead] = await rig.take(1, "dlq.in");
  expect(Object.values(dead.properties).join()).toContain("Line 3 has 1 fields, where 2 are expected");
});
