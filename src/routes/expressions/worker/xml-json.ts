// Attributes are "@name", text beside them or beside elements is "#text", and a repeated element is a list.
import type * as Libxml2 from "libxml2-wasm";
import type { JsonToXmlSettings, XmlToJsonSettings } from "../../../config/routes/data-schema.ts";
import type { longIntegersIn } from "./long-integers.ts";
import type { Input, Kit, Made } from "./tasks.ts";
import type { XmlHelpers } from "./xml-reader.ts";

export async function xmlToJsonTool(kit: Kit, helpers: XmlHelpers) {
  const { XmlElement, XmlText } = (await kit.load("libxml2-wasm")) as typeof Libxml2;
  const { read } = await helpers.xmlReader(kit);

  function convert(root: Libxml2.XmlElement, { lists = [], keepNamespaces = false }: XmlToJsonSettings): object {
    const nameOf = ({ prefix, name }: Libxml2.XmlNamedNode) => (keepNamespaces && prefix ? `${prefix}:${name}` : name);

    function valueIn(element: Libxml2.XmlElement): unknown {
      const fields: Record<string, unknown> = Object.create(null);
      for (const [prefix, uri] of keepNamespaces ? Object.entries(element.nsDeclarations) : []) {
        fields[prefix ? `@xmlns:${prefix}` : "@xmlns"] = uri;
      }
      for (const attribute of element.attrs) add(fields, `@${nameOf(attribute)}`, attribute.value);
      let text = "";
      let hasElements = false;
      for (let child = element.firstChild; child; child = nextAfter(child)) {
        if (child instanceof XmlText) text += child.content;
        if (!(child instanceof XmlElement)) continue;
        hasElements = true;
        add(fields, nameOf(child), valueIn(child));
      }
      if (Object.keys(fields).length === 0) return text;
      if (hasElements ? text.trim() : text) fields["#text"] = text;
      return fields;
    }

    function add(fields: Record<string, unknown>, name: string, value: unknown): void {
      const before = fields[name];
      if (Array.isArray(before)) before.push(value);
      else if (before !== undefined) fields[name] = [before, value];
      else fields[name] = lists.includes(name) ? [value] : value;
    }

    return { [nameOf(root)]: valueIn(root) };
  }

  // The library gives a processing instruction no `next`.
  function nextAfter(node: Libxml2.XmlTreeNode): Libxml2.XmlTreeNode | null {
    return node.next === undefined
      ? (node.get("following-sibling::node()[1]") as Libxml2.XmlTreeNode | null)
      : node.next;
  }

  return {
    async transform(settings: XmlToJsonSettings, input: Input): Promise<Made> {
      const { bodies, add } = kit.collect();
      add(JSON.stringify(await read(input, ({ root }) => convert(root, settings))));
      return { bodies, contentType: "application/json" };
    },
  };
}

export async function jsonToXmlTool(kit: Kit, helpers: XmlHelpers & { longIntegersIn: typeof longIntegersIn }) {
  const { read } = await helpers.xmlReader(kit);
  const NAME = /^[\p{L}_][\p{L}\p{M}\p{N}_.:-]*$/u;
  const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const escaped = (character: string) => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`;

  function checked(name: string): string {
    if (NAME.test(name)) return name;
    throw new Error(`The field ${JSON.stringify(name)} cannot be a name in XML.`);
  }

  function textFor(name: string, value: unknown, special: RegExp): string {
    if (typeof value === "object" && value !== null)
      throw new Error(`The field "${name}" must be text, a number, true or false.`);
    return String(value ?? "").replace(special, escaped);
  }

  function element(name: string, value: unknown): string {
    let attributes = "";
    let inside = "";
    // A list that is not a field's has no name to repeat.
    const fields = Array.isArray(value) ? { item: value } : typeof value === "object" ? value : { "#text": value };
    for (const [key, field] of Object.entries(fields ?? {})) {
      if (key === "#text") inside += textFor(key, field, /[&<>\r]/g);
      else if (key.startsWith("@")) attributes += ` ${checked(key.slice(1))}="${textFor(key, field, /[&<"\t\r\n]/g)}"`;
      else for (const item of Array.isArray(field) ? field : [field]) inside += element(key, item);
    }
    return inside === "" ? `<${checked(name)}${attributes}/>` : `<${checked(name)}${attributes}>${inside}</${name}>`;
  }

  function parse(text: string): unknown {
    const integers = helpers.longIntegersIn([text]);
    try {
      return JSON.parse(integers.restoreAsText(integers.hide(text)));
    } catch (error) {
      throw new Error(`Its body is not JSON: ${(error as Error).message}.`);
    }
  }

  function onlyFieldOf(value: unknown): [name: string, value: unknown] {
    const [field, another] = typeof value === "object" && !Array.isArray(value) ? Object.entries(value ?? {}) : [];
    if (field !== undefined && another === undefined && !Array.isArray(field[1])) return field;
    throw new Error("XML has one root element, and the body is not one field that could be it. Name a root.");
  }

  return {
    async transform({ root }: JsonToXmlSettings, input: Input): Promise<Made> {
      const value = parse(await kit.textOf(input));
      const body = root === undefined ? element(...onlyFieldOf(value)) : element(root, value);
      const { bodies, add } = kit.collect();
      add(body);
      // This finds a prefix with no namespace, and a character that XML cannot hold.
      await read({ body }, () => {}, "The result");
      return { bodies, contentType: "application/xml" };
    },
  };
}
