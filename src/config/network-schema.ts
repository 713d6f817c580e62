import * as z from "zod";
import { parseAddress } from "../client/transport/endpoint.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { parseSpan } from "../network/hours.ts";
import { MAX_MEMBERS } from "../network/limits.ts";
import { discoverySchema } from "./discovery-schema.ts";
import { attempt, checkedBy, list, oneOrMore, orEmpty, section, text } from "./fields.ts";
import { dialTlsSettings } from "./tls-schema.ts";

function parsedBy(parse: (written: string) => unknown, lead: string) {
  return checkedBy((written) => {
    const result = attempt(() => parse(written));
    return result instanceof BrokerError ? lead + result.message : undefined;
  });
}

function faultInZone(timeZone: string): string | undefined {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return undefined;
  } catch {
    return `must be a time zone such as Europe/Paris, not ${quote(timeZone)}`;
  }
}

const url = parsedBy((written) => parseAddress(written), "is not usable. ");
const patterns = () =>
  oneOrMore(parsedBy(parseDestination, "is not usable. "), "a pattern, or a list of them").optional();

const peer = section({
  url: oneOrMore(url, "a URL, or a list of them").meta({
    secret: true,
    values: "a URL, or a list of them",
    description: "`amqp://`, `amqps://`, `ws://` or `wss://`. A list is for the members of one group.",
  }),
  user: text.optional().meta({ byDefault: "the network's", description: "The login, unless the URL has one." }),
  password: text.optional().meta({ secret: true, byDefault: "none", description: "Its password." }),
  tls: orEmpty(dialTlsSettings).optional(),
  include: patterns().meta({ byDefault: "all", description: "Only these destinations cross this link." }),
  exclude: patterns().meta({ byDefault: "none", description: "These do not." }),
  hours: oneOrMore(parsedBy(parseSpan, ""), 'a span such as "22:00-06:00", or a list of them')
    .optional()
    .meta({ byDefault: "always", description: "When the link is open." }),
  timeZone: checkedBy(faultInZone).optional().meta({ byDefault: "the machine's", description: "That of `hours`." }),
});

const settings = section({
  peers: list(
    z
      .union([url.meta({ secret: true }), peer], "must be a URL, or a set of settings with one")
      .transform((written) => (typeof written === "string" ? peer.parse({ url: written }) : written)),
  )
    .refine((peers) => peers.length < MAX_MEMBERS, `must have fewer than ${MAX_MEMBERS}`)
    .default([])
    .meta({ byDefault: "none", description: "The brokers to dial: each a URL, or the settings below." }),
  user: text.optional().meta({ byDefault: "none", description: "The login at peers, listed or discovered." }),
  password: text.optional().meta({ secret: true, byDefault: "none", description: "Its password." }),
  tls: orEmpty(dialTlsSettings).optional(),
  include: patterns().meta({
    byDefault: "all",
    description: "Only these destinations cross any of this broker's links.",
  }),
  exclude: patterns().meta({ byDefault: "none", description: "These cross none." }),
  vhosts: list(text).default(["/"]).describe("The virtual hosts to link, each over a connection of its own."),
  discovery: orEmpty(discoverySchema).optional(),
}).superRefine(({ peers, tls }, context) => {
  for (const [index, one] of peers.entries()) {
    if ((one.tls ?? tls) === undefined || one.url.every((each) => /^(amqps|wss):/i.test(each))) continue;
    const message = "has settings for TLS, and so needs amqps:// or wss://";
    context.addIssue({ code: "custom", path: ["peers", index], message });
  }
});

export const network = orEmpty(settings)
  .optional()
  .meta({ byDefault: "none", description: "The [links](network.md) that this broker opens to others." });

export type NetworkSettings = z.output<typeof settings>;
