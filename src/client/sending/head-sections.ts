// The three sections that every send has, written field by field. Building them as `Value`s first was half of a send's cost.
import type { ByteWriter } from "../../message/byte-writer.ts";
import type { Destination } from "../../message/destination.ts";
import type { Value } from "../../message/value.ts";
import {
  DELIVERY_DELAY,
  DESTINATION_TYPE,
  destinationType,
  REPLY_TO_TYPE,
} from "../../protocols/amqp10/codec/annotations.ts";
import * as Code from "../../protocols/amqp10/codec/codes.ts";
import { DESCRIPTORS } from "../../protocols/amqp10/codec/descriptors.ts";
import {
  beginCompound,
  endCompound,
  writeDescriptor,
  writeText,
  writeValue,
} from "../../protocols/amqp10/codec/encode.ts";
import { timestamp, ubyte, uint } from "../../protocols/amqp10/codec/field-types.ts";
import type { Properties } from "../../protocols/amqp10/codec/sections.ts";

type SentProperties = Omit<Properties, "kind" | "userId" | "contentEncoding" | "groupSequence" | "replyToGroupId"> & {
  readonly creationTime: number;
};

/** A `ttl` of 0 is none. */
export function writeHeader(writer: ByteWriter, durable: boolean, priority: number | undefined, ttl: number): void {
  writeDescriptor(writer, DESCRIPTORS.header);
  const start = beginCompound(writer, Code.LIST8);
  const count = ttl > 0 ? 3 : priority === undefined ? 1 : 2;
  writeValue(writer, durable);
  if (count > 1) writeValue(writer, priority === undefined ? null : ubyte.to(priority));
  if (count > 2) writeValue(writer, uint.to(ttl));
  endCompound(writer, start, count);
}

export function writeAnnotations(
  writer: ByteWriter,
  destination: Destination,
  replyTo: Destination | undefined,
  delayMs: number,
): void {
  writeDescriptor(writer, DESCRIPTORS["message-annotations"]);
  const start = beginCompound(writer, Code.MAP8);
  let count = writeEntry(writer, DESTINATION_TYPE, destinationType(destination));
  if (replyTo !== undefined) count += writeEntry(writer, REPLY_TO_TYPE, destinationType(replyTo));
  if (delayMs > 0) count += writeEntry(writer, DELIVERY_DELAY, { type: "long", value: BigInt(delayMs) });
  endCompound(writer, start, count);
}

/** Returns how many items that was. */
function writeEntry(writer: ByteWriter, name: string, value: Value): number {
  writeText(writer, Code.SYMBOL8, name);
  writeValue(writer, value);
  return 2;
}

/** In the order of `propertiesSection`. */
export function writeProperties(writer: ByteWriter, properties: SentProperties): void {
  const { contentType, absoluteExpiryTime, groupId } = properties;
  writeDescriptor(writer, DESCRIPTORS.properties);
  const start = beginCompound(writer, Code.LIST8);
  writeValue(writer, properties.messageId ?? null);
  writer.uint8(Code.NULL); // user-id
  writeValue(writer, properties.to ?? null);
  writeValue(writer, properties.subject ?? null);
  writeValue(writer, properties.replyTo ?? null);
  writeValue(writer, properties.correlationId ?? null);
  if (contentType === undefined) writer.uint8(Code.NULL);
  else writeText(writer, Code.SYMBOL8, contentType);
  writer.uint8(Code.NULL); // content-encoding
  writeValue(writer, absoluteExpiryTime === undefined ? null : timestamp.to(absoluteExpiryTime));
  writeTimestamp(writer, properties.creationTime);
  if (groupId !== undefined) writeValue(writer, groupId);
  endCompound(writer, start, groupId === undefined ? 10 : 11);
}

/** In two halves, which needs no bigint. */
function writeTimestamp(writer: ByteWriter, time: number): void {
  writer.uint8(Code.TIMESTAMP);
  writer.uint32(Math.floor(time / 2 ** 32));
  writer.uint32(time >>> 0);
}
