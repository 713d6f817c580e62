// A stored STOMP message is a STOMP 1.2 frame less its command line and its NUL: header lines that end in LF, a blank
// line, and the body. The journal holds these bytes, so the layout never changes. What the envelope says (destination,
// persistence, priority, expiry, schedule) is not among the headers. `content-length` is, if the sender gave it or
// the message was converted; without it the body holds no NUL. So a delivery is the broker's headers and one copy.
// A large body is kept apart: here it is empty, and any `content-length` is 0.
import { decodeText, encodeText } from "../../../message/text.ts";
import { headerLine, LF, unescapeHeader, type Version } from "../codec/escaping.ts";

export type Header = readonly [name: string, value: string];

/** Where the blank line is. */
function endOfHeaders(stored: Uint8Array): number {
  let at = 0;
  while (at < stored.length && stored[at] !== LF) at = stored.indexOf(LF, at) + 1 || stored.length;
  return at;
}

export function storedBody(stored: Uint8Array): Uint8Array {
  return stored.subarray(endOfHeaders(stored) + 1);
}

/** In order, and with any repeats. */
export function storedHeaders(stored: Uint8Array): Header[] {
  const lines = decodeText(stored.subarray(0, endOfHeaders(stored))).split("\n");
  return lines.slice(0, -1).map((line) => {
    const colon = line.indexOf(":");
    return [unescapeHeader(line.slice(0, colon)), unescapeHeader(line.slice(colon + 1))];
  });
}

/** The headers and the blank line. */
export function encodeHeaders(headers: Iterable<Header>, version: Version): Uint8Array {
  let lines = "";
  for (const [name, value] of headers) lines += headerLine(name, value, version);
  return encodeText(`${lines}\n`);
}

export function store(headers: Iterable<Header>, body: Uint8Array): Uint8Array {
  return join(encodeHeaders(headers, "1.2"), body);
}

export function join(head: Uint8Array, body: Uint8Array): Uint8Array {
  const stored = new Uint8Array(head.length + body.length);
  stored.set(head);
  stored.set(body, head.length);
  return stored;
}
