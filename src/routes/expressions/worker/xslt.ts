import type * as Libxml2 from "libxml2-wasm";
import type { Input, Kit, Made } from "./tasks.ts";
import type { XmlHelpers } from "./xml-reader.ts";

/** What we use of SaxonJS, which has no types. */
interface Saxon {
  transform(options: object): { readonly principalResult: unknown };
  setLogLevel(level: number): void;
}

export interface Source {
  readonly text: string;
  /** What its `xsl:output` asks for. */
  readonly mediaType: string | undefined;
}

export interface Stylesheet extends Source {
  /** Where the compiler read it, which is no other stylesheet's place, and is gone by now. */
  readonly path: string;
  /** As JSON. */
  readonly compiled: string;
}

/** Reads a stylesheet for the compiler, and refuses one that would reach outside itself. */
export async function stylesheetTool(kit: Kit, helpers: XmlHelpers) {
  const { read, textOf } = await helpers.xmlReader(kit);
  const XSL = { xsl: "http://www.w3.org/1999/XSL/Transform" };
  const MEDIA_TYPES: Record<string, string> = {
    xml: "application/xml",
    text: "text/plain",
    html: "text/html",
    json: "application/json",
  };
  const REFUSED_ELEMENTS = "//xsl:include | //xsl:import | //xsl:use-package | //xsl:result-document | //xsl:evaluate";
  const AT_COMPILATION = "//@*[local-name() = 'use-when' or starts-with(name(), '_')] | //xsl:*[@static]/@select";
  const REFUSED_WITHIN = [
    [AT_COMPILATION, /\b(?:doc|document|json-doc|collection|unparsed-text)[\w-]*(?=\s*[(#])/],
    ["//xsl:*/@select | //xsl:*/@test", /(?<![\w:.-])(?:fn:)?(?:transform|function-lookup)(?=\s*[(#])/],
  ] as const;

  function refusedIn(document: Libxml2.XmlDocument, text: string): string | undefined {
    const element = document.get(REFUSED_ELEMENTS, XSL) as Libxml2.XmlElement | null;
    if (element !== null) return `xsl:${element.name}, on line ${element.line}`;
    for (const [xpath, call] of REFUSED_WITHIN) {
      const name = document.find(xpath, XSL).flatMap(({ content }) => call.exec(content) ?? [])[0];
      if (name !== undefined) return `${name}()`;
    }
    // These two run JavaScript.
    return /http:\/\/saxonica\.com\/ns\/(?:interactiveXSLT|globalJS)/.exec(text)?.[0];
  }

  function inspect(document: Libxml2.XmlDocument, written: string): Source {
    const plain = document.root.toString({ format: false, encoding: "utf-8" });
    const refused = refusedIn(document, plain);
    if (refused) throw new Error(`It uses ${refused}, and a stylesheet may reach no other file or code.`);
    const output = (name: string) => document.get(`/*/xsl:output[not(@name)]/@${name}`, XSL)?.content;
    // As it was written, its lines keep their numbers. It is UTF-8 from here on, whatever it declares.
    const text = written.includes("<!DOCTYPE") ? plain : written.replace(/^<\?xml\s[^>]*>/, "");
    return { text, mediaType: output("media-type") ?? MEDIA_TYPES[output("method") ?? ""] };
  }

  return {
    async inspect(_settings: undefined, file: Input): Promise<Source> {
      const written = await textOf(file);
      return read({ body: written }, (document) => inspect(document, written), "It");
    },
  };
}

export async function xsltTool(kit: Kit, helpers: XmlHelpers) {
  const { default: saxon } = (await kit.load("saxon-js")) as { default: Saxon };
  const { read } = await helpers.xmlReader(kit);
  const files = process.getBuiltinModule("node:fs");
  const parsed = new Map<string, object>();
  saxon.setLogLevel(0);

  /** A transform that is synchronous cannot reach the network. Of files, `document("")` gets the stylesheet itself. */
  function withoutFiles<Result>({ path, text }: Stylesheet, work: () => Result): Result {
    const { readFileSync } = files;
    const readOnlyItself = (wanted: unknown) => {
      const name = decodeURI(String(wanted)).replaceAll("\\", "/");
      if (name.endsWith(path.replaceAll("\\", "/"))) return Buffer.from(text);
      throw new Error("a stylesheet may read no file");
    };
    Object.assign(files, { readFileSync: readOnlyItself });
    try {
      return work();
    } finally {
      Object.assign(files, { readFileSync });
    }
  }

  function run(stylesheet: Stylesheet, sourceText: string): string {
    if (!parsed.has(stylesheet.path)) parsed.set(stylesheet.path, JSON.parse(stylesheet.compiled));
    let lastSaid = "";
    const options = {
      stylesheetInternal: parsed.get(stylesheet.path),
      sourceText,
      destination: "serialized",
      outputProperties: { encoding: "UTF-8" },
      deliverMessage({ textContent }: { textContent: string }) {
        lastSaid = textContent;
      },
    };
    try {
      return String(withoutFiles(stylesheet, () => saxon.transform(options).principalResult) ?? "");
    } catch (error) {
      const { message, xsltLineNr } = error as Error & { xsltLineNr?: string };
      const cause = message.includes(lastSaid) ? message : `${message}: ${lastSaid}`;
      throw new Error(`The stylesheet failed${xsltLineNr ? ` at line ${xsltLineNr}` : ""}: ${cause}`);
    }
  }

  return {
    async transform(stylesheet: Stylesheet, input: Input): Promise<Made> {
      // So that encodings and entities are dealt with as in every other step.
      const source = await read(input, ({ root }) => root.toString({ format: false, encoding: "utf-8" }));
      const result = run(stylesheet, source);
      if (/^(?:<\?xml[^>]*>)?\s*$/.test(result))
        throw new Error("The stylesheet gave nothing, so there is no new body.");
      const { bodies, add } = kit.collect();
      add(result);
      const isHtml = /^(?:<!doctype html|<html)/i.test(result);
      return { bodies, contentType: stylesheet.mediaType ?? (isHtml ? "text/html" : "application/xml") };
    },
  };
}
