import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchDirectory } from "../../support/scratch-directory.ts";
import { expectUnfit, messageOf, sharedEvaluator, stylesheetOf } from "./support.ts";

const { evaluator } = sharedEvaluator();
const scratch = scratchDirectory();
afterAll(() => scratch[Symbol.dispose]());

function saved(text, name = "sheet.xsl") {
  writeFileSync(join(scratch.path, name), text);
  return join(scratch.path, name);
}
const prepare = (template, top = "") => evaluator.prepareTransform({ xslt: saved(stylesheetOf(template, top)) }, "t");

// One for all, since compiling takes a second or two.
const RULES = `<xsl:output encoding="ISO-8859-1"/><t:rate xmlns:t="urn:t">1.1</t:rate>
  <xsl:template match="stop"><xsl:message terminate="yes">No stock</xsl:message></xsl:template>
  <xsl:template match="all"><n><xsl:value-of select="distinct-values(i)"/></n></xsl:template>
  <xsl:template match="rate"><n><xsl:value-of select="document('')//*:rate"/></n></xsl:template>
  <xsl:template match="xml"><xsl:copy-of select="document(string())"/></xsl:template>
  <xsl:template match="text"><xsl:value-of select="unparsed-text(.)"/></xsl:template>`;
let apply: (xml: string) => Promise<{ body }>;
beforeAll(async () => {
  const transform = await prepare("<xsl:apply-templates/>", RULES);
  apply = (xml) => transform(messageOf(xml));
});

test("a stylesheet makes XML, which is UTF-8 whatever it asks for", async () => {
  expect(await apply('<!DOCTYPE all [<!ENTITY e "é">]><all><i>&e;</i><i>€</i><i>é</i></all>')).toEqual({
    body: '<?xml version="1.0" encoding="UTF-8"?><n>é €</n>',
    contentType: "application/xml",
  });
});

test("a stylesheet that stops, or makes nothing, fails the message", async () => {
  await expectUnfit(apply("<stop/>"), /^The stylesheet failed.*No stock/s);
  await expectUnfit(apply("<other/>"), /gave nothing/);
});

test("a stylesheet reads itself, and no other file", async () => {
  const other = pathToFileURL(saved("<b/>", "other.xml")).href;

  expect((await apply("<rate/>")).body).toContain("<n>1.1</n>");
  await expectUnfit(apply(`<xml>${other}</xml>`), /may read no file/);
  await expectUnfit(apply(`<text>${other}</text>`), /may read no file/);
});

test.each([
  ["<b>", /It is not XML: line 4/],
  ['<xsl:value-of select="1 +"/>', /does not compile.*1 \+/],
  ['<xsl:include href="other.xsl"/>', /uses xsl:include, on line 3/],
  ['<xsl:result-document href="out.xml"/>', /uses xsl:result-document/],
  [`<b xsl:use-when="doc-available('other.xml')"/>`, /uses doc-available/],
  ['<xsl:evaluate xpath="/a"/>', /uses xsl:evaluate/],
  ['<xsl:sequence select="transform(map{})"/>', /uses transform/],
  ['<b xmlns:js="http://saxonica.com/ns/globalJS"/>', /uses .*globalJS/],
])("a stylesheet with %s is refused at the start", async (template, cause) => {
  await expect(prepare(template)).rejects.toMatchObject({
    code: "INVALID_CONFIG",
    message: expect.stringMatching(cause),
  });
});
