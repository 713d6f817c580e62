// The rows of the tables in docs/conversion.md. Each party says how it sends a row, and how it expects to see it.

export const TEXT = '{"é":1}';
export const TEXT_BYTES = Buffer.from(TEXT);
export const BYTES = Buffer.of(0xac, 0xed, 0, 5);
export const JAVA_OBJECT = "application/x-java-serialized-object";
export const UUID = "00112233-4455-6677-8899-aabbccddeeff";
export const MAX_LONG = "9223372036854775807";
export const MAX_ULONG = "18446744073709551615";
export const TIME_MS = 1_700_000_000_123;

export type BodyRow =
  /** `TEXT`, with no content type. */
  | "text"
  /** `TEXT`, as `application/json`. */
  | "json"
  /** `TEXT_BYTES`, from a sender that says nothing of them. */
  | "unlabelled"
  /** `BYTES`, with no content type. */
  | "bytes"
  /** `BYTES`, as `image/png`. */
  | "image"
  /** `BYTES`, as `text/plain`, which they are not. */
  | "mislabelled"
  | "object"
  /** `{ n: 1, list: [true, null, "x"] }` */
  | "map"
  /** `[1.5, "b"]` */
  | "stream"
  /** 42 */
  | "number"
  | "empty";

/** For the protocols that carry only bytes and a content type. */
export const PLAIN_BODIES: Record<BodyRow, [body: Buffer, contentType: string | undefined]> = {
  text: [TEXT_BYTES, "text/plain;charset=utf-8"],
  json: [TEXT_BYTES, "application/json"],
  unlabelled: [TEXT_BYTES, "application/octet-stream"],
  bytes: [BYTES, "application/octet-stream"],
  image: [BYTES, "image/png"],
  mislabelled: [BYTES, "text/plain"],
  object: [BYTES, JAVA_OBJECT],
  map: [Buffer.from('{"n":1,"list":[true,null,"x"]}'), "application/json"],
  stream: [Buffer.from('[1.5,"b"]'), "application/json"],
  number: [Buffer.from("42"), "application/json"],
  empty: [Buffer.alloc(0), undefined],
};

/** What a sender of bytes and a content type means by them, where all such protocols agree. */
export const LABELLED_BODIES: [BodyRow, Buffer, string][] = [
  ["json", TEXT_BYTES, "application/json"],
  ["image", BYTES, "image/png"],
  ["mislabelled", BYTES, "text/plain"],
  ["object", BYTES, JAVA_OBJECT],
];

/** A property of each type, named for it, as the protocols whose properties are all text see it. */
export const TEXT_VALUES = {
  string: "é: a\nb",
  null: undefined,
  boolean: "true",
  byte: "-128",
  ubyte: "255",
  short: "-32768",
  ushort: "65535",
  int: "-2147483648",
  uint: "4294967295",
  long: MAX_LONG,
  ulong: MAX_ULONG,
  float: "0.1",
  double: "1",
  /** 0-9-1's, which is 12.34. */
  decimal: "12.34",
  decimal32: "AQIDBA==",
  timestamp: "1700000000123",
  /** A timestamp from 0-9-1, which counts seconds. */
  seconds: "1700000000000",
  char: "é",
  symbol: "sym",
  uuid: UUID,
  binary: "rO0ABQ==",
  list: '[1,null,"x"]',
  array: "[1,2]",
  map: '{"a":{"b":true}}',
};

export type ValueRow = keyof typeof TEXT_VALUES;
