// The steps that take a body apart, or reshape it.
import * as z from "zod";
import { checkedBy, flag, list, oneOrMore, section, text, whole } from "../fields.ts";
import { exactlyOneOf, jsonata, routeFunction, usableXPath, xpathSettings } from "./expression-schema.ts";

const encoding = checkedBy((label) => {
  try {
    new TextDecoder(label);
    return undefined;
  } catch {
    return "must be the name of an encoding, such as utf-8, utf-16le or windows-1252";
  }
})
  .optional()
  .describe("Of a body of bytes with no byte-order mark. By default its content type's charset, or UTF-8.");

const lines = section({ encoding });

const csv = section({
  delimiter: text
    .regex(/^[^\r\n]{1,8}$/, "must be up to 8 characters, and no line break")
    .optional()
    .describe("By default a comma, semicolon, tab or bar: whichever the file has."),
  columns: list(text)
    .refine((names) => names.length > 0 && new Set(names).size === names.length, "must have names that all differ")
    .optional()
    .describe("The names of the columns, in place of a header's."),
  header: flag.optional().describe("Whether the first row is a header. By default it is, unless there are `columns`."),
  skipLines: whole({ min: 0, max: 1000 }).optional().describe("How many lines, such as a title, come before that."),
  quote: z
    .union([text.length(1, "must be one character"), z.literal(false)], "must be one character, or false")
    .optional()
    .describe('What may enclose a field. By default `"`.'),
  trim: flag
    .optional()
    .describe("Whether spaces around a field, outside its quotes, are dropped. By default they are."),
  encoding,
}).refine(({ header, columns }) => header !== false || columns !== undefined, "needs columns, since it has no header");

const xmlToJson = section({
  lists: oneOrMore(text, "an element's name, or a list of them")
    .optional()
    .describe("Elements that make a list even when there is only one."),
  keepNamespaces: flag.optional().describe("Keeps prefixes and `xmlns` attributes. By default both are dropped."),
});

const jsonToXml = section({
  root: text
    .regex(/^[\p{L}_][\p{L}\p{M}\p{N}_.:-]*$/u, "must be a name that XML allows")
    .optional()
    .describe("The name of the root element. By default, the body's only field is the root."),
});

function orTrue<Settings extends z.ZodType>(settings: Settings) {
  return z.union([z.literal(true), settings], "must be true, or have settings under it").optional();
}

const splitSection = section({
  jsonata: jsonata.optional().describe("JSONata that gives the list of parts."),
  ...xpathSettings,
  lines: orTrue(lines).describe("Each line that is not blank."),
  csv: orTrue(csv).describe("Each row, as a JSON object."),
})
  .check(exactlyOneOf(["jsonata", "xpath", "lines", "csv"]))
  .check(usableXPath);

const transformSection = section({
  jsonata: jsonata.optional().describe("JSONata that gives the new body."),
  xslt: text.meta({ isPath: true }).optional().describe("The file of an XSLT stylesheet."),
  xmlToJson: orTrue(xmlToJson).describe("Turns XML into JSON."),
  jsonToXml: orTrue(jsonToXml).describe("Turns JSON into XML."),
}).check(exactlyOneOf(["jsonata", "xslt", "xmlToJson", "jsonToXml"]));

export const split = z
  .union([jsonata, splitSection, routeFunction], "must be JSONata, or have jsonata, xpath, lines or csv under it")
  .meta({ id: "RouteSplit" });

export const transform = z
  .union(
    [jsonata, transformSection, routeFunction],
    "must be JSONata, or have jsonata, xslt, xmlToJson or jsonToXml under it",
  )
  .meta({ id: "RouteTransform" });

export type SplitSettings = z.output<typeof split>;
export type TransformSettings = z.output<typeof transform>;
export type LinesSettings = z.output<typeof lines>;
export type CsvSettings = z.output<typeof csv>;
export type XmlToJsonSettings = z.output<typeof xmlToJson>;
export type JsonToXmlSettings = z.output<typeof jsonToXml>;
