import type * as Libxml2 from "libxml2-wasm";
import type { Input, Kit, Made } from "./tasks.ts";
import type { XmlHelpers } from "./xml-reader.ts";

interface XPath {
  readonly xpath: string;
  readonly namespaces?: Readonly<Record<string, string>> | undefined;
}

export async function xpathTool(kit: Kit, helpers: XmlHelpers) {
  const { XmlElement } = (await kit.load("libxml2-wasm")) as typeof Libxml2;
  const { read } = await helpers.xmlReader(kit);

  function evaluate(document: Libxml2.XmlDocument, { xpath, namespaces }: XPath) {
    // The library starts from the root element, and XPath from the document above it.
    return (document.get("/") as Libxml2.XmlNode).eval(xpath, namespaces);
  }

  /** It gets every namespace that is in scope, since a prefix may also be used in a value, as in `xsi:type`. */
  function standingAlone(element: Libxml2.XmlElement): string {
    const declared = new Set(Object.keys(element.nsDeclarations));
    for (const [prefix, uri] of Object.entries(element.namespaces)) {
      if (!declared.has(prefix) && uri) element.addNsDeclaration(uri, prefix || undefined);
    }
    return element.toString({ format: false, encoding: "utf-8" });
  }

  /** As `<items/>` is for `/order/items/item`. Any other lack of a match may be a mistake, which must lose nothing. */
  function isEmptyList(document: Libxml2.XmlDocument, { xpath, namespaces }: XPath): boolean {
    const parent = /^([^|]*?)\/+[^/[\]()|]+$/.exec(xpath.trim())?.[1];
    if (parent === undefined) return false;
    const lists = parent || "/*";
    return evaluate(document, { xpath: `${lists} and not(${lists}/*)`, namespaces }) === true;
  }

  function nothingToSplit({ root }: Libxml2.XmlDocument, { namespaces = {} }: XPath): Error {
    const uri = root.namespaceUri;
    const advice = ` The document's namespace is ${uri}, which needs a prefix under namespaces.`;
    return new Error(
      `The XPath gave nothing to split.${uri && !Object.values(namespaces).includes(uri) ? advice : ""}`,
    );
  }

  return {
    holds: ({ xpath, namespaces }: XPath, input: Input) =>
      read(input, (document) => evaluate(document, { xpath: `boolean(${xpath})`, namespaces }) === true),

    value: (query: XPath, input: Input) =>
      read(input, (document): unknown => {
        const result = evaluate(document, query);
        if (typeof result === "number") return Number.isFinite(result) ? result : undefined;
        if (typeof result === "boolean") return result;
        const { bodies, add } = kit.collect();
        for (const each of [result].flat()) add(typeof each === "string" ? each : each.content);
        return bodies.length > 1 ? bodies : bodies[0];
      }),

    split: (query: XPath, input: Input) =>
      read(input, (document): Made => {
        const nodes = evaluate(document, query);
        if (!Array.isArray(nodes)) throw new Error(`The XPath gave a ${typeof nodes}, and a split needs nodes.`);
        if (nodes.length === 0 && !isEmptyList(document, query)) throw nothingToSplit(document, query);
        const { bodies, add } = kit.collect();
        const plain: number[] = [];
        for (const node of nodes) {
          if (!(node instanceof XmlElement)) plain.push(bodies.length);
          add(node instanceof XmlElement ? standingAlone(node) : node.content);
        }
        return { bodies, plain, contentType: "application/xml" };
      }),
  };
}
