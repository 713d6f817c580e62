import { posix } from "node:path";
import { lookup, mimes } from "mrmime";
import picomatch from "picomatch";
import { quote } from "../../../message/errors.ts";
import { unfit } from "../../failure.ts";

const MAX_NAME_BYTES = 255;
/** It leaves room for an id, within what file systems allow. */
const MAX_CHOSEN_BYTES = 200;
const UNFINISHED = /^[.~]|~$|\.(?:tmp|temp|part|partial|filepart|crdownload|swp)$|^(?:thumbs\.db|desktop\.ini)$/i;
const PATH_OR_COMMAND = /[/\\\p{Cc}]|^[a-z]:/iu;

// Where the first ending that is listed for a type is not the usual one.
const USUAL_ENDINGS = new Map([
  ["text/plain", "txt"],
  ["text/html", "html"],
  ["application/xml", "xml"],
]);

/** Hidden, or named as editors, browsers and upload programs name a file that they are still writing. */
export function isTemporary(name: string): boolean {
  return UNFINISHED.test(name);
}

export function isPlainName(name: string): boolean {
  return !PATH_OR_COMMAND.test(name);
}

export function matcherFor(patterns: readonly string[] | undefined): (name: string) => boolean {
  if (patterns === undefined) return () => true;
  // A Mac may spell an accented letter as two characters.
  const normal = patterns.map((pattern) => pattern.normalize());
  const matches = picomatch(normal, { nocase: true, dot: true });
  return (name) => matches(name.normalize());
}

/** A name that a message has chosen. */
export function checkedName(chosen: unknown): string {
  if (typeof chosen !== "string" && typeof chosen !== "number") throw unfit("It gives no text for the file's name.");
  const name = String(chosen);
  const refuse = (cause: string) => unfit(`${quote(name)} cannot be a file's name, because ${cause}.`);
  if (name === "" || Buffer.byteLength(name) > MAX_CHOSEN_BYTES) throw refuse(`one has 1 to ${MAX_CHOSEN_BYTES} bytes`);
  if (!isPlainName(name)) throw refuse("it has a slash, a drive or a control character in it");
  if (/^[.~\s]|[.\s]$/.test(name)) throw refuse("it starts with ~, or starts or ends with a dot or a space");
  return name;
}

/** `orders.csv` becomes `orders.TAG.csv`. */
export function tagged(name: string, tag: string): string {
  const { name: stem, ext } = posix.parse(name);
  const ending = `.${tag}${ext}`;
  const letters = [...stem];
  while (letters.length > 1 && Buffer.byteLength(letters.join("") + ending) > MAX_NAME_BYTES) letters.pop();
  return letters.join("") + ending;
}

export function contentTypeFor(name: string): string | undefined {
  const ending = posix.extname(name).slice(1).toLowerCase();
  return Object.hasOwn(mimes, ending) ? lookup(ending) : undefined;
}

export function endingFor(contentType: string | undefined): string {
  const type = contentType?.split(";")[0]?.trim().toLowerCase() ?? "";
  return USUAL_ENDINGS.get(type) ?? Object.keys(mimes).find((ending) => mimes[ending] === type) ?? "bin";
}
