import type * as Libxml2 from "libxml2-wasm";
import type { Content } from "../../content.ts";
import type { Kit } from "./tasks.ts";

export async function xmlReader(kit: Kit) {
  const { XmlDocument, XmlLibError, ParseOption } = (await kit.load("libxml2-wasm")) as typeof Libxml2;
  // Entities that the document defines are replaced, within libxml2's bound on expansion. Nothing else is read.
  // HUGE allows a text of over 10 MB, such as an attachment, and keeps that bound.
  const option =
    ParseOption.XML_PARSE_NOENT |
    ParseOption.XML_PARSE_NO_XXE |
    ParseOption.XML_PARSE_NONET |
    ParseOption.XML_PARSE_NOCDATA |
    ParseOption.XML_PARSE_HUGE;

  /** As RFC 7303 has it, a byte-order mark comes first, then the content type's charset, and then the declaration. */
  async function textOf(content: Content): Promise<string> {
    const { body, contentType = "" } = content;
    const start =
      typeof body === "string" || /charset/i.test(contentType) ? "" : String.fromCharCode(...body.subarray(0, 200));
    // What can be read byte by byte is not UTF-16, whatever it says.
    const declared = /^\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf-16)([\w.:-]+)/i.exec(start)?.[1];
    return (await kit.textOf(content, declared, "Give its encoding in its XML declaration.")).trimStart();
  }

  function parse(text: string, what: string): Libxml2.XmlDocument {
    if (text === "") throw new Error(`${what} is not XML: it is empty.`);
    // libxml2 would leave an empty text in its place.
    if (/<!ENTITY\s+[^\s%]+\s+(?:SYSTEM|PUBLIC)\s/.test(text.slice(0, text.search(/<[^!?]/)))) {
      throw new Error(`${what} declares an external entity, which is never read.`);
    }
    try {
      return XmlDocument.fromBuffer(Buffer.from(text), { option, encoding: "utf-8" });
    } catch (error) {
      if (!(error instanceof XmlLibError)) throw error;
      const [{ line = 1, message = error.message } = {}] = error.details;
      throw new Error(`${what} is not XML: line ${line}: ${message.trim()}.`);
    }
  }

  /** The document lasts until `use` returns. */
  async function read<Result>(content: Content, use: (document: Libxml2.XmlDocument) => Result, what = "Its body") {
    const document = parse(await textOf(content), what);
    try {
      return use(document);
    } finally {
      document.dispose();
    }
  }

  return { textOf, read };
}

export interface XmlHelpers {
  readonly xmlReader: typeof xmlReader;
}
