import * as z from "zod";
import { DELAYED, DELIVERED, type Entry, WAITING } from "../../core/entries/entry.ts";
import { deathOf } from "../../core/inspect/death-record.ts";
import { existingQueue } from "../../core/inspect/queues.ts";
import { type Step, visitSelected } from "../../core/inspect/selection.ts";
import type { VirtualHost } from "../../core/virtual-host.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { count, cursorFor, input, nameOf, page, paging, wholeNumber } from "../fields.ts";
import { deathFilters, messageId, position, selectionOf, selector, toRead } from "../message-fields.ts";
import { describeMessage, messageView, piecesOf, previewOfLarge, timeText } from "../message-view.ts";
import { type Call, download, operation } from "../operation.ts";

/** A page ends at the first of these, and its cursor goes on from there. */
const PAGE = { reads: 50_000, ms: 50, bytes: 8 * 2 ** 20 };
/** As much as one read of a large body gives. */
const MAX_PREVIEW_BYTES = 2 ** 20;

const STATES = { ready: WAITING, unacknowledged: 1 << DELIVERED, scheduled: 1 << DELAYED };
const ANY_STATE = STATES.ready | STATES.unacknowledged | STATES.scheduled;
const state = z.enum(["ready", "unacknowledged", "scheduled"], "must be ready, unacknowledged or scheduled");

const item = messageView.extend({
  position: count.describe("its place in this queue"),
  state: state.describe("unacknowledged: a consumer or a transaction has it"),
  dueAt: z.iso.datetime().nullable().describe("for one that is scheduled"),
  death: z
    .object({ reason: z.string(), origin: z.string(), subscription: z.string().nullable() })
    .nullable()
    .describe("for a dead letter"),
});
type Item = z.output<typeof item>;

const oneMessage = { name: nameOf("queue"), id: messageId, position };
const mayBrowse = { of: ({ name }: { name: Destination }) => toRead("browse", name) };

function preview(byDefault: number) {
  return wholeNumber(0, MAX_PREVIEW_BYTES).default(byDefault).describe("the most bytes of a body to show");
}

/** All that it needs of the entry and the message is taken before it first waits. */
async function describe(host: VirtualHost, entry: Entry, message: Message, previewBytes: number): Promise<Item> {
  const death = deathOf(message, host);
  const isScheduled = entry.state === DELAYED;
  const described: Item = {
    ...describeMessage(message, entry.deliveryCount, previewBytes),
    expiresAt: entry.expiresAt === 0 ? null : timeText(entry.expiresAt),
    position: entry.position,
    state: isScheduled ? "scheduled" : entry.state === DELIVERED ? "unacknowledged" : "ready",
    dueAt: isScheduled ? timeText(entry.dueAt) : null,
    death: death ? { reason: death.reason, origin: death.origin.key, subscription: death.subscription ?? null } : null,
  };
  if (message.large === undefined || previewBytes === 0) return described;
  return { ...described, ...(await previewOfLarge(message.large, previewBytes)) };
}

async function withMessage<Result>(
  { name, id, position }: z.output<z.ZodObject<typeof oneMessage>>,
  { host, slices }: Call,
  take: (entry: Entry, message: Message) => Result,
): Promise<Result> {
  let found: Result | undefined;
  const visit = (entry: Entry, message: Message): Step => {
    found = take(entry, message);
    return "stop";
  };
  const selection = selectionOf({ ids: [id], position }, ANY_STATE, host);
  await visitSelected(existingQueue(host, name), slices, selection, { visit });
  if (found !== undefined) return found;
  throw new BrokerError("NOT_FOUND", `Queue ${quote(name.name)} has no message with the id ${id}.`);
}

export const browseOperations = [
  operation({
    name: "messages.list",
    summary: "list a queue's messages in the order of their coming, and take none",
    permission: mayBrowse,
    changes: false,
    input: input({
      name: nameOf("queue"),
      selector,
      state: state.optional().describe("only those that are ready, unacknowledged or scheduled"),
      ...deathFilters,
      preview: preview(256),
      ...paging(count),
    }),
    output: page(item),
    http: { method: "GET", path: "/queues/{name}/messages" },
    cli: {
      command: ["messages", "list"],
      columns: ["id", "state", "receivedAt", "deliveryCount", "bodyBytes", "body"],
    },
    async handle({ name, state, preview, cursor, limit, ...chosen }, { host, slices }) {
      const { scheduler } = host.context;
      const selection = { ...selectionOf(chosen, state ? STATES[state] : ANY_STATE, host), from: cursor };
      const items: Promise<Item>[] = [];
      const deadline = scheduler.now() + PAGE.ms;
      let bytes = 0;
      const next = await visitSelected(existingQueue(host, name), slices, selection, {
        visit(entry, message) {
          items.push(describe(host, entry, message, preview));
          bytes += message.bytes.length + (message.large ? MAX_PREVIEW_BYTES : 0);
          return "next";
        },
        hasHadEnough() {
          const reads = slices.progress.examined;
          const isSpent = reads >= PAGE.reads || bytes >= PAGE.bytes || scheduler.now() > deadline;
          return items.length === limit || (reads > 0 && isSpent);
        },
      });
      return { items: await Promise.all(items), next: cursorFor(next) };
    },
  }),

  operation({
    name: "messages.inspect",
    summary: "show one of a queue's messages, and leave it there",
    permission: mayBrowse,
    changes: false,
    input: input({ ...oneMessage, preview: preview(65_536) }),
    output: item,
    http: { method: "GET", path: "/queues/{name}/messages/{id}" },
    cli: { command: ["messages", "inspect"] },
    async handle(fields, call) {
      return withMessage(fields, call, (entry, message) => describe(call.host, entry, message, fields.preview));
    },
  }),

  operation({
    name: "messages.body",
    summary: "download a message's whole body, and leave it there",
    permission: mayBrowse,
    changes: false,
    input: input(oneMessage),
    output: download,
    downloadType: "application/octet-stream",
    http: { method: "GET", path: "/queues/{name}/messages/{id}/body" },
    cli: { command: ["messages", "body"] },
    handle: (fields, call) => withMessage(fields, call, (_entry, message) => ({ pieces: piecesOf(message) })),
  }),
];
