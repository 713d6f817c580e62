import { ByteWriter } from "../../message/byte-writer.ts";
import { applyControl, MAX_TIME, readWhole } from "../../message/controls.ts";
import type { Destination } from "../../message/destination.ts";
import { hashId, hashIdText, NO_ID } from "../../message/id-hash.ts";
import { MAX_PRIORITY, Message } from "../../message/message.ts";
import { BACKSLASH, headerLine, LF } from "./codec/escaping.ts";
import { type Frame, type HeaderLine, parseBoolean } from "./codec/frame.ts";
import {
  CONTENT_LENGTH,
  CORRELATION_ID,
  EXPIRATION,
  EXPIRES,
  isReserved,
  type KnownHeader,
  MESSAGE_ID,
  PERSISTENT,
  PRIORITY,
  REPLY_TO,
  SENDERS_ID,
} from "./codec/names.ts";
import { copyRange, Literal, writeRange } from "./codec/words.ts";
import { stompFormat } from "./format/format.ts";
import { join } from "./format/stored.ts";

const TRUE = new Literal("true");

// Shared by all connections, since nothing in it outlives a call.
const head = new ByteWriter();
// The lines that the envelope is read from, found in the same pass.
const instructions: HeaderLine[] = [];

/** The caller's clock is asked only by a message that needs it. */
interface Time {
  now(): number;
}

/**
 * Makes a message of a SEND frame, with `replyTo` in place of the frame's own if given. The stored headers are
 * written over the frame's, right before the body, so the body is not copied and the frame cannot be read afterwards.
 */
export function readSend(frame: Frame, destination: Destination, replyTo: string | undefined, time: Time): Message {
  const instructionCount = gatherHeaders(frame, replyTo);
  const { bodyStart, bodyEnd } = frame;
  const start = bodyStart - head.length;
  const fitsInPlace = start >= frame.start;
  const stored = fitsInPlace ? frame.range(start, bodyEnd) : join(head.written(), frame.range(bodyStart, bodyEnd));
  const message = new Message(stompFormat, stored, destination);
  for (let index = 0; index < instructionCount; index++) {
    obey(message, frame, instructions[index] as HeaderLine, time);
  }
  message.idHash = hashOf(frame, frame.find(SENDERS_ID) ?? frame.find(MESSAGE_ID));
  message.correlationHash = hashOf(frame, frame.find(CORRELATION_ID));
  if (fitsInPlace) copyRange(head.view, 0, head.length, frame.view, start);
  frame.lineCount = 0;
  return message;
}

/** Fills `head` and `instructions`, and returns how many of the latter there are. */
function gatherHeaders(frame: Frame, replyTo: string | undefined): number {
  let instructionCount = 0;
  head.length = 0;
  for (let index = 0; index < frame.lineCount; index++) {
    const line = frame.lines[index] as HeaderLine;
    const { known } = line;
    if (known !== undefined) {
      if (frame.find(known) !== line) continue;
      if (known.isControl || !known.isKept) instructions[instructionCount++] = line;
      if (!known.isKept) continue;
    }
    if (known === REPLY_TO && replyTo !== undefined) {
      head.text(headerLine(REPLY_TO.name, replyTo, "1.2"));
    } else if (line.isCanonical) {
      writeRange(head, frame.view, line.start, line.end);
      head.uint8(LF);
    } else if (known === CONTENT_LENGTH) {
      head.text(`${CONTENT_LENGTH.name}:${frame.bodyEnd - frame.bodyStart}\n`);
    } else {
      const name = frame.name(line);
      if (!isReserved(name)) head.text(headerLine(name, frame.value(line), "1.2"));
    }
  }
  head.uint8(LF);
  return instructionCount;
}

function hashOf(frame: Frame, line: HeaderLine | undefined): number {
  if (line === undefined) return NO_ID;
  const { bytes } = frame;
  for (let at = line.valueStart; at < line.end; at++) if (bytes[at] === BACKSLASH) return hashIdText(frame.value(line));
  return hashId(bytes, line.valueStart, line.end);
}

function obey(message: Message, frame: Frame, line: HeaderLine, time: Time): void {
  const known = line.known as KnownHeader;
  if (known === PERSISTENT) {
    message.durable = TRUE.equals(frame.view, line.valueStart, line.end) || parseBoolean(known.name, frame.value(line));
  } else if (known === PRIORITY) {
    message.priority = Math.min(readNumber(frame, line, 255, "a number from 0 to 9"), MAX_PRIORITY);
  } else if (known === EXPIRES) {
    expireBy(message, readNumber(frame, line, Number.MAX_VALUE, "milliseconds since 1970, or 0 for never"));
  } else if (known === EXPIRATION) {
    expireBy(message, time.now() + readNumber(frame, line, Number.MAX_VALUE, "a number of milliseconds"));
  } else if (known.isControl) {
    applyControl(message, known.name, frame.value(line), time.now());
  }
}

function readNumber(frame: Frame, line: HeaderLine, max: number, expected: string): number {
  const plain = frame.digits(line.valueStart, line.end);
  return plain >= 0 && plain <= max ? plain : readWhole(frame.name(line), frame.value(line), 0, max, expected);
}

function expireBy(message: Message, time: number): void {
  if (time > 0) message.expiresAt = Math.min(time, message.expiresAt || MAX_TIME);
}
