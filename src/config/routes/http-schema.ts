import * as z from "zod";
import { USER_PROPERTY } from "../../message/content.ts";
import { checkedBy, choice, duration, flag, list, oneOrMore, orEmpty, section, size, text, whole } from "../fields.ts";
import { dialTlsSettings } from "../tls-schema.ts";
import { computed, exactlyOneOf, routeFunction, value } from "./expression-schema.ts";
import { faultInAllowed, faultInHeader, faultInPath, faultInSecret, faultInUrl, HEADER_NAME } from "./http-faults.ts";

const path = checkedBy(faultInPath).describe("Where it is on the broker's listeners, such as `/orders`.");
const allow = oneOrMore(checkedBy(faultInAllowed), "the start of a URL, or a list of them");
const timeout = duration({ min: "1ms", max: "1h" });
const headerName = text.regex(HEADER_NAME, "must be the name of a header");
const tls = orEmpty(dialTlsSettings).optional();

const signature = section({
  secret: oneOrMore(text, "a secret, or a list of them").meta({
    secret: true,
    description: "`whsec_` and then base64. A list is for changing it without a gap.",
  }),
  header: headerName
    .optional()
    .describe("In place of Standard Webhooks: the header with the body's HMAC-SHA256. The secret is then any text."),
}).superRefine(({ secret, header }, context) => {
  const message = header === undefined ? secret.map(faultInSecret).find(Boolean) : undefined;
  if (message !== undefined) context.addIssue({ code: "custom", path: ["secret"], message });
});

const partOfRequest = section({ header: headerName.optional(), query: text.optional() }).check(
  exactlyOneOf(["header", "query"]),
);

export const httpSource = section({
  path,
  public: flag.default(false).describe("Anybody may post, with no login."),
  signature: signature.optional().describe("A post must be signed, and needs no login."),
  properties: z
    .record(z.string(), partOfRequest, "must be a set of properties, each with a header or a query under it")
    .refine((all) => !(USER_PROPERTY in all), `may not have ${USER_PROPERTY}, which is the checked login's`)
    .optional()
    .describe("Properties, each from a `header` or a parameter of the `query`."),
  reply: flag.default(false).describe("The answer is the route's reply."),
  timeout: timeout.prefault("30s").describe("How long to wait for the reply."),
  maxSize: size({ min: "1B", max: "1024GiB" }).optional().describe("The largest body. By default, any message's."),
  soap: flag.default(false).describe("Posts are SOAP 1.1 or 1.2, and the element in the body is the message."),
  wsdl: text.optional().meta({ isPath: true, description: "A file that is served at `?wsdl`." }),
})
  .refine((all) => !(all.public && all.signature), "may be public or have a signature, and not both")
  .refine(({ soap, wsdl }) => soap || wsdl === undefined, { path: ["wsdl"], error: "needs soap: true beside it" });

const headers = z
  .record(z.string(), value, "must be a set of headers, each with its value")
  .superRefine((all, context) => {
    for (const [name, written] of Object.entries(all)) {
      const message = faultInHeader(name, written);
      if (message !== undefined) context.addIssue({ code: "custom", path: [name], message });
    }
  });

const soapCall = section({
  // YAML reads 1.2 as a number.
  version: z
    .literal(["1.1", "1.2", 1.1, 1.2], "must be 1.1 or 1.2")
    .default("1.1")
    .transform((written) => String(written) as "1.1" | "1.2"),
  action: text
    .regex(/^[ !#-[\]-~]+$/, "must be a URI, with no quotes")
    .optional()
    .describe("The operation's `soapAction`."),
});

export const httpTarget = section({
  url: z
    .union(
      [checkedBy(faultInUrl), computed, routeFunction],
      "must be a URL, or have jsonata, xpath or property under it",
    )
    .meta({ secret: true, description: "One that is computed needs `allow`." }),
  allow: allow.optional().describe("All that a computed URL may name."),
  method: choice(["POST", "PUT", "PATCH", "DELETE", "GET"]).default("POST").describe("`GET` sends no body."),
  headers: headers.optional().meta({ secret: true, description: "Further headers, fixed or computed." }),
  user: text.optional().describe("For a Basic login."),
  password: text.optional().meta({ secret: true, description: "Its password." }),
  signature: signature.optional().describe("Signs each request."),
  soap: orEmpty(soapCall).optional().describe("Sends the message in an envelope."),
  timeout: timeout.prefault("30s").describe("For the whole of one attempt."),
  retryOn: list(whole({ min: 300, max: 599 }))
    .default([])
    .describe("Statuses that are tried again, beside 408, 409, 425, 429 and 5xx."),
  maxReplySize: size({ min: "1B", max: "64MiB" }).prefault("16MiB").describe("The largest answer that is read."),
  tls,
})
  .refine(({ url, allow }) => typeof url === "string" || allow !== undefined, {
    path: ["url"],
    error: "is computed, so it needs allow beside it, to list what it may name",
  })
  .refine(({ user, password }) => user !== undefined || password === undefined, "needs user beside password")
  .refine(({ soap, method }) => soap === undefined || method === "POST", "must have the method POST for soap");

export const websubTarget = section({
  path,
  allow: allow.describe("All that a subscriber's callback may name."),
  url: checkedBy(faultInUrl)
    .refine((written) => !/[?#@]/.test(written), "must have no login, query or fragment")
    .optional()
    .describe("The hub as subscribers reach it. By default, the address that each asked at."),
  public: flag.default(false).describe("Anybody may subscribe, with no login."),
  lease: duration({ min: "1s", max: "365d" })
    .prefault("10d")
    .describe("The longest lease, and that of a subscriber who asks for none."),
  maxSubscriptions: whole({ min: 1, max: 10_000 }).default(1000).describe("Further ones are refused."),
  timeout: timeout.prefault("15s").describe("For one call to a subscriber."),
  tls,
});

export type HttpSourceSettings = z.output<typeof httpSource>;
export type HttpTargetSettings = z.output<typeof httpTarget>;
export type SignatureSettings = z.output<typeof signature>;
export type WebSubSettings = z.output<typeof websubTarget>;
