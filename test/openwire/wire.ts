// OpenWire's loose encoding, written apart from the broker's so that each checks the other.

export const QUEUE = 100;
export const TOPIC = 101;
export const TEMP_QUEUE = 102;
const TEMP_TOPIC = 103;
export const [PLAIN, BYTES, MAP, OBJECT, STREAM, TEXT, BLOB] = [23, 24, 25, 26, 27, 28, 29];

// s string, b bool, y byte, i int, l long, B bytes, a array, t throwable, unmarked an object; + is absent in version 9.
const COMMAND = "id:i sync:b ";
const MESSAGE = `${COMMAND}producer destination tx originalDestination messageId originalTx group:s groupSequence:i
  correlationId:s persistent:b expiration:l priority:y replyTo timestamp:l jmsType:s content:B properties:B data target
  compressed:b redeliveries:i path:a arrival:l userId:s bridged:b droppable:b cluster:a in:l out:l +firstOfGroup:b`;
const LAYOUTS = {
  1: "magic:l version:i options:B",
  2: `${COMMAND}brokerId url:s peers:a name:s a:b b:b c:b d:b e:b connection:l upload:s network:s`,
  3: `${COMMAND}connectionId clientId:s password:s user:s path:a a:b b:b c:b faultTolerant:b reconnect:b ip:s`,
  4: `${COMMAND}sessionId`,
  5: `${COMMAND}consumer browser:b destination prefetch:i pending:i async:b selector:s +clientId:s subscription:s
    noLocal:b exclusive:b retroactive:b priority:y path:a predicate a:b b:b c:b networkPath:a`,
  6: `${COMMAND}producer destination path:a async:b window:i`,
  7: `${COMMAND}connectionId tx operation:y`,
  8: `${COMMAND}connectionId destination operation:y timeout:l path:a`,
  9: `${COMMAND}connectionId subscription:s clientId:s`,
  10: COMMAND,
  11: COMMAND,
  12: `${COMMAND}object lastDelivered:l`,
  16: `${COMMAND}exception:t connectionId`,
  17: `${COMMAND}destination close:b consumer prefetch:i a:b b:b c:b`,
  18: `${COMMAND}a:b b:b faultTolerant:b c:b d:b brokers:s to:s e:b token:B`,
  19: `${COMMAND}producer size:i`,
  20: `${COMMAND}consumer destination timeout:l correlationId:s messageId`,
  21: `${COMMAND}consumer destination message redeliveries:i`,
  22: `${COMMAND}destination tx consumer ackType:y first last count:i cause:t`,
  ...Object.fromEntries([PLAIN, BYTES, MAP, OBJECT, STREAM, TEXT].map((type) => [type, MESSAGE])),
  29: `${MESSAGE} url:s mimeType:s deleted:b`,
  30: `${COMMAND}answers:i`,
  31: `${COMMAND}answers:i exception:t`,
  33: `${COMMAND}answers:i data:a`,
  34: `${COMMAND}answers:i result:i`,
  ...Object.fromEntries([QUEUE, TOPIC, TEMP_QUEUE, TEMP_TOPIC].map((type) => [type, "name:s"])),
  110: "+text:s producer sequence:l brokerSequence:l",
  111: "value:l connectionId",
  112: "format:i global:B branch:B",
  120: "value:s",
  121: "connection:s value:l",
  122: "connection:s session:l value:l",
  123: "connection:s value:l session:l",
  124: "value:s",
};
export const MAGIC = Buffer.from("ActiveMQ").readBigInt64BE();

function fieldsOf(type, version) {
  const fields = LAYOUTS[type].trim().split(/\s+/);
  return fields.filter((field) => version > 9 || field[0] !== "+").map((field) => field.replace("+", "").split(":"));
}

function number(size, method, value) {
  const bytes = Buffer.alloc(size);
  bytes[`write${method}`](value);
  return bytes;
}
const short = (value) => number(2, "UInt16BE", value & 0xffff);
export const int = (value) => number(4, "Int32BE", value);
const long = (value) => number(8, "BigInt64BE", BigInt(value));
const join = (...parts) => Buffer.concat(parts.map((part) => (typeof part === "number" ? Buffer.of(part) : part)));
const sized = (size, bytes) => join(size(bytes.length), bytes);

export function javaText(text: string): Buffer {
  const bytes = Buffer.alloc(text.length * 3);
  let at = 0;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit > 0x7ff) bytes[at++] = 0xe0 | (unit >> 12);
    if (unit === 0 || unit > 0x7f) bytes[at++] = (unit > 0x7ff ? 0x80 : 0xc0) | ((unit >> 6) & 0x3f);
    bytes[at++] = unit === 0 || unit > 0x7f ? 0x80 | (unit & 0x3f) : unit;
  }
  return bytes.subarray(0, at);
}

function fromJavaText(bytes: Buffer): string {
  const units = new Uint16Array(bytes.length);
  let count = 0;
  for (let at = 0; at < bytes.length; ) {
    const lead = bytes[at++];
    if (lead >= 0xf0 || (lead & 0xc0) === 0x80) throw new Error("Java could not read this text");
    if (lead < 0x80) units[count++] = lead;
    else if (lead < 0xe0) units[count++] = ((lead & 0x1f) << 6) | (bytes[at++] & 0x3f);
    else units[count++] = ((lead & 0xf) << 12) | ((bytes[at++] & 0x3f) << 6) | (bytes[at++] & 0x3f);
  }
  return Buffer.from(units.buffer, 0, count * 2).toString("utf16le");
}

