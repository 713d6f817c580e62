import { describe, expect, test } from "vitest";
import { expectUnfit, messageOf, sharedEvaluator } from "./support.ts";

const { evaluator, split, transform } = sharedEvaluator();
const value = (xpath, body, options?) => evaluator.value({ xpath }, messageOf(body, options));
const ORDER = '<order id="7"><line>a</line><line><![CDATA[b & c]]></line><total>12.5</total></order>';

describe("XPath", () => {
  test.each([
    ["order/@id", "7"],
    ["//line", ["a", "b & c"]],
    ["sum(//total) * 2", 25],
    ["count(//line) = 2", true],
    ["name(*)", "order"],
    ["//missing", undefined],
    ["number(//missing)", undefined],
  ])("%s gives %j", async (xpath, expected) => {
    expect(await value(xpath, ORDER)).toEqual(expected);
  });

  test("a condition uses its own prefixes", async () => {
    const holds = (uri) =>
      evaluator.holds({ xpath: "/s:a[. > 1]", namespaces: { s: uri } }, messageOf('<a xmlns="urn:x">2</a>'));

    expect([await holds("urn:x"), await holds("urn:y")]).toEqual([true, false]);
  });

  test("parts keep every namespace that was in scope", async () => {
    const body =
      '<all xmlns="urn:d" xmlns:t="urn:t"><a t:k="é"><b/></a><a xmlns:t="urn:own"/><x xmlns=""><a/></x></all>';

    expect(await split({ xpath: "//d:a | //a", namespaces: { d: "urn:d" } }, body)).toEqual(
      [
        '<a xmlns="urn:d" xmlns:t="urn:t" t:k="é"><b/></a>',
        '<a xmlns:t="urn:own" xmlns="urn:d"/>',
        '<a xmlns:t="urn:t"/>',
      ].map((part) => ({ body: part, contentType: "application/xml" })),
    );
    expect(await split({ xpath: "//@id" }, ORDER)).toEqual([{ body: "7" }]);
  });

  test("an empty list has no parts, and any other lack of a match fails", async () => {
    expect(await split({ xpath: "/order/items/item" }, "<order><id/><items/></order>")).toEqual([]);
    expect(await split({ xpath: "//order" }, "<orders/>")).toEqual([]);
    await expectUnfit(split({ xpath: "/order/lines" }, ORDER), /gave nothing to split\.$/);
    await expectUnfit(split({ xpath: "//a" }, '<all xmlns="urn:d"><a/></all>'), /namespace is urn:d/);
    await expectUnfit(split({ xpath: "count(//line)" }, ORDER), /gave a number/);
  });
});

describe("a document", () => {
  const declaring = (encoding, text = "Zoë €") => `<?xml version="1.0" encoding="${encoding}"?>\r\n<a>${text}</a>\r\n`;
  const windows1252 = (text) => Buffer.from(text.replace("€", "\x80"), "latin1");

  test.each([
    ["UTF-8 with a mark", Buffer.from(`\uFEFF${declaring("UTF-8")}`)],
    ["UTF-16LE", Buffer.from(`\uFEFF${declaring("UTF-16")}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\uFEFF${declaring("UTF-16")}`, "utf16le").swap16()],
    ["UTF-8 that says it is UTF-16", Buffer.from(declaring("utf-16"))],
    ["Windows-1252, declared", windows1252(declaring("windows-1252"))],
    ["Windows-1252, by its content type", windows1252("<a>Zoë €</a>"), "text/xml; charset=windows-1252"],
    ["text that was once Latin-1", declaring("ISO-8859-1")],
    ["a blank line before the declaration", `\n${declaring("UTF-8")}`],
    ["its own entities", '<!DOCTYPE a [<!ENTITY e "&#8364;">]><a>Zoë &e;</a>'],
    ["a DTD that is elsewhere", '<!DOCTYPE a SYSTEM "a.dtd"><a>Zoë €</a>'],
  ])("is read with %s", async (_case, body, contentType?) => {
    expect(await value("/a", body, { contentType })).toBe("Zoë €");
  });

  test("that cannot be read fails with the cause", async () => {
    await expectUnfit(value("/a", "<a>\n<b></a>"), /^Its body is not XML: line 2: .*mismatch/);
    await expectUnfit(value("/a", ""), /it is empty/);
    await expectUnfit(value("/a", windows1252("<a>Zoë</a>")), /cannot be read as UTF-8.*declaration/);
    await expectUnfit(value("/a", "<a>".repeat(3000) + "</a>".repeat(3000)), /depth/);
  });

  test("has no external entities, and bounded expansion", async () => {
    const levels = Array.from({ length: 9 }, (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(10)}">`).join("");

    await expectUnfit(value("/a", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><a>&e;</a>'), /external entity/);
    await expectUnfit(value("/a", `<!DOCTYPE a [<!ENTITY e0 "text">${levels}]><a>&e9;</a>`), /amplification/);
  });
});

describe("XML and JSON", () => {
  const toJson = async (xml, xmlToJson = true) => JSON.parse((await transform({ xmlToJson }, xml)).body);
  const toXml = async (json, jsonToXml = true) => (await transform({ jsonToXml }, json)).body;

  test("attributes, repeats and text each have their form", async () => {
    const xml =
      '<s:o xmlns:s="urn:s" id="7">\n <?skip this?><!-- and this --><n>007</n><n/><p cur="EUR">1</p><__proto__>x</__proto__></s:o>';

    expect(await toJson(xml, { lists: ["p"] })).toEqual({
      o: { "@id": "7", n: ["007", ""], p: [{ "@cur": "EUR", "#text": "1" }], ["__proto__"]: "x" },
    });
  });

  test("a document that keeps its namespaces comes back as it was", async () => {
    const xml = '<s:o xmlns:s="urn:s" xmlns="urn:d" s:k="&quot;&#10;"><n>&lt;a&gt; &amp; é</n><n/><p c="E">1</p></s:o>';

    expect(await toXml(await toJson(xml, { keepNamespaces: true }))).toBe(xml);
  });

  test("any JSON goes under a named root", async () => {
    expect(await toXml('[{"id":9007199254740993,"ok":true,"no":null},[1]]', { root: "all" })).toBe(
      "<all><item><id>9007199254740993</id><ok>true</ok><no/></item><item><item>1</item></item></all>",
    );
  });

  test("JSON that XML cannot hold fails with the cause", async () => {
    await expectUnfit(toXml({ a: 1, b: 2 }), /Name a root/);
    await expectUnfit(toXml({ a: { "b/><c": 1 } }), /"b\/><c" cannot be a name/);
    await expectUnfit(toXml({ a: { "@b": {} } }), /"@b" must be text/);
    await expectUnfit(toXml({ "x:a": 1 }), /prefix x/);
    await expectUnfit(toXml({ a: "\u0001" }), /^The result is not XML/);
    await expectUnfit(toXml("<a/>"), /^Its body is not JSON/);
  });
});
