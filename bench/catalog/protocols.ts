interface ProtocolFacts {
  readonly title: string;
  /** First bytes that make a broker answer, which shows that it serves and does not merely listen. */
  readonly greeting: string;
  /** Not a protocol but a Node library, which the job driver runs. */
  readonly library?: boolean;
  /** Spoken by the JMS driver. */
  readonly jms?: boolean;
  /** What loadgen and the `peers` script call it, if not by its id. */
  readonly wireName?: string;
}

const AMQP1_GREETING = "AMQP\x03\x01\x00\x00";
const AMQP091_GREETING = "AMQP\x00\x00\x09\x01";
const OPENWIRE_GREETING = "\0\0\0\x16\x01ActiveMQ\0\0\0\x0c\x01\0\0\0\x04\0\0\0\0";
const CORE_PING = "ARTEMIS\0\0\0\x11\x0a\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xea\x60";
// Asks whether it speaks TLS.
const POSTGRES_GREETING = "\0\0\0\x08\x04\xd2\x16\x2f";

/** By the id that `--protocol` takes. */
export const PROTOCOLS = {
  amqp1: { title: "AMQP 1.0", greeting: AMQP1_GREETING },
  amqp091: { title: "AMQP 0-9-1", greeting: AMQP091_GREETING },
  stomp: { title: "STOMP", greeting: "CONNECT\naccept-version:1.2\nhost:/\n\n\x00" },
  mqtt: { title: "MQTT", greeting: "\x10\x0d\x00\x04MQTT\x04\x02\x00\x00\x00\x01b" },
  "openwire-loadgen": { title: "OpenWire", greeting: OPENWIRE_GREETING, wireName: "openwire" },
  openwire: { title: "OpenWire by JMS client", greeting: OPENWIRE_GREETING, jms: true },
  core: { title: "Artemis Core", greeting: CORE_PING, jms: true },
  perftest: { title: "AMQP 0-9-1 by PerfTest", greeting: AMQP091_GREETING },
  nats: { title: "NATS", greeting: "PING\r\n" },
  client: { title: "posthorn/client", greeting: AMQP1_GREETING, library: true },
  rhea: { title: "rhea", greeting: AMQP1_GREETING, library: true },
  bullmq: { title: "BullMQ", greeting: "PING\r\n", library: true },
  pgboss: { title: "pg-boss", greeting: POSTGRES_GREETING, library: true },
} as const satisfies Record<string, ProtocolFacts>;

export type Protocol = keyof typeof PROTOCOLS;

export const isLibrary = (protocol: Protocol): boolean => "library" in PROTOCOLS[protocol];
export const isJms = (protocol: Protocol): boolean => "jms" in PROTOCOLS[protocol];

export function wireNameOf(protocol: Protocol): string {
  const facts: ProtocolFacts = PROTOCOLS[protocol];
  return facts.wireName ?? protocol;
}
