import { ByteWriter } from "../../../message/byte-writer.ts";
import type { Message } from "../../../message/message.ts";
import { writeShortText, writeUint64 } from "../codec/fields.ts";
import { beginFrame, endFrame, METHOD_FRAME } from "../codec/frames.ts";
import { METHODS } from "../codec/methods.ts";
import { withDeliveryCount, writeAddress } from "../content-writer.ts";
import { amqp091Format } from "../format/format.ts";
import type { ChannelLink } from "../link.ts";

// An opening is what a method has before its delivery tag.
export const GET_OK_OPENING = opening(METHODS["basic.get-ok"].id);

export function deliverOpening(consumerTag: string): Uint8Array {
  return opening(METHODS["basic.deliver"].id, consumerTag);
}

function opening(methodId: number, consumerTag?: string): Uint8Array {
  const out = new ByteWriter();
  out.uint32(methodId);
  if (consumerTag !== undefined) writeShortText(out, consumerTag);
  return out.written().slice();
}

/** Writes `basic.deliver`, or with `messagesLeft` `basic.get-ok`, and the message. */
export function writeDelivery(
  { link, output }: ChannelLink,
  methodOpening: Uint8Array,
  tag: number,
  message: Message,
  deliveryCount: number,
  messagesLeft: number | undefined,
): void {
  const original = message.bytesAs(amqp091Format);
  const stored = deliveryCount === 0 ? original : withDeliveryCount(original, deliveryCount, link.agreement.frameMax);
  const out = output.writer();
  const start = beginFrame(out, METHOD_FRAME, output.number);
  out.bytes(methodOpening);
  writeUint64(out, tag);
  out.uint8(deliveryCount > 0 ? 1 : 0);
  writeAddress(out, stored);
  if (messagesLeft !== undefined) out.uint32(messagesLeft);
  endFrame(out, start);
  output.content(message, stored);
}
