import { uint32At } from "../../../message/byte-reader.ts";
import { MAX_TIME } from "../../../message/controls.ts";
import { hashId, hashIdNumber, hashIdText, NO_ID } from "../../../message/id-hash.ts";
import { DEFAULT_PRIORITY } from "../../../message/message.ts";
import { decodeText } from "../../../message/text.ts";
import { decodeError, invalidField } from "./amqp-error.ts";
import { DELIVERY_DELAY, DELIVERY_TIME, DESTINATION_TYPE, REPLY_TO_TYPE } from "./annotations.ts";
import { checkAfterCode, checkValue, countValues, readMapCount } from "./check.ts";
import * as Code from "./codes.ts";
import { readDescriptor, readValue } from "./decode.ts";
import { DESCRIPTORS } from "./descriptors.ts";
import { binary, integerOf, string, timestamp, ubyte } from "./field-types.ts";
import { closeList, flagField, nextCode, openList, rereadField, skipField, uintField } from "./list-fields.ts";
import { NameSet } from "./name-set.ts";
import { Reader } from "./reader.ts";

const ANNOTATIONS = new NameSet([DESTINATION_TYPE, REPLY_TO_TYPE, DELIVERY_TIME, DELIVERY_DELAY]);
const NO_NAMES = new NameSet([]);
const ABSENT = -1;

/** What one pass over a message finds of its envelope. Times and durations are 0 where there is none. */
export class Outline {
  durable = false;
  priority = DEFAULT_PRIORITY;
  ttl = 0;
  firstAcquirer = false;
  deliveryCount = 0;
  hasDeliveryAnnotations = false;
  deliveryTime = 0;
  deliveryDelay = 0;
  destinationType: number | undefined = undefined;
  hasReplyToType = false;
  hasReplyTo = false;
  absoluteExpiryTime = 0;
  /** Where these two strings start in the message, for `textAt`. */
  toAt = ABSENT;
  groupIdAt = ABSENT;
  hasWatchedProperty = false;
  /** Where the message id ends. */
  idEnd = 0;
  idHash = NO_ID;
  correlationHash = NO_ID;
}

/**
 * Checks all of a message, so that nothing that reads it later can fail, and notes what the broker acts on.
 * Throws an `AmqpError`. `watched` are the names of application properties to look out for.
 */
export function outlineMessage(bytes: Uint8Array, watched = NO_NAMES): Outline {
  const outline = new Outline();
  const reader = new Reader(bytes);
  let previous = 0;
  let seen = 0;
  while (reader.position < reader.end) {
    const code = readDescriptor(reader);
    if (code < DESCRIPTORS.header || code > DESCRIPTORS.footer) {
      throw decodeError("The message holds something that is not a message section.");
    }
    checkOrder(code, previous, seen);
    previous = code;
    seen |= sectionBit(code);
    readSection(reader, code, outline, watched);
  }
  return outline;
}

export function textAt(bytes: Uint8Array, position: number): string | undefined {
  if (position === ABSENT) return undefined;
  const reader = new Reader(bytes, position);
  return decodeText(reader.take(reader.size(reader.uint8())));
}

/** The three kinds of body share a bit, because a message may have only one of them. */
function sectionBit(code: number): number {
  return 1 << ((code > DESCRIPTORS.data && code < DESCRIPTORS.footer ? DESCRIPTORS.data : code) - DESCRIPTORS.header);
}

/** Only the header's place is insisted on, since clients differ in where they put the rest: rhea's footer is early. */
function checkOrder(code: number, previous: number, seen: number): void {
  if (code === DESCRIPTORS.header && seen !== 0) throw decodeError("A message's header must be its first section.");
  if ((seen & sectionBit(code)) === 0) return;
  if (code === previous && (code === DESCRIPTORS.data || code === DESCRIPTORS["amqp-sequence"])) return;
  throw decodeError("A message may have one body, and one of each other section.");
}

function readSection(reader: Reader, code: number, outline: Outline, watched: NameSet): void {
  switch (code) {
    case DESCRIPTORS.header:
      readHeader(reader, outline);
      break;
    case DESCRIPTORS.properties:
      readProperties(reader, outline);
      break;
    case DESCRIPTORS["message-annotations"]:
      readMap(reader, outline, ANNOTATIONS);
      break;
    case DESCRIPTORS["application-properties"]:
      readMap(reader, outline, watched);
      break;
    case DESCRIPTORS["delivery-annotations"]:
    case DESCRIPTORS.footer:
      outline.hasDeliveryAnnotations ||= code !== DESCRIPTORS.footer;
      readMap(reader, outline, NO_NAMES);
      break;
    default:
      checkBody(reader, code);
  }
}

function checkBody(reader: Reader, section: number): void {
  const code = reader.uint8();
  if (section === DESCRIPTORS.data && !Code.isBinary(code) && code !== Code.NULL) {
    throw decodeError("A data section must be binary.");
  }
  if (section === DESCRIPTORS["amqp-sequence"] && !Code.isList(code)) {
    throw decodeError("An amqp-sequence section must be a list.");
  }
  countValues(reader, 1);
  checkAfterCode(reader, code, 0);
}

