interface ProtocolFacts {
  readonly title: string;
  /** First bytes that make a broker answer, which shows that it serves and does not merely listen. */
  readonly greeting: string;
}

/** By loadgen's name for each. OpenWire is spoken by the JMS driver. */
export const PROTOCOLS = {
  amqp1: { title: "AMQP 1.0", greeting: "AMQP\x03\x01\x00\x00" },
  amqp091: { title: "AMQP 0-9-1", greeting: "AMQP\x00\x00\x09\x01" },
  stomp: { title: "STOMP", greeting: "CONNECT\naccept-version:1.2\nhost:/\n\n\x00" },
  mqtt: { title: "MQTT", greeting: "\x10\x0d\x00\x04MQTT\x04\x02\x00\x00\x00\x01b" },
  openwire: { title: "OpenWire", greeting: "\0\0\0\x16\x01ActiveMQ\0\0\0\x0c\x01\0\0\0\x04\0\0\0\0" },
  nats: { title: "NATS", greeting: "PING\r\n" },
} as const satisfies Record<string, ProtocolFacts>;

export type Protocol = keyof typeof PROTOCOLS;
