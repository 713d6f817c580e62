import { existingQueue } from "../../core/inspect/queues.ts";
import { reachesSomewhere } from "../../core/inspect/transfer.ts";
import { demand } from "../../core/session/guard.ts";
import { quote } from "../../message/errors.ts";
import { namesAnExchange } from "../../message/exchange-address.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { FieldError, input, nameOf, parsed } from "../fields.ts";
import { checkChoice, choice, toRead } from "../message-fields.ts";
import { type Operation, onName, operation } from "../operation.ts";
import { actionFor, intercepted, reportOf, transfer, transferred } from "../transfers.ts";

const target = parsed(parseDestination)
  .refine(({ isPattern }) => !isPattern, "must name one queue or topic, and not be a pattern")
  .describe("where they go: a queue (orders) or a topic (topic:prices)");

function sendingOn(verb: "move" | "copy", did: string): Operation {
  const event = verb === "move" ? "moved" : "copied";
  return operation({
    name: `messages.${verb}`,
    summary: `${verb} ready and scheduled messages to another queue, or to a topic`,
    permission: { of: ({ name, to }) => [...toRead(actionFor(event), name), ["send", to]] },
    changes: true,
    isJob: true,
    takesJson: true,
    input: input({ name: nameOf("queue"), to: target, ...choice }),
    output: transferred,
    http: { method: "POST", path: `/queues/{name}/${verb}` },
    cli: { command: ["messages", verb], report: reportOf(did, verb) },
    handle({ name, to, ...chosen }, call) {
      const { router, targets } = call.host;
      checkChoice(chosen);
      if (verb === "move" && to.key === name.key) throw new FieldError("to", "must not be the queue that they are in");
      if (namesAnExchange(to)) targets.checkExchange(to);
      else targets.checkExists(to);
      return transfer(chosen, call, {
        sources: [existingQueue(call.host, name)],
        event,
        fateOf: (_message, session, skip) => (message) => {
          demand(session.access, "send", to);
          message.destination = to;
          const route = router.route(intercepted(message.amended(new Map()), session), undefined, undefined);
          return reachesSomewhere(route) ? route : skip(`Nothing at ${quote(to.key)} would take them.`);
        },
      });
    },
  });
}

export const transferOperations = [
  sendingOn("move", "Moved"),
  sendingOn("copy", "Copied"),

  operation({
    name: "messages.delete",
    summary: "delete ready and scheduled messages",
    permission: onName("manage"),
    changes: true,
    isJob: true,
    takesJson: true,
    input: input({ name: nameOf("queue"), ...choice }),
    output: transferred,
    http: { method: "POST", path: "/queues/{name}/delete-messages" },
    cli: { command: ["messages", "delete"], report: reportOf("Deleted", "delete") },
    handle({ name, ...chosen }, call) {
      checkChoice(chosen);
      const sources = [existingQueue(call.host, name)];
      return transfer(chosen, call, { sources, event: "deleted", fateOf: () => "delete" });
    },
  }),
];
