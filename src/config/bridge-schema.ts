import type * as z from "zod";
import { readBridgeUrl } from "./bridge-url.ts";
import { faultInEnd, faultInTemplate } from "./destination-names.ts";
import {
  checkedBy,
  choice,
  duration,
  flag,
  named,
  oneOrMore,
  orEmpty,
  orWord,
  section,
  text,
  whole,
} from "./fields.ts";
import { dialTlsSettings } from "./tls-schema.ts";

const url = checkedBy((written) => {
  const read = readBridgeUrl(written);
  return typeof read === "string" ? read : undefined;
});

const end = checkedBy(faultInEnd).meta({ values: "a destination or a pattern" });

const deadLetter = checkedBy((written) => {
  if (/^discard$|[{}]|^\/?topic[:/]/.test(written)) return "must name one queue, since a bridge discards nothing";
  return faultInTemplate(written, "queue");
}).meta({ values: "a queue" });

const retry = section({
  delay: duration({ min: "1ms", max: "1h" })
    .prefault("1s")
    .describe("The first wait before connecting again, or sending a refused message again. Each further one doubles."),
  max: duration({ min: "1ms", max: "1d" }).prefault("30s").describe("The longest wait."),
});

const bridge = section({
  direction: choice(["in", "out"]).describe("Whether messages come `in` from the other broker, or go `out` to it."),
  url: oneOrMore(url, "a URL, or a list of them").meta({
    secret: true,
    values: "a URL, or a list of them",
    description: "The other broker: `amqp://` (1.0), `amqp091://`, `mqtt://` or `stomp://`, with an `s` for TLS.",
  }),
  user: text.optional().meta({ byDefault: "the URL's", description: "The login there." }),
  password: text.optional().meta({ secret: true, byDefault: "the URL's", description: "Its password." }),
  tls: orEmpty(dialTlsSettings).optional(),
  vhost: text.default("/").describe("The virtual host here. The one there is the URL's path."),
  from: end.describe("The source."),
  to: end.optional().meta({
    byDefault: "the same as `from`",
    description: "The target. Its wildcards stand for what those of `from` matched.",
  }),
  address: text.optional().meta({
    byDefault: "made from `from` or `to`",
    description: "On AMQP 1.0 and STOMP: the other broker's own spelling of its end.",
  }),
  selector: text.optional().meta({ byDefault: "none", description: "Only messages that match it cross." }),
  maxInFlight: whole({ min: 1, max: 10_000 }).default(500).describe("How many messages may await their confirm."),
  retry: orEmpty(retry).prefault({}),
  maxAttempts: orWord(whole({ min: 1, max: 10_000 }), "unlimited")
    .default(10)
    .describe("After this many refusals by the target, a message goes to `deadLetter`."),
  deadLetter: deadLetter.optional().meta({
    byDefault: "`queue:dlq.bridge.NAME`",
    description: "The queue here for messages that cannot cross.",
  }),
  dedupByMessageId: flag
    .default(false)
    .describe("Coming `in`, a message with the id of a recent one is taken for a repeat, and dropped."),
  clientId: text.optional().meta({
    byDefault: "made from the store's id and the bridge's name",
    description: "Names the bridge to the other broker, and its subscription there.",
  }),
  heartbeat: duration({ min: "1s", max: "1h" })
    .prefault("15s")
    .describe("A connection is given up after twice this long in silence."),
  mqttVersion: choice(["3.1.1", "5"])
    .or(whole({ min: 5, max: 5 }).transform(() => "5" as const))
    .optional()
    .meta({ values: "`5` or `3.1.1`", byDefault: "`5`", description: "Version 3.1.1 carries nothing but the body." }),
});

export const bridges = orEmpty(named(bridge))
  .optional()
  .meta({ byDefault: "none", description: "[Bridges](bridges.md) to and from other brokers, by name." });

export type BridgeSettings = z.output<typeof bridge>;