function encodeField(kind, value, version) {
  if (kind === "b" || kind === "y") return Buffer.of(Number(value ?? 0));
  if (kind === "i") return int(value ?? 0);
  if (kind === "l") return long(value ?? 0);
  if (value === undefined || value === null) return Buffer.of(0);
  if (kind === "s") return join(1, sized(short, javaText(value)));
  if (kind === "B") return join(1, sized(int, value));
  if (kind === "t") return join(1, encodeField("s", value.className), encodeField("s", value.message));
  if (kind === "a") return join(1, short(value.length), ...value.map((item) => encodeField("", item, version)));
  return join(1, encode(value, version));
}

function encode(object, version) {
  return join(
    object.type,
    ...fieldsOf(object.type, version).map(([name, kind]) => encodeField(kind, object[name], version)),
  );
}

export const frame = (command, version = 12) => sized(int, encode(command, version));

class Cursor {
  at = 0;
  bytes: Buffer;

  constructor(bytes) {
    this.bytes = bytes;
  }

  take(count) {
    if (this.at + count > this.bytes.length) throw new Error("The frame is too short");
    this.at += count;
    return this.bytes.subarray(this.at - count, this.at);
  }

  byte = () => this.take(1)[0];
  short = () => this.take(2).readUInt16BE();
  int = () => this.take(4).readInt32BE();

  field(kind, version) {
    if (kind === "y") return this.byte();
    if (kind === "b") return this.byte() === 1;
    if (kind === "i") return this.int();
    if (kind === "l") return Number(this.take(8).readBigInt64BE());
    if (this.byte() === 0) return null;
    if (kind === "s") return fromJavaText(this.take(this.short()));
    if (kind === "B") return this.take(this.int());
    if (kind === "t") return { className: this.field("s"), message: this.field("s") };
    if (kind === "a") return Array.from({ length: this.short() }, () => this.field("", version));
    return this.object(version);
  }

  object(version) {
    const type = this.byte();
    return {
      type,
      ...Object.fromEntries(fieldsOf(type, version).map(([name, kind]) => [name, this.field(kind, version)])),
    };
  }

  map() {
    return Object.fromEntries(
      Array.from({ length: this.int() }, () => [fromJavaText(this.take(this.short())), this.value()]),
    );
  }

  value() {
    const readers = [
      () => null,
      () => this.byte() === 1,
      () => ["byte", this.take(1).readInt8()],
      () => ["char", String.fromCharCode(this.short())],
      () => ["short", this.take(2).readInt16BE()],
      () => ["int", this.int()],
      () => ["long", String(this.take(8).readBigInt64BE())],
      () => ["double", this.take(8).readDoubleBE()],
      () => ["float", this.take(4).readFloatBE()],
      () => fromJavaText(this.take(this.short())),
      () => this.take(this.int()),
      () => ["map", this.map()],
      () => ["list", Array.from({ length: this.int() }, () => this.value())],
      () => fromJavaText(this.take(this.int())),
    ];
    return readers[this.byte()]();
  }
}

/** Takes a frame less its size, and insists that it is just as long as its fields. */
export function decode(bytes, version = 12) {
  const cursor = new Cursor(bytes);
  const command = cursor.object(version);
  if (cursor.at !== bytes.length) throw new Error("The frame is too long");
  return command;
}

/** A value is null, a boolean, a string, a Buffer, or `[type, value]`. */
export function encodeValue(typed) {
  if (typed === null) return Buffer.of(0);
  if (typeof typed === "boolean") return join(1, Number(typed));
  if (typeof typed === "string") return join(9, sized(short, javaText(typed)));
  if (Buffer.isBuffer(typed)) return join(10, sized(int, typed));
  const [type, value] = typed;
  const writers = {
    byte: () => join(2, value & 0xff),
    char: () => join(3, short(value.charCodeAt(0))),
    short: () => join(4, short(value)),
    int: () => join(5, int(value)),
    long: () => join(6, long(value)),
    double: () => join(7, number(8, "DoubleBE", value)),
    float: () => join(8, number(4, "FloatBE", value)),
    map: () => join(11, encodeMap(value)),
    list: () => join(12, int(value.length), ...value.map(encodeValue)),
  };
  return writers[type]();
}

export function encodeMap(map) {
  const entries = Object.entries(map).map(([key, value]) => join(sized(short, javaText(key)), encodeValue(value)));
  return join(int(entries.length), ...entries);
}

export const decodeMap = (bytes) => (bytes === null ? {} : new Cursor(bytes).map());

/** A message's `type` and `content`, from `{ text }`, `{ bytes }`, `{ object }`, `{ map }`, `{ stream }` or `{}`. */
export function encodeBody({ text, bytes, object, map, stream }) {
  if (text !== undefined) return { type: TEXT, content: sized(int, javaText(text)) };
  if (map) return { type: MAP, content: encodeMap(map) };
  if (stream) return { type: STREAM, content: join(...stream.map(encodeValue)) };
  if (object) return { type: OBJECT, content: object };
  return { type: bytes ? BYTES : PLAIN, content: bytes };
}

export function decodeBody({ type, content, compressed }) {
  if (content === null || compressed) return {};
  const cursor = new Cursor(content);
  if (type === TEXT) return { text: fromJavaText(cursor.take(cursor.int())) };
  if (type === MAP) return { map: cursor.map() };
  if (type !== STREAM) return type === OBJECT ? { object: content } : { bytes: content };
  const stream = [];
  while (cursor.at < content.length) stream.push(cursor.value());
  return { stream };
}
