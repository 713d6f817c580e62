import * as z from "zod";
import type { Delivery } from "../../core/api/index.ts";
import type { DestinationKind } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import type { LargeBody } from "../../message/large-body.ts";
import { durationUpTo, flag, input, text, wholeNumber } from "../fields.ts";
import type { Lease } from "../leases.ts";
import { piecesOfLarge } from "../message-view.ts";
import { type Call, download, type Operation, operation } from "../operation.ts";
import { Reader } from "../reader.ts";
import {
  consumerOf,
  describeDelivery,
  describeLease,
  leaseTime,
  leaseView,
  leasingFields,
  MAX_BATCH,
  receivedMessage,
} from "../receiving.ts";

const MAX_WAIT_MS = 60_000;
/** An answer takes no further message once it has this much. */
const FULL_ANSWER_BYTES = 4 * 2 ** 20;

interface Taken {
  readonly view: z.output<typeof receivedMessage>;
  readonly delivery: Delivery;
  readonly large: LargeBody | undefined;
}

function receiveOperation(kind: DestinationKind): Operation {
  return operation({
    name: `${kind}s.receive`,
    summary: `take messages from a ${kind === "queue" ? "queue" : "durable subscription"}, each with a lease`,
    permission: "session",
    changes: true,
    input: input({
      ...leasingFields(kind),
      count: wholeNumber(1, MAX_BATCH).default(1).describe("the most messages to take"),
      wait: durationUpTo(MAX_WAIT_MS).optional().describe("wait this long for the first, such as 20s"),
    }),
    output: z.object({ messages: z.array(receivedMessage.extend(leaseView.shape)) }),
    http: { method: "POST", path: `/${kind}s/{name}/receive` },
    handle: (fields, call) =>
      Reader.during(call, async (reader, session) => {
        const { scheduler } = call.host.context;
        const taken: Taken[] = [];
        let bytes = 0;
        let finish = (): void => {};
        const finished = new Promise<void>((resolve) => {
          // A new subscription must be durable before its maker counts on it.
          finish = () => consumer.drain(() => (fields.subscription ? session.afterSync(resolve) : resolve()));
        });

        const options = { ...consumerOf(fields, session), credit: fields.count, polls: true };
        const consumer = reader.consume(options, (message, delivery) => {
          taken.push({ view: describeDelivery(message, delivery, fields.preview), delivery, large: message.large });
          bytes += message.bytes.length;
          if (bytes >= FULL_ANSWER_BYTES) consumer.setCredit(0);
          if (taken.length === 1) scheduler.defer(finish);
        });
        const timer = fields.wait ? scheduler.after(fields.wait, finish) : undefined;
        if (timer === undefined) finish();
        await Promise.race([reader.interrupted, finished]).finally(() => timer?.cancel());

        const leased = ({ view, delivery, large }: Taken) => ({
          ...view,
          ...describeLease(reader.lease(delivery, large, fields.lease)),
        });
        return { messages: taken.map(leased) };
      }),
  });
}

const oneLease = { lease: text.describe("as it came with the message") };
const settled = z.object({ id: z.string().describe("the broker's id for the message") });

function leaseOf(id: string, { leases, access }: Call): Lease {
  return leases.find(id, access.principal?.name);
}

async function settle(id: string, call: Call, outcome: (delivery: Delivery) => void) {
  const lease = leaseOf(id, call);
  call.leases.end(lease, outcome);
  await new Promise<void>((synced) => call.host.context.store.afterSync(synced));
  return { id: String(lease.delivery.messageId) };
}

export const receiveOperations = [
  receiveOperation("queue"),
  receiveOperation("topic"),

  operation({
    name: "leases.acknowledge",
    summary: "remove a message that has been dealt with",
    permission: "session",
    changes: true,
    input: input(oneLease),
    output: settled,
    http: { method: "POST", path: "/leases/{lease}/acknowledge" },
    handle: ({ lease }, call) => settle(lease, call, (delivery) => delivery.ack()),
  }),

  operation({
    name: "leases.release",
    summary: "put a message back in its place",
    permission: "session",
    changes: true,
    input: input({ ...oneLease, failed: flag.optional().describe("count a failed attempt") }),
    output: settled,
    http: { method: "POST", path: "/leases/{lease}/release" },
    handle: ({ lease, failed }, call) =>
      settle(lease, call, (delivery) => (failed ? delivery.fail() : delivery.release())),
  }),

  operation({
    name: "leases.reject",
    summary: "make a dead letter of a message",
    permission: "session",
    changes: true,
    input: input({ ...oneLease, description: text.optional().describe("why") }),
    output: settled,
    http: { method: "POST", path: "/leases/{lease}/reject" },
    handle: ({ lease, description }, call) => settle(lease, call, (delivery) => delivery.reject(description)),
  }),

  operation({
    name: "leases.extend",
    summary: "keep a message for longer",
    permission: "session",
    changes: true,
    input: input({ ...oneLease, duration: leaseTime.describe("the lease then ends this long from now") }),
    output: leaseView,
    http: { method: "POST", path: "/leases/{lease}/extend" },
    handle({ lease: id, duration }, call) {
      const lease = leaseOf(id, call);
      call.leases.extend(lease, duration);
      return describeLease(lease);
    },
  }),

  operation({
    name: "leases.body",
    summary: "download a body that was too large to come with its message",
    permission: "session",
    changes: false,
    input: input(oneLease),
    output: download,
    downloadType: "application/octet-stream",
    http: { method: "GET", path: "/leases/{lease}/body" },
    handle({ lease }, call) {
      const { large } = leaseOf(lease, call);
      if (large !== undefined) return { pieces: piecesOfLarge(large) };
      throw new BrokerError("NOT_FOUND", "This body is not large, and came with its message.");
    },
  }),
];
