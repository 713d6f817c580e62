import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BODY_VIEWS, bestView, indentJson, indentXml } from "../../console/src/text/body.ts";
import { duration, exchangeAddressIn, shellWord, size } from "../../console/src/text/format.ts";
import { Destination } from "../../src/message/destination.ts";
import { EXCHANGE_LEVEL } from "../../src/message/exchange-address.ts";

test("JSON is indented as JSON.stringify would", () => {
  const isLikeStringify = (value) => {
    expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
  };
  fc.assert(fc.property(fc.jsonValue({ maxDepth: 6 }), isLikeStringify), { seed: 1 });
});

test("indenting JSON rounds no number, and takes a preview that ends inside a string", () => {
  expect(indentJson('{"id":9007199254740993,"price":1.10,"note":"a, {b')).toBe(
    '{\n  "id": 9007199254740993,\n  "price": 1.10,\n  "note": "a, {b',
  );
});

test("XML is indented, with a leaf on one line", () => {
  const xml = '<?xml version="1.0"?><a if="x>1"><b>one</b><!-- <c> --><d/><e><![CDATA[<f>]]></e></a>';

  expect(indentXml(xml).split("\n")).toEqual([
    '<?xml version="1.0"?>',
    '<a if="x>1">',
    "  <b>one</b>",
    "  <!-- <c> -->",
    "  <d/>",
    "  <e><![CDATA[<f>]]></e>",
    "</a>",
  ]);
});

test("deep nesting does not make the text grow with its square", () => {
  expect(indentJson("[".repeat(65_536)).length).toBeLessThan(65_536 * 50);
  expect(indentXml("<a>".repeat(20_000)).length).toBeLessThan(20_000 * 50);
});

test("bytes are shown in hexadecimal, whichever way they came", () => {
  expect(BODY_VIEWS.Hex({ body: "AP9B", encoding: "base64" })).toMatch(/^00000000 {2}00 ff 41 +\.\.A$/);
  expect(BODY_VIEWS.Hex({ body: "é", encoding: "utf8" })).toMatch(/^00000000 {2}c3 a9 +\.\.$/);
});

test.each([
  ['{"a":1}', "JSON"],
  ["[1, 2]", "JSON"],
  ["[INFO] started, at last", "Text"],
  [" <a/>", "XML"],
])("%s is first shown as %s", (body, view) => {
  expect(bestView({ body, encoding: "utf8" })).toBe(view);
});

test("a name in a suggested command stays one word in a shell", () => {
  for (const name of ["orders", "a b", "it's", "$(echo x)", "`echo x`; echo y", "prices.#", "*"])
    expect(execFileSync("sh", ["-c", `printf %s ${shellWord(name)}`], { encoding: "utf8" })).toBe(name);
});

test("an exchange's address is read as the broker writes it", () => {
  const { key } = new Destination("topic", [EXCHANGE_LEVEL, "shop.eu", "order", "placed"]);

  expect(exchangeAddressIn(key)).toEqual({ exchange: "shop.eu", key: "order.placed" });
  expect(exchangeAddressIn("topic:prices")).toBeUndefined();
});

test("sizes and durations take the unit that suits them", () => {
  expect([0, 1023, 1536, 2 ** 30].map(size)).toEqual(["0 B", "1,023 B", "1.5 KiB", "1 GiB"]);
  expect([0, 1500, 45_000, 90_000, 172_800_000].map(duration)).toEqual(["0 ms", "1.5 s", "45 s", "1.5 min", "2 d"]);
});
