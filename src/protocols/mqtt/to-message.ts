import type { Scheduler } from "../../core/api/index.ts";
import { sliceOf } from "../../message/byte-reader.ts";
import { applyControl, CONTROL_NAMES, REMOVED_ON_DELIVERY } from "../../message/controls.ts";
import type { Destination } from "../../message/destination.ts";
import { hashId } from "../../message/id-hash.ts";
import { Message } from "../../message/message.ts";
import { qosOf, RETAIN_FLAG } from "./codec/packet.ts";
import type { Properties, Property } from "./codec/properties.ts";
import type { Publish } from "./codec/publish.ts";
import { mqttFormat } from "./format/format.ts";
import { STORED_FLAGS, store } from "./format/stored.ts";
import { checkTopicName } from "./topics.ts";

/**
 * Makes a message of a PUBLISH. Where it can, it writes the stored flags over the bytes before the properties, so
 * that nothing is copied; the topic cannot be read afterwards.
 */
export function toMessage(publish: Publish, destination: Destination, isLarge: boolean, time: Scheduler): Message {
  const { first, bytes, properties, payloadStart, end } = publish;
  let stored: Uint8Array;
  if (properties.length === 0 || properties.every(isStored)) {
    let start = publish.propertiesStart;
    if (start === payloadStart) bytes[--start] = 0;
    bytes[--start] = first & STORED_FLAGS;
    stored = sliceOf(bytes, start, end);
  } else {
    stored = store({
      flags: first,
      properties: properties.filter(isStored),
      payload: bytes.subarray(payloadStart, end),
    });
  }
  const message = new Message(mqttFormat, stored, destination);
  message.durable = qosOf(first) > 0;
  if (first & RETAIN_FLAG && destination.kind === "topic") {
    // [MQTT-3.3.1-5] [MQTT-3.3.1-6] [MQTT-3.3.1-7]
    message.retain = payloadStart < end || isLarge ? "keep" : "clear";
  }
  if (properties.length > 0) obey(message, properties, time.now());
  return message;
}

function isStored([name, value]: Property): boolean {
  if (name === "user") return !REMOVED_ON_DELIVERY.has(value[0]);
  return name !== "messageExpiry" && name !== "topicAlias";
}

function obey(message: Message, properties: Properties, now: number): void {
  for (const [name, value] of properties) {
    if (name === "responseTopic") checkTopicName(value);
    else if (name === "correlationData") message.correlationHash = hashId(value);
    else if (name === "messageExpiry" && value > 0)
      message.expiresAt = now + value * 1000; // [MQTT-3.3.2-5]
    else if (name === "user" && CONTROL_NAMES.has(value[0])) applyControl(message, value[0], value[1], now);
  }
}
