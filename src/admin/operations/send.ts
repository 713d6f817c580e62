import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Session } from "../../core/api/index.ts";
import { MAX_KEY_LENGTH, MAX_TIME } from "../../message/controls.ts";
import type { DestinationKind } from "../../message/destination.ts";
import { hashIdText } from "../../message/id-hash.ts";
import { MAX_PRIORITY, Message } from "../../message/message.ts";
import { parseDuration } from "../../message/units.ts";
import { type ReadContent, readContent } from "../content.ts";
import { input, nameOf, parsed, text, wholeNumber } from "../fields.ts";
import { type Call, type Operation, operation } from "../operation.ts";

const NO_BYTES = new Uint8Array(0);

const key = text.max(MAX_KEY_LENGTH, `must be at most ${MAX_KEY_LENGTH} characters long`).optional();

function sendInput(kind: DestinationKind) {
  return input({
    name: nameOf(kind),
    priority: wholeNumber(0, MAX_PRIORITY).optional().describe("higher goes first (default: 4)"),
    ttl: parsed(parseDuration).optional().describe("let it expire after this long, such as 30s"),
    delay: parsed(parseDuration).optional().describe("hold it for this long before delivering it"),
    group: key.describe("a group's messages go to one consumer at a time, in order"),
    dedupId: key.describe("a repeat within the destination's window is confirmed and dropped"),
  });
}

function sendOperation(kind: DestinationKind): Operation {
  return operation({
    name: `${kind}s.send`,
    summary: `send the request's body to a ${kind}, as a persistent message`,
    permission: "session",
    changes: true,
    input: sendInput(kind),
    output: z.object({ id: z.string().describe("the broker's id for the message") }),
    takesContent: true,
    http: { method: "POST", path: `/${kind}s/{name}/messages` },
    async handle(options, call) {
      const eviction = new AbortController();
      const signal = AbortSignal.any([call.signal, eviction.signal]);
      const session = await call.openSession({ closed: (cause) => eviction.abort(cause) });
      try {
        session.check("send", options.name);
        const message = compose(options, await readContent(call.content, session, signal), call);
        await send(session, message, signal);
        return { id: String(message.id) };
      } finally {
        session.close("unseen");
      }
    },
  });
}

function compose(options: z.output<ReturnType<typeof sendInput>>, content: ReadContent, call: Call): Message {
  const { format } = call;
  const now = call.host.context.scheduler.now();
  const timeAfter = (durationMs = 0): number => (durationMs === 0 ? 0 : Math.min(now + durationMs, MAX_TIME));
  const envelope = new Message(format, NO_BYTES, options.name);
  envelope.durable = true;
  envelope.priority = options.priority ?? envelope.priority;
  envelope.expiresAt = timeAfter(options.ttl);
  envelope.deliverAt = timeAfter(options.delay);
  envelope.group = options.group;
  envelope.dedupId = options.dedupId;
  envelope.large = content.large;
  const headers = {
    messageId: `ID:${randomUUID()}`,
    timestamp: now,
    contentType: call.content?.type,
    properties: new Map(),
  };
  envelope.idHash = hashIdText(headers.messageId);
  return envelope.withBytes(format.write(envelope, headers, content.body));
}

function send(session: Session, message: Message, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    const producer = session.createProducer({
      confirmed: () => resolve(),
      refused: (_sendNumber, error) => reject(error),
      unblocked() {},
    });
    producer.send(message);
  });
}

export const sendOperations = [sendOperation("queue"), sendOperation("topic")];
