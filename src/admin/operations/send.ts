import * as z from "zod";
import type { Session } from "../../core/api/index.ts";
import type { DestinationKind } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { compose, sendInput } from "../compose.ts";
import { readContent } from "../content.ts";
import { type Operation, operation } from "../operation.ts";

const TRACE_CONTEXT = { traceparent: "traceparent", tracestate: "tracestate" };

function sendOperation(kind: DestinationKind): Operation {
  return operation({
    name: `${kind}s.send`,
    summary: `send the request's body to a ${kind}, as a message`,
    permission: "session",
    changes: true,
    input: sendInput(kind),
    output: z.object({ id: z.string().describe("the broker's id for the message") }),
    takesContent: true,
    http: { method: "POST", path: `/${kind}s/{name}/messages`, headers: TRACE_CONTEXT },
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
