import * as z from "zod";
import { type PlainArguments, sortedArguments } from "../core/declared/arguments.ts";
import { EXCHANGE_TYPES } from "../core/exchanges/exchange.ts";
import { BrokerError } from "../message/errors.ts";
import { attempt, choice, flag, list, named, orEmpty, section, text } from "./fields.ts";

/** As AMQP 0-9-1 has it. */
const MAX_NAME_BYTES = 255;

const fitsAmqp = (written: string): boolean => Buffer.byteLength(written) <= MAX_NAME_BYTES;
const TOO_LONG = `may have at most ${MAX_NAME_BYTES} bytes`;

export const exchangeName = text.refine(fitsAmqp, TOO_LONG);
export const routingKey = z.string("must be text").refine(fitsAmqp, TOO_LONG).meta({ values: "text" });

export const argumentTable = z
  .record(z.string(), z.unknown(), "must be a set of names with values")
  .transform((written, context): PlainArguments => {
    const plain = attempt(() => sortedArguments(written));
    if (!(plain instanceof BrokerError)) return plain;
    context.addIssue(`is not usable. ${plain.message}`);
    return z.NEVER;
  })
  .meta({ values: "names with values", byDefault: "none" });

const exchange = section({
  type: choice(EXCHANGE_TYPES).default("direct").describe("How it chooses among its bindings."),
  internal: flag.default(false).describe("Whether only other exchanges may send to it."),
  autoDelete: flag.default(false).describe("Whether it ends with its last binding, until the next reload or start."),
  arguments: argumentTable.prefault({}).describe("As a client would give them, such as `alternate-exchange`."),
});

const binding = section({
  exchange: exchangeName.describe("One under `exchanges`, or a built-in one such as `amq.topic`."),
  queue: text.optional().meta({ byDefault: "none", description: "Where it leads: a queue that `queues` declares." }),
  toExchange: exchangeName.optional().meta({ byDefault: "none", description: "In place of `queue`: an exchange." }),
  key: routingKey.default("").meta({ byDefault: "empty", description: "The routing key, or its pattern." }),
  arguments: argumentTable.prefault({}).describe("For a headers exchange, what to match."),
});

export const topologySettings = {
  exchanges: orEmpty(named(exchange)).optional().meta({ byDefault: "none", description: "Durable exchanges by name." }),
  bindings: list(binding)
    .optional()
    .meta({ byDefault: "none", description: "Bindings that last for as long as they are listed here." }),
};