export function readHeader(reader: Reader, outline: Outline): void {
  const owner = "header";
  const outerEnd = openList(reader, owner);
  outline.durable = flagField(reader, owner, "durable");
  const code = nextCode(reader);
  if (code === Code.UBYTE) outline.priority = reader.uint8();
  else if (code !== Code.NULL) outline.priority = rereadField(reader, ubyte, owner, "priority");
  outline.ttl = uintField(reader, owner, "ttl") ?? 0;
  outline.firstAcquirer = flagField(reader, owner, "firstAcquirer");
  outline.deliveryCount = uintField(reader, owner, "deliveryCount") ?? 0;
  closeList(reader, outerEnd);
}

function readProperties(reader: Reader, outline: Outline): void {
  const outerEnd = openList(reader, "properties");
  outline.idHash = idField(reader);
  outline.idEnd = reader.position;
  const code = nextCode(reader);
  if (Code.isBinary(code)) reader.skip(reader.size(code));
  else if (code !== Code.NULL) rereadField(reader, binary, "properties", "userId");
  outline.toAt = locateText(reader, "to");
  locateText(reader, "subject");
  outline.hasReplyTo = locateText(reader, "replyTo") !== ABSENT;
  outline.correlationHash = idField(reader);
  locateText(reader, "contentType");
  locateText(reader, "contentEncoding");
  outline.absoluteExpiryTime = timeField(reader, "absoluteExpiryTime");
  timeField(reader, "creationTime");
  outline.groupIdAt = locateText(reader, "groupId");
  uintField(reader, "properties", "groupSequence");
  locateText(reader, "replyToGroupId");
  closeList(reader, outerEnd);
}

/** Checks an id, and gives its hash: that of its bytes, or of a number's digits. */
function idField(reader: Reader): number {
  const { bytes, position: start } = reader;
  skipField(reader);
  const end = reader.position;
  const code = start === end ? Code.NULL : (bytes[start] as number);
  if (Code.isText(code) || Code.isBinary(code)) return hashId(bytes, start + (code & Code.WIDE ? 5 : 2), end);
  if (code === Code.UUID) return hashId(bytes, start + 1, end);
  if (code === Code.ULONG0) return hashIdNumber(0);
  if (code === Code.SMALL_ULONG) return hashIdNumber(bytes[start + 1] as number);
  if (code !== Code.ULONG) return NO_ID;
  const high = uint32At(bytes, start + 1);
  const low = uint32At(bytes, start + 5);
  const number = high * 2 ** 32 + low;
  return Number.isSafeInteger(number) ? hashIdNumber(number) : hashIdText(String((BigInt(high) << 32n) + BigInt(low)));
}

function locateText(reader: Reader, name: string): number {
  const start = reader.position;
  const code = nextCode(reader);
  if (code === Code.NULL) return ABSENT;
  if (Code.isText(code)) reader.skip(reader.size(code));
  else rereadField(reader, string, "properties", name);
  return start;
}

function timeField(reader: Reader, name: string): number {
  const code = nextCode(reader);
  if (code === Code.TIMESTAMP) return (reader.uint32() | 0) * 2 ** 32 + reader.uint32();
  return code === Code.NULL ? 0 : rereadField(reader, timestamp, "properties", name);
}

function readMap(reader: Reader, outline: Outline, names: NameSet): void {
  const code = reader.uint8();
  if (code === Code.NULL) return;
  if (!Code.isMap(code)) throw decodeError("Annotations, application properties and a footer must each be a map.");
  const outerEnd = reader.enter(code);
  for (let left = readMapCount(reader, code); left > 0; left -= 2) {
    const name = findKey(reader, names);
    if (name !== undefined && names === ANNOTATIONS) readAnnotation(reader, outline, name);
    else {
      outline.hasWatchedProperty ||= name !== undefined;
      checkValue(reader, 1);
    }
  }
  reader.leave(outerEnd);
}

function findKey(reader: Reader, names: NameSet): string | undefined {
  const code = reader.uint8();
  if (Code.isText(code)) {
    const length = reader.size(code);
    return names.find(reader.bytes, reader.skip(length), length);
  }
  checkAfterCode(reader, code, 1);
  return undefined;
}

function readAnnotation(reader: Reader, outline: Outline, name: string): void {
  let number: number | undefined;
  if (reader.peek() === Code.BYTE) number = ((reader.bytes[reader.skip(2) + 1] as number) << 24) >> 24;
  else {
    const value = readValue(reader);
    if (value === null) return;
    number = integerOf(value);
  }
  if (name === DESTINATION_TYPE) outline.destinationType = number;
  else if (name === REPLY_TO_TYPE) outline.hasReplyToType = true;
  else if (number === undefined || number < 0 || number > MAX_TIME) {
    throw invalidField(`The message annotation ${name} must be a whole number of milliseconds from 0 to ${MAX_TIME}.`);
  } else if (name === DELIVERY_TIME) outline.deliveryTime = number;
  else outline.deliveryDelay = number;
}
