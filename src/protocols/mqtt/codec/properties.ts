import { ByteWriter } from "../../../message/byte-writer.ts";
import { FieldReader, writeBinary, writeString, writeVarint } from "./fields.ts";
import { MqttError, malformed, protocolError, REASON } from "./reasons.ts";

export const MAX_PROPERTY_BYTES = 256 * 1024;

export type UserProperty = readonly [name: string, value: string];

interface Kind<T> {
  read(reader: FieldReader): T;
  write(out: ByteWriter, value: T): void;
}

const byte: Kind<number> = { read: (reader) => reader.uint8(), write: (out, value) => out.uint8(value) };
const uint16: Kind<number> = { read: (reader) => reader.uint16(), write: (out, value) => out.uint16(value) };
const uint32: Kind<number> = { read: (reader) => reader.uint32(), write: (out, value) => out.uint32(value) };
const varint: Kind<number> = { read: (reader) => reader.varint(), write: writeVarint };
const string: Kind<string> = { read: (reader) => reader.string(), write: writeString };
const binary: Kind<Uint8Array> = { read: (reader) => reader.binary(), write: writeBinary };
const pair: Kind<UserProperty> = {
  read: (reader) => [reader.string(), reader.string()],
  write(out, [name, value]) {
    writeString(out, name);
    writeString(out, value);
  },
};

/** All of version 5. */
export const PROPERTIES = {
  payloadFormat: { id: 0x01, kind: byte, max: 1 },
  messageExpiry: { id: 0x02, kind: uint32 },
  contentType: { id: 0x03, kind: string },
  responseTopic: { id: 0x08, kind: string },
  correlationData: { id: 0x09, kind: binary },
  subscriptionIdentifier: { id: 0x0b, kind: varint, min: 1 },
  sessionExpiry: { id: 0x11, kind: uint32 },
  assignedClientId: { id: 0x12, kind: string },
  serverKeepAlive: { id: 0x13, kind: uint16 },
  authenticationMethod: { id: 0x15, kind: string },
  authenticationData: { id: 0x16, kind: binary },
  requestProblemInformation: { id: 0x17, kind: byte, max: 1 },
  willDelay: { id: 0x18, kind: uint32 },
  requestResponseInformation: { id: 0x19, kind: byte, max: 1 },
  responseInformation: { id: 0x1a, kind: string },
  serverReference: { id: 0x1c, kind: string },
  reasonString: { id: 0x1f, kind: string },
  receiveMaximum: { id: 0x21, kind: uint16, min: 1 },
  topicAliasMaximum: { id: 0x22, kind: uint16 },
  topicAlias: { id: 0x23, kind: uint16 },
  maximumQos: { id: 0x24, kind: byte, max: 1 },
  retainAvailable: { id: 0x25, kind: byte, max: 1 },
  user: { id: 0x26, kind: pair },
  maximumPacketSize: { id: 0x27, kind: uint32, min: 1 },
  wildcardsAvailable: { id: 0x28, kind: byte, max: 1 },
  subscriptionIdentifiersAvailable: { id: 0x29, kind: byte, max: 1 },
  sharedSubscriptionsAvailable: { id: 0x2a, kind: byte, max: 1 },
} as const;

export type PropertyName = keyof typeof PROPERTIES;
type ValueOf<Name extends PropertyName> = ReturnType<(typeof PROPERTIES)[Name]["kind"]["read"]>;
export type Property = { [Name in PropertyName]: readonly [Name, ValueOf<Name>] }[PropertyName];
/** In the order in which they came. */
export type Properties = readonly Property[];

interface Definition {
  readonly id: number;
  readonly kind: Kind<unknown>;
  readonly min?: number;
  readonly max?: number;
}

export const NO_PROPERTIES: Properties = [];

const NAMES = new Map(Object.entries(PROPERTIES).map(([name, { id }]) => [id as number, name as PropertyName]));

/** Reads the length and the properties. User properties are allowed everywhere, and only they may repeat. */
export function readProperties(reader: FieldReader, allowed: readonly PropertyName[]): Properties {
  const length = reader.varint();
  if (length === 0) return NO_PROPERTIES;
  checkPropertyBytes(length);
  return readPropertyList(new FieldReader(reader.bytes, reader.skip(length), reader.at), allowed);
}

export function checkPropertyBytes(length: number): void {
  if (length <= MAX_PROPERTY_BYTES) return;
  const problem = `A packet's properties take ${length} bytes, and the limit is ${MAX_PROPERTY_BYTES}.`;
  throw new MqttError(REASON.packetTooLarge, problem, "LIMIT_EXCEEDED");
}

export function readPropertyList(reader: FieldReader, allowed: readonly PropertyName[]): Properties {
  const properties: Property[] = [];
  while (reader.hasMore) {
    const id = reader.varint();
    const name = NAMES.get(id);
    if (name === undefined) throw malformed(`There is no property 0x${id.toString(16)}.`);
    if (name !== "user") {
      if (!allowed.includes(name)) throw malformed(`The property ${name} does not belong in this packet.`);
      if (findProperty(properties, name) !== undefined) throw protocolError(`The property ${name} comes twice.`);
    }
    const { kind, min = 0, max = Number.POSITIVE_INFINITY }: Definition = PROPERTIES[name];
    const value = kind.read(reader);
    if (typeof value === "number" && (value < min || value > max)) {
      throw protocolError(`The property ${name} may not be ${value}.`);
    }
    properties.push([name, value] as Property);
  }
  return properties;
}

export function findProperty<Name extends PropertyName>(properties: Properties, name: Name): ValueOf<Name> | undefined {
  for (const property of properties) if (property[0] === name) return property[1] as ValueOf<Name>;
  return undefined;
}

/** Without their length. */
export function encodeProperties(properties: Properties): Uint8Array {
  const out = new ByteWriter();
  for (const [name, value] of properties) {
    const { id, kind }: Definition = PROPERTIES[name];
    out.uint8(id);
    kind.write(out, value);
  }
  return out.written();
}

export function writeProperties(out: ByteWriter, properties: Properties): void {
  const encoded = encodeProperties(properties);
  writeVarint(out, encoded.length);
  out.bytes(encoded);
}
