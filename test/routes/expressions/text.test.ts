import { expect, test } from "vitest";
import { bodiesOf, expectUnfit, sharedEvaluator } from "./support.ts";

const { split } = sharedEvaluator();
const rows = async (body, csv = true, options = {}) =>
  (await split({ csv }, body, options)).map((part) => JSON.parse(part.body));

const CLEAN = 'sku,name,price\n007,"Zoë, ""the"" €",1.50\nB2,,2\n';
const ROWS = [
  { sku: "007", name: 'Zoë, "the" €', price: "1.50" },
  { sku: "B2", name: "", price: "2" },
];
const using = (delimiter) => CLEAN.replace(/,(?! )/g, delimiter);
const windows1252 = Buffer.from(CLEAN.replace("€", "\x80"), "latin1");
const headless = CLEAN.replace(/.*\n/, "");

test.each([
  ["as it is", CLEAN],
  ["with a byte-order mark", Buffer.from(`\uFEFF${CLEAN}`)],
  ["as text with a byte-order mark", `\uFEFF${CLEAN}`],
  ["in UTF-16 with tabs", Buffer.from(`\uFEFF${using("\t")}`, "utf16le")],
  ["in big-endian UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le").swap16()],
  ["in Windows-1252, by setting", windows1252, { encoding: "windows-1252" }],
  ["in Windows-1252, by content type", windows1252, true, { contentType: "text/csv; charset=windows-1252" }],
  ["with semicolons", using(";")],
  ["with spaces after its commas", using(", ")],
  ["with sep=", `sep=^\r\n${using("^")}`],
  ["with a delimiter that is set", using("::"), { delimiter: "::" }],
  ["with CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["with CR", CLEAN.replaceAll("\n", "\r")],
  ["with mixed line ends, and none at last", CLEAN.replace("\n", "\r\n").trimEnd()],
  ["with blank lines and rows", `\n${CLEAN}\n,,\n \n`],
  ["with empty columns", CLEAN.replaceAll("\n", ",,\n")],
  ["under a title", `Orders, May\n\n${using(";")}`, { skipLines: 1 }],
  ["with no header", headless, { columns: ["sku", "name", "price"] }],
  ["with a header to replace", `a,b,c\n${headless}`, { columns: ["sku", "name", "price"], header: true }],
])("CSV is read %s", async (_case, body, csv?, options?) => {
  expect(await rows(body, csv, options)).toEqual(ROWS);
});

test("a field keeps its line breaks, its inches and, if asked, its spaces and quotes", async () => {
  expect(await rows('a;b\n"x\ny";12" pipe 1,5')).toEqual([{ a: "x\ny", b: '12" pipe 1,5' }]);
  expect(await rows('a,b\n x ,"y', { trim: false, quote: false })).toEqual([{ a: " x ", b: '"y' }]);
  expect(await rows("a\n1\n")).toEqual([{ a: "1" }]);
  expect([await rows("a,b\n"), await rows("")]).toEqual([[], []]);
});

test.each([
  ["Windows-1252 that nothing names", windows1252, /cannot be read as UTF-8 text. Set encoding/],
  ["UTF-16 with no mark", Buffer.from("a,b\n1,2", "utf16le"), /If it is UTF-16/],
  ["a short row", "a,b\n1,2\n3", /^Line 3 has 1 fields, where 2/],
  ["a long row", "sep=,\na,b\n1,2,3", /^Line 3 has 3 fields, where 2/],
  ["a title", `Orders\n${using(";")}`, /skipLines/],
  ["a title from a spreadsheet", `Orders,,\n${CLEAN}`, /column 2, which has no name.*skipLines/],
  ["a repeated name", "a,a\n1,2", /has "a" twice/],
  ["two delimiters", "a,b;c\n1,2;3", /could be "," or ";"/],
  ["an open quote", 'a,b\n1,"2\n3,4', /not CSV: Quote Not Closed/],
])("CSV with %s fails with the cause", (_case, body, cause) => expectUnfit(rows(body), cause));

test("each line that is not blank is a part", async () => {
  expect(bodiesOf(await split({ lines: true }, "\uFEFFa\r\n\r\n b \rc\n  \n"))).toEqual(["a", " b ", "c"]);
  expect(bodiesOf(await split({ lines: { encoding: "windows-1252" } }, Uint8Array.of(0x80, 10)))).toEqual(["€"]);
  expect(await split({ lines: true }, "1\n", { contentType: "application/x-ndjson" })).toEqual([
    { body: "1", contentType: "application/json" },
  ]);
});
