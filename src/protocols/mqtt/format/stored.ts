// A stored MQTT message is a byte of flags, and then the end of a version 5 PUBLISH: the properties' length, the
// properties, and the payload. The journal holds these bytes, so the layout never changes.
//
// The flags have the QoS and the retain flag where a PUBLISH has them; the other bits are 0. The properties are those
// that subscribers get unaltered, in the publisher's order [MQTT-3.3.2-4] [MQTT-3.3.2-15 to 18] [MQTT-3.3.2-20]. What
// the envelope says (topic, expiry, schedule) is not among them. A large payload is kept apart, and is empty here.
import { ByteWriter } from "../../../message/byte-writer.ts";
import { FieldReader, varintSize, writeVarint } from "../codec/fields.ts";
import { QOS_BITS, RETAIN_FLAG } from "../codec/packet.ts";
import { encodeProperties, type Properties, readPropertyList } from "../codec/properties.ts";
import { MESSAGE_PROPERTIES } from "../codec/publish.ts";

export const STORED_FLAGS = QOS_BITS | RETAIN_FLAG;

export interface StoredMessage {
  readonly flags: number;
  readonly properties: Properties;
  readonly payload: Uint8Array;
}

export function store({ flags, properties, payload }: StoredMessage): Uint8Array {
  const encoded = encodeProperties(properties);
  const out = new ByteWriter();
  out.reset(new Uint8Array(1 + varintSize(encoded.length) + encoded.length + payload.length));
  out.uint8(flags & STORED_FLAGS);
  writeVarint(out, encoded.length);
  out.bytes(encoded);
  out.bytes(payload);
  return out.buffer;
}

export function readStored(stored: Uint8Array): StoredMessage {
  const reader = new FieldReader(stored);
  const flags = reader.uint8();
  const start = reader.skip(reader.varint());
  const properties = readPropertyList(new FieldReader(stored, start, reader.at), MESSAGE_PROPERTIES);
  return { flags, properties, payload: stored.subarray(reader.at) };
}
