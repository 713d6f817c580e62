import * as z from "zod";
import type { Action, Session } from "../../core/api/index.ts";
import { type DeathGroup, deadLetterQueues, groupDeaths } from "../../core/inspect/dead-letters.ts";
import { type DeathRecord, deathOf, withoutDeath } from "../../core/inspect/death-record.ts";
import { existingQueue } from "../../core/inspect/queues.ts";
import { type WayBack, WaysBack } from "../../core/inspect/ways-back.ts";
import type { Queue } from "../../core/queue/queue.ts";
import { UNVERIFIED_PROPERTY } from "../../core/routing/dead-letter.ts";
import type { Route } from "../../core/routing/router.ts";
import { requireSchema } from "../../core/routing/schema-checks.ts";
import { shapedFor } from "../../core/routing/shaping.ts";
import { demand } from "../../core/session/guard.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { type Edit, edited, editFields, editOf } from "../edits.ts";
import { count, cursorFor, FieldError, flag, input, nameOf, page, paging } from "../fields.ts";
import { checkChoice, choice, deathFilters, selectionOf, selector, toRead } from "../message-fields.ts";
import { timeText } from "../message-view.ts";
import { type Call, operation } from "../operation.ts";
import { actionFor, intercepted, reportOf, transfer, transferred } from "../transfers.ts";

const queue = nameOf("queue").optional().describe("the queue that holds them (default: every dead-letter queue)");

const group = z.object({
  queue: z.string().describe("the queue that holds them"),
  origin: z.string().describe("the queue or topic where they died"),
  subscription: z.string().nullable(),
  reason: z.string(),
  count,
  firstAt: z.iso.datetime().nullable().describe("when the first of them died"),
  lastAt: z.iso.datetime().nullable(),
  description: z.string().nullable().describe("what the consumer said of the last"),
});

function describe({ destination }: Queue, { death, count, firstAt }: DeathGroup): z.output<typeof group> {
  return {
    queue: destination.name,
    origin: death.origin.key,
    subscription: death.subscription ?? null,
    reason: death.reason,
    count,
    firstAt: firstAt === undefined ? null : timeText(firstAt),
    lastAt: death.at === undefined ? null : timeText(death.at),
    description: death.description ?? null,
  };
}

/** The queue that was named, or else all the dead-letter queues on which the caller may do this. */
async function queuesFor(action: Action, named: Destination | undefined, { host, access, slices }: Call) {
  if (named !== undefined) {
    for (const need of toRead(action, named)) demand(access, ...need);
    return [existingQueue(host, named)];
  }
  const all = await deadLetterQueues(host, slices);
  return all.filter(({ destination }) => toRead(action, destination).every((need) => access.allows(...need)));
}

function routeBack(letter: Message, death: DeathRecord, way: WayBack, session: Session, edit: Edit | undefined): Route {
  letter.destination = death.origin;
  const revived = letter.amended(withoutDeath(letter));
  let message = intercepted(edit === undefined ? revived : edited(revived, edit, session), session);
  if (death.sentTo !== undefined) {
    // Its consumer may go by the exchange and routing key that it first came with.
    message.destination = death.sentTo;
    message = message.amended(new Map());
  }
  const queues = way();
  for (const { policy } of queues) requireSchema(message, policy.schema, death.origin);
  return { message, postings: queues.map((queue) => ({ message: shapedFor(queue, message), queues: queue.alone })) };
}

export const deadLetterOperations = [
  operation({
    name: "deadLetters.list",
    summary: "count the dead letters, by where they died and why",
    permission: "filtered",
    changes: false,
    input: input({ queue, selector, ...deathFilters, ...paging(z.tuple([z.string(), z.string()])) }),
    output: page(group),
    http: { method: "GET", path: "/dead-letters" },
    cli: {
      command: ["dead-letters", "list"],
      columns: ["queue", "origin", "subscription", "reason", "count", "lastAt", "description"],
    },
    async handle({ queue: named, cursor: [firstQueue, afterKey] = ["", ""], limit, ...chosen }, call) {
      const { selector, only } = selectionOf(chosen, 0, call.host);
      const found: { queue: Queue; group: DeathGroup }[] = [];
      for (const queue of await queuesFor("browse", named, call)) {
        const { name } = queue.destination;
        if (name < firstQueue) continue;
        const query = { selector, only, after: name === firstQueue ? afterKey : "", limit: limit + 1 - found.length };
        for (const group of await groupDeaths(call.host, queue, call.slices, query)) found.push({ queue, group });
        if (found.length > limit) break;
      }
      const last = found[limit] && found[limit - 1];
      return {
        items: found.slice(0, limit).map(({ queue, group }) => describe(queue, group)),
        next: cursorFor(last && [last.queue.destination.name, last.group.key]),
      };
    },
  }),

  operation({
    name: "deadLetters.retry",
    summary: "send dead letters back to where they died",
    permission: "filtered",
    secretFields: ["body", "properties"],
    changes: true,
    isJob: true,
    takesJson: true,
    input: input({
      queue,
      ...choice,
      keep: flag.optional().describe("send copies, and leave the letters where they are"),
      ...editFields,
    }),
    output: transferred,
    http: { method: "POST", path: "/dead-letters/retry" },
    cli: { command: ["dead-letters", "retry"], report: reportOf("Sent back", "send back") },
    async handle(fields, call) {
      const { queue: named, keep = false } = fields;
      const edit = editOf(fields);
      checkChoice(fields);
      if (edit !== undefined && fields.ids?.length !== 1) throw new FieldError("ids", "must name one letter to edit");
      const event = keep ? "copied" : "retried";
      const sources = await queuesFor(actionFor(event), named, call);
      const ways = await WaysBack.survey(call.host, call.slices);

      return transfer(fields, call, {
        sources,
        event,
        fateOf(letter, session, skip) {
          const death = deathOf(letter, call.host);
          if (death === undefined) return skip("They do not say where they died.");
          const origin = quote(death.origin.key);
          if (letter.headers.properties.has(UNVERIFIED_PROPERTY)) {
            return skip(`Their sender wrote that they died in ${origin}, and may not send there.`);
          }
          if (!session.access.allows("send", death.origin)) return skip(`The caller may not send to ${origin}.`);
          try {
            const way = ways.find(death, letter);
            return (message) => routeBack(message, death, way, session, edit);
          } catch (error) {
            if (!(error instanceof BrokerError)) throw error;
            return skip(`There is no way back to ${origin}. ${error.message}`);
          }
        },
      });
    },
  }),
];
