import { createHmac, timingSafeEqual } from "node:crypto";

/** What a broker says of itself by mDNS. */
export interface Announcement {
  readonly name: string;
  readonly url: string;
  /** Its IPv4 addresses, if the URL has only its machine's name, which others may be unable to look up. */
  readonly addresses: readonly string[];
}

const FIELDS = ["txtvers", "name", "url", "addresses"] as const;
const VERSION = "1";

/** The strings of its TXT record (RFC 6763, 6.3). */
export function writeAnnouncement({ name, url, addresses }: Announcement, secret: string): string[] {
  const fields = { txtvers: VERSION, name, url, addresses: addresses.join(",") };
  const strings = FIELDS.map((key) => `${key}=${fields[key]}`);
  return [...strings, signatureOf(strings, secret)];
}

/** `undefined` unless somebody with the secret wrote it. */
export function readAnnouncement(record: readonly string[], secret: string): Announcement | undefined {
  const strings = record.slice(0, -1);
  const given = Buffer.from(record.at(-1) ?? "");
  const expected = Buffer.from(signatureOf(strings, secret));
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;

  const field = (key: (typeof FIELDS)[number]): string =>
    strings.find((string) => string.startsWith(`${key}=`))?.slice(key.length + 1) ?? "";
  if (field("txtvers") !== VERSION || !URL.canParse(field("url"))) return undefined;
  return { name: field("name"), url: field("url"), addresses: field("addresses").split(",").filter(Boolean) };
}

function signatureOf(strings: readonly string[], secret: string): string {
  return `signature=${createHmac("sha256", secret).update(JSON.stringify(strings)).digest("base64url")}`;
}
