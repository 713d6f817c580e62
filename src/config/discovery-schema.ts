import { isIP } from "node:net";
import type * as z from "zod";
import { isDnsServer } from "../client/transport/dns.ts";
import { faultInPublicUrl } from "./advertise.ts";
import { checkedBy, duration, flag, list, oneOrMore, section, text } from "./fields.ts";

const MIN_SECRET_LENGTH = 16;
const MAX_DNS_NAMES = 16;

function faultInDnsName(written: string): string | undefined {
  const fault = faultInPublicUrl(written, ["amqp+srv", "amqps+srv", "amqp", "amqps"]);
  if (fault !== undefined) return fault;
  const { protocol, port } = new URL(written);
  return protocol.endsWith("+srv:") && port !== "" ? "must have no port, since the SRV records give it" : undefined;
}

const dnsServer = text.refine((written) => isDnsServer(written, isIP), "must be an IP address, with or without a port");

const mdns = section({
  secret: text
    .min(MIN_SECRET_LENGTH, `must be at least ${MIN_SECRET_LENGTH} characters long`)
    .meta({ secret: true, description: "Signs announcements. Only brokers that share it find each other." }),
  interface: checkedBy((written) => (isIP(written) === 4 ? undefined : "must be an IPv4 address of this machine"))
    .optional()
    .meta({ values: "an IPv4 address", byDefault: "the default route's", description: "The interface to use." }),
});

export const discoverySchema = section({
  dns: oneOrMore(checkedBy(faultInDnsName), "a URL, or a list of them")
    .refine((names) => names.length <= MAX_DNS_NAMES, `must have at most ${MAX_DNS_NAMES} names`)
    .optional()
    .meta({
      byDefault: "none",
      description: "`amqp+srv://name` for SRV records, or `amqp://name:port` for A and AAAA. Or the same with `amqps`.",
    }),
  dnsServers: list(dnsServer)
    .optional()
    .meta({ values: "a list of addresses", byDefault: "the machine's", description: "The DNS servers to ask." }),
  postgres: flag.default(false).describe("Finds the other groups in the store's database."),
  mdns: mdns.optional().meta({ byDefault: "off", description: "Finds brokers on the local network." }),
  interval: duration({ min: "100ms", max: "1h" }).prefault("10s").describe("The pause between two looks."),
});

export type DiscoverySettings = z.output<typeof discoverySchema>;
