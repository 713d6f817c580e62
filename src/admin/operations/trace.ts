import * as z from "zod";
import type { Wanted } from "../../core/trace/search.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { hashesOfId } from "../../message/id-hash.ts";
import { input, text } from "../fields.ts";
import { type Call, operation } from "../operation.ts";
import { NetworkTrace } from "../trace-abroad.ts";
import { type TraceAnswer, traceAnswer, traceHere } from "../trace-answer.ts";
import { formatTrace } from "../words/trace.ts";
import { mayBrowse } from "./observing.ts";

const BY = ["id", "messageId", "correlationId"] as const;
/** A consumer is shown the second form if the sender gave no id. */
const BROKER_ID = /^(?:ID:posthorn-)?([1-9]\d{0,15})$/;

export const traceOperations = [
  operation({
    name: "messages.trace",
    summary: "show what has happened to a message, and where it is now",
    permission: "filtered",
    changes: false,
    input: input({
      id: text.describe("the broker's id, the sender's message id (JMSMessageID), or a correlation id"),
      by: z
        .enum(BY, `must be one of: ${BY.join(", ")}`)
        .optional()
        .describe(`which kind of id it is: ${BY.join(", ")} (default: the broker's, or else both others)`),
    }),
    output: traceAnswer,
    http: { method: "GET", path: "/messages/{id}/trace" },
    cli: { command: ["trace"], format: formatTrace },
    handle: ({ id, by }, call) => findTrace(id, by, call),
  }),
];

async function findTrace(id: string, by: (typeof BY)[number] | undefined, call: Call): Promise<TraceAnswer> {
  const { host, network, slices } = call;
  const maySee = mayBrowse(call.access);
  const here = (wanted: Wanted) => traceHere(host, wanted, maySee, slices);
  const membership = network.membershipOf(host.context.vhost);
  let answer: TraceAnswer | undefined;
  for (const wanted of readings(id, by)) {
    answer = await (membership === undefined ? here(wanted) : new NetworkTrace(membership, here, maySee).run(wanted));
    if (answer.events.length > 0) return answer;
  }
  answer ??= await here({});
  const reach = `It reaches back to ${answer.since}; an older message may still be waiting in its queue.`;
  throw new BrokerError("NOT_FOUND", `The trace has nothing on ${quote(id)}. ${reach}`);
}

/** What the id may stand for, the likeliest first. */
function* readings(written: string, by: (typeof BY)[number] | undefined): Iterable<Wanted> {
  const id = BROKER_ID.exec(written)?.[1];
  if (id !== undefined && (by ?? "id") === "id") yield { ids: new Set([Number(id)]) };
  if (by === "id") return;
  const hashes = hashesOfId(written);
  yield {
    idHashes: by === "correlationId" ? undefined : hashes,
    correlationHashes: by === "messageId" ? undefined : hashes,
  };
}
