// Ways to show a body. They go by tokens and parse nothing, so a preview that is cut short works, and no number is rounded.

export interface Body {
  readonly body: string;
  readonly encoding: "utf8" | "base64";
}

/** Deeper levels are indented no further, or the text would grow with the square of the nesting. */
const MAX_INDENT = 20;
const HEX_ROW_BYTES = 16;

const newLine = (depth: number): string => `\n${"  ".repeat(Math.max(0, Math.min(depth, MAX_INDENT)))}`;

export function bytesOf({ body, encoding }: Body): Uint8Array {
  return encoding === "utf8"
    ? new TextEncoder().encode(body)
    : Uint8Array.from(atob(body), (byte) => byte.charCodeAt(0));
}

export function asText(body: Body): string {
  return body.encoding === "utf8" ? body.body : new TextDecoder().decode(bytesOf(body));
}

export function indentJson(text: string): string {
  let depth = 0;
  return text.replace(/"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/gs, (token) => {
    if (token === "{" || token === "[") return token + newLine(++depth);
    if (token === "}" || token === "]") return newLine(--depth) + token;
    if (token === ",") return token + newLine(depth);
    return token === ":" ? ": " : token.trim();
  });
}

export function indentXml(text: string): string {
  const tokens = text.match(/<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:\]\]>|$)|<(?:"[^"<]*"|'[^'<]*'|[^<>])*>?|[^<]+/gs) ?? [];
  let depth = 0;
  let isInLeaf = false;
  let result = "";
  for (const token of tokens.filter((each) => each.trim() !== "")) {
    if (token.startsWith("</")) {
      depth--;
      result += (isInLeaf ? "" : newLine(depth)) + token;
      isInLeaf = false;
    } else if (!token.startsWith("<") || token.startsWith("<![")) {
      result += isInLeaf ? token : newLine(depth) + token.trim();
    } else {
      result += newLine(depth) + token;
      isInLeaf = !/^<[?!]|\/>$/.test(token);
      if (isInLeaf) depth++;
    }
  }
  return result.trimStart();
}

function hexDump(bytes: Uint8Array): string {
  const rows: string[] = [];
  for (let offset = 0; offset < bytes.length; offset += HEX_ROW_BYTES) {
    const row = [...bytes.subarray(offset, offset + HEX_ROW_BYTES)];
    const digits = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const letters = row.map((byte) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : ".")).join("");
    rows.push(`${offset.toString(16).padStart(8, "0")}  ${digits.padEnd(3 * HEX_ROW_BYTES)} ${letters}`);
  }
  return rows.join("\n");
}

export const BODY_VIEWS = {
  JSON: (body: Body) => indentJson(asText(body)),
  XML: (body: Body) => indentXml(asText(body)),
  Text: asText,
  Hex: (body: Body) => hexDump(bytesOf(body)),
};

export type BodyView = keyof typeof BODY_VIEWS;

export function bestView({ body, encoding }: Body): BodyView {
  if (encoding === "base64") return "Hex";
  if (/^\s*(\{\s*["}]|\[\s*([[\]{"]|-?[\d.]+\s*,))/.test(body)) return "JSON";
  return /^\s*</.test(body) ? "XML" : "Text";
}
