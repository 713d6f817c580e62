import * as z from "zod";
import type { Consumer, ConsumerOptions, Delivery, Session } from "../../core/api/index.ts";
import type { VirtualHost } from "../../core/virtual-host.ts";
import type { Destination, DestinationKind } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { valueToText } from "../../message/plain-value.ts";
import { POSITION_PROPERTY, parseReplayStart } from "../../message/replay-start.ts";
import { input, nameOf, parsed, text, wholeNumber } from "../fields.ts";
import { selector } from "../message-fields.ts";
import {
  type Call,
  EVENT_STREAM,
  type EventSink,
  type Operation,
  operation,
  type StreamedEvent,
} from "../operation.ts";
import { Reader } from "../reader.ts";
import { consumerOf, describeDelivery, describeLease, leasingFields, MAX_BATCH, preview } from "../receiving.ts";

const POSITION = /^\d{1,15}$/;

interface Streaming {
  options(session: Session): ConsumerOptions;
  eventOf(message: Message, delivery: Delivery, reader: Reader): StreamedEvent;
}

/** Goes on until the caller leaves or the broker ends it. While the caller reads nothing, it is given nothing. */
function stream(call: Call, { options, eventOf }: Streaming): Promise<never> {
  const events = call.events as EventSink;
  return Reader.during(call, async (reader, session) => {
    const consumer: Consumer = reader.consume(options(session), (message, delivery) => {
      if (!events.send(eventOf(message, delivery, reader))) consumer.setPaused(true);
    });
    // A new subscription must be durable before its maker counts on it.
    consumer.setPaused(true);
    session.afterSync(() => {
      const resume = (): void => consumer.setPaused(call.signal.aborted);
      events.open(resume);
      resume();
    });
    return reader.interrupted;
  });
}

function hasHistory(topic: Destination, host: VirtualHost): boolean {
  return host.context.policies.for(topic).history !== undefined;
}

/** Elsewhere the property is only what a sender wrote. */
function positionOf(message: Message, topic: Destination, host: VirtualHost): string | undefined {
  const position = valueToText(message.headers.properties.get(POSITION_PROPERTY) ?? null);
  return POSITION.test(position) && hasHistory(topic, host) ? position : undefined;
}

function leasingStream(kind: DestinationKind): Operation {
  return operation({
    name: `${kind}s.stream`,
    summary: `take a ${kind === "queue" ? "queue" : "durable subscription"}'s messages as events, each with a lease`,
    permission: "session",
    changes: true,
    input: input({
      ...leasingFields(kind),
      prefetch: wholeNumber(1, MAX_BATCH).default(10).describe("the most leases that it may have out"),
    }),
    output: z.object({}),
    downloadType: EVENT_STREAM,
    // Not GET, since it takes messages.
    http: { method: "POST", path: `/${kind}s/{name}/stream` },
    handle: (fields, call) =>
      stream(call, {
        options: (session) => ({ ...consumerOf(fields, session), prefetch: fields.prefetch }),
        eventOf: (message, delivery, reader) => ({
          data: {
            ...describeDelivery(message, delivery, fields.preview),
            ...describeLease(reader.lease(delivery, message.large, fields.lease)),
          },
        }),
      }),
  });
}

export const streamOperations = [
  leasingStream("queue"),
  leasingStream("topic"),

  operation({
    name: "topics.watch",
    summary: "follow a topic or a pattern as Server-Sent Events",
    permission: "session",
    changes: false,
    input: input({
      name: nameOf("topic"),
      selector,
      preview,
      from: parsed((written) => parseReplayStart(written, 0) && written)
        .optional()
        .describe("on a topic with a history: beginning, a position, a time, or how long ago"),
      lastEventId: text.regex(POSITION, "must be the id of an event").optional().describe("go on after this event"),
    }),
    output: z.object({}),
    downloadType: EVENT_STREAM,
    http: { method: "GET", path: "/topics/{name}/stream", headers: { lastEventId: "last-event-id" } },
    handle({ name, selector, preview, from, lastEventId }, call) {
      const { host } = call;
      // A browser reconnects to the same address, `from` and all.
      const resumes = lastEventId !== undefined && (name.isPattern || hasHistory(name, host));
      const start = resumes ? String(Number(lastEventId) + 1) : from;
      const replay = start === undefined ? undefined : parseReplayStart(start, host.context.scheduler.now());
      return stream(call, {
        options: () => ({ sources: [name], selector, autoAck: true, from: replay }),
        eventOf: (message, delivery) => ({
          id: positionOf(message, delivery.source, host),
          data: describeDelivery(message, delivery, preview),
        }),
      });
    },
  }),
];
