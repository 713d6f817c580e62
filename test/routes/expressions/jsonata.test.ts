import { expect, test } from "vitest";
import { bodiesOf, expectUnfit, messageOf, sharedEvaluator } from "./support.ts";

const { evaluator, split, transform } = sharedEvaluator();
const value = (jsonata, body, options?) => evaluator.value({ jsonata }, messageOf(body, options));

test.each([
  ["total > 5", true],
  ["total > 50", false],
  ["missing", false],
  ["items", false],
  ["name", true],
])("%s is %s as a condition", async (jsonata, expected) => {
  expect(await evaluator.holds({ jsonata }, messageOf({ total: 7, items: [], name: "a" }))).toBe(expected);
});

test("a value is JSON, or undefined for no match", async () => {
  expect(await value("items.sku", { items: [{ sku: "a" }, { sku: "b" }] })).toEqual(["a", "b"]);
  expect(await value("note", { note: null })).toBe(null);
  expect(await value("missing", {})).toBeUndefined();
});

test("an expression sees properties of every type, the message and its variables", async () => {
  const properties = { n: 1, long: 2n ** 60n, at: new Date(0), bytes: Uint8Array.of(1, 2) };
  const variables = { reply: { body: '{"price":3}' }, note: { body: "plain" } };
  const jsonata = "[$properties, $message.destination, $reply.price * qty, $note]";

  expect(await evaluator.value({ jsonata }, messageOf({ qty: 2 }, { properties }), { variables })).toEqual([
    { n: 1, long: "1152921504606846976", at: "1970-01-01T00:00:00.000Z", bytes: "AQI=" },
    "queue:in",
    6,
    "plain",
  ]);
});

test("a body that is not JSON fails an expression that looks inside it, and no other", async () => {
  for (const jsonata of ["total", "$.total", "$$.total", "$count(items)", "{ 'a': total }", "*"]) {
    await expectUnfit(value(jsonata, "<order/>"), /^Its body is not JSON: /);
  }
  await expectUnfit(value("total", ""), /it is empty/);
  await expectUnfit(value("$", "{", { contentType: "application/json" }), /^Its body is not JSON: /);

  expect(await value("$properties.market", "<order/>", { properties: { market: "x" } })).toBe("x");
  expect(await value("$properties.market", Uint8Array.of(255, 0), { properties: { market: "x" } })).toBe("x");
  expect(await value("{ 'line': $ }", "[INFO] 9007199254740993")).toEqual({ line: "[INFO] 9007199254740993" });
});

test("JSON is read with a byte-order mark, in UTF-8 or UTF-16", async () => {
  for (const encoding of ["utf8", "utf16le"]) {
    expect(await value("name", Buffer.from('\uFEFF{"name":"Zoë"}', encoding))).toBe("Zoë");
  }
});

test.each([
  ["items", { items: [] }, []],
  ["items", { items: [{ a: 1 }] }, ['{"a":1}']],
  ["items", { items: [[1, 2]] }, ["[1,2]"]],
  ["items", { items: [1, null, false] }, ["1", "null", "false"]],
  ["items[a = 2]", { items: [{ a: 1 }, { a: 2 }] }, ['{"a":2}']],
  ["[items[a = 3]]", { items: [{ a: 1 }, { a: 2 }] }, []],
  ["$", [{ a: 1 }], ['{"a":1}']],
  ["$", [[1, 2]], ["[1,2]"]],
  ["$", [], []],
])("splitting by %s takes %j apart", async (jsonata, body, expected) => {
  expect(bodiesOf(await split(jsonata, body))).toEqual(expected);
});

test("a string becomes plain text, and anything else JSON", async () => {
  expect(await split("$", ["a", { b: 1 }])).toEqual([
    { body: "a" },
    { body: '{"b":1}', contentType: "application/json" },
  ]);
  expect(await transform("'Dear ' & name", { name: "Ada" })).toEqual({ body: "Dear Ada" });
});

test("long integers keep their digits, their order and their difference", async () => {
  const items = [
    '{"id":9007199254740993,"text":"9007199254740993"}',
    '{"id":9007199254740992}',
    "-12345678901234567890",
  ];
  const body = `{"items":[${items}]}`;

  expect(bodiesOf(await split("items", body))).toEqual(items);
  expect((await transform("{ 'ids': $sort(items.id) }", body)).body).toBe(
    '{"ids":[9007199254740992,9007199254740993]}',
  );
  expect(await value("[items[0].id, items[0].id = items[1].id]", body)).toEqual(["9007199254740993", false]);
});

test("an expression that gives nothing usable says so", async () => {
  await expectUnfit(split("missing", {}), /gave nothing to split/);
  await expectUnfit(transform("missing", {}), /gave nothing, so there is no new body/);
  await expectUnfit(transform("{ 'a': $sum }", {}), /gave a function/);
  await expectUnfit(transform("1 / 0", {}), /Infinity/);
  await expectUnfit(transform("name + 1", { name: "a" }), /failed at character 6: .*must evaluate to a number/);
  await expectUnfit(transform("$error('No stock')", {}), /No stock/);
});

test("$eval has JSONata's functions, and nothing of JavaScript's", async () => {
  expect(await value("$eval(code)", { code: "1 + 1" })).toBe(2);
  expect(await value("$eval(code)", { code: "[$process, $require, constructor, $$.constructor]" })).toEqual([]);
});
