import type { Table } from "./table-reader.ts";

export interface FieldTypes {
  bit: boolean;
  octet: number;
  short: number;
  long: number;
  longlong: number;
  shortstr: string;
  longstr: Uint8Array;
  table: Table;
}

export type Fields = Readonly<Record<string, keyof FieldTypes>>;

/** The id is the class in the upper 16 bits and the method in the lower, as the two stand in a frame. */
function define<const F extends Fields>(classId: number, methodId: number, fields: F) {
  return { id: (classId << 16) | methodId, fields };
}

const TUNE = { channelMax: "short", frameMax: "long", heartbeat: "short" } as const;
const REPLY = { replyCode: "short", replyText: "shortstr" } as const;
const CLOSE = { ...REPLY, classId: "short", methodId: "short" } as const;
const QUEUE = { ticket: "short", queue: "shortstr" } as const;
const EXCHANGE = { ticket: "short", exchange: "shortstr" } as const;
const ADDRESS = { exchange: "shortstr", routingKey: "shortstr" } as const;
const OPTIONS = { noWait: "bit", arguments: "table" } as const;
const LINK = { ticket: "short", destination: "shortstr", source: "shortstr", routingKey: "shortstr" } as const;
const DELIVERY = { deliveryTag: "longlong", redelivered: "bit", ...ADDRESS } as const;

/** AMQP 0-9-1's methods and RabbitMQ's additions, with their fields in wire order. */
export const METHODS = {
  "connection.start": define(10, 10, {
    versionMajor: "octet",
    versionMinor: "octet",
    serverProperties: "table",
    mechanisms: "longstr",
    locales: "longstr",
  }),
  "connection.start-ok": define(10, 11, {
    clientProperties: "table",
    mechanism: "shortstr",
    response: "longstr",
    locale: "shortstr",
  }),
  "connection.tune": define(10, 30, TUNE),
  "connection.tune-ok": define(10, 31, TUNE),
  "connection.open": define(10, 40, { virtualHost: "shortstr", capabilities: "shortstr", insist: "bit" }),
  "connection.open-ok": define(10, 41, { knownHosts: "shortstr" }),
  "connection.close": define(10, 50, CLOSE),
  "connection.close-ok": define(10, 51, {}),
  "connection.blocked": define(10, 60, { reason: "shortstr" }),
  "connection.unblocked": define(10, 61, {}),
  "connection.update-secret": define(10, 70, { newSecret: "longstr", reason: "shortstr" }),
  "connection.update-secret-ok": define(10, 71, {}),

  "channel.open": define(20, 10, { outOfBand: "shortstr" }),
  "channel.open-ok": define(20, 11, { channelId: "longstr" }),
  "channel.flow": define(20, 20, { active: "bit" }),
  "channel.flow-ok": define(20, 21, { active: "bit" }),
  "channel.close": define(20, 40, CLOSE),
  "channel.close-ok": define(20, 41, {}),

  "access.request": define(30, 10, { realm: "shortstr", rights: "octet" }),
  "access.request-ok": define(30, 11, { ticket: "short" }),

  "exchange.declare": define(40, 10, {
    ...EXCHANGE,
    type: "shortstr",
    passive: "bit",
    durable: "bit",
    autoDelete: "bit",
    internal: "bit",
    ...OPTIONS,
  }),
  "exchange.declare-ok": define(40, 11, {}),
  "exchange.delete": define(40, 20, { ...EXCHANGE, ifUnused: "bit", noWait: "bit" }),
  "exchange.delete-ok": define(40, 21, {}),
  "exchange.bind": define(40, 30, { ...LINK, ...OPTIONS }),
  "exchange.bind-ok": define(40, 31, {}),
  "exchange.unbind": define(40, 40, { ...LINK, ...OPTIONS }),
  "exchange.unbind-ok": define(40, 51, {}),

  "queue.declare": define(50, 10, {
    ...QUEUE,
    passive: "bit",
    durable: "bit",
    exclusive: "bit",
    autoDelete: "bit",
    ...OPTIONS,
  }),
  "queue.declare-ok": define(50, 11, { queue: "shortstr", messageCount: "long", consumerCount: "long" }),
  "queue.bind": define(50, 20, { ...QUEUE, ...ADDRESS, ...OPTIONS }),
  "queue.bind-ok": define(50, 21, {}),
  "queue.purge": define(50, 30, { ...QUEUE, noWait: "bit" }),
  "queue.purge-ok": define(50, 31, { messageCount: "long" }),
  "queue.delete": define(50, 40, { ...QUEUE, ifUnused: "bit", ifEmpty: "bit", noWait: "bit" }),
  "queue.delete-ok": define(50, 41, { messageCount: "long" }),
  "queue.unbind": define(50, 50, { ...QUEUE, ...ADDRESS, arguments: "table" }),
  "queue.unbind-ok": define(50, 51, {}),

  "basic.qos": define(60, 10, { prefetchSize: "long", prefetchCount: "short", global: "bit" }),
  "basic.qos-ok": define(60, 11, {}),
  "basic.consume": define(60, 20, {
    ...QUEUE,
    consumerTag: "shortstr",
    noLocal: "bit",
    noAck: "bit",
    exclusive: "bit",
    ...OPTIONS,
  }),
  "basic.consume-ok": define(60, 21, { consumerTag: "shortstr" }),
  "basic.cancel": define(60, 30, { consumerTag: "shortstr", noWait: "bit" }),
  "basic.cancel-ok": define(60, 31, { consumerTag: "shortstr" }),
  "basic.publish": define(60, 40, { ticket: "short", ...ADDRESS, mandatory: "bit", immediate: "bit" }),
  "basic.return": define(60, 50, { ...REPLY, ...ADDRESS }),
  "basic.deliver": define(60, 60, { consumerTag: "shortstr", ...DELIVERY }),
  "basic.get": define(60, 70, { ...QUEUE, noAck: "bit" }),
  "basic.get-ok": define(60, 71, { ...DELIVERY, messageCount: "long" }),
  "basic.get-empty": define(60, 72, { clusterId: "shortstr" }),
  "basic.ack": define(60, 80, { deliveryTag: "longlong", multiple: "bit" }),
  "basic.reject": define(60, 90, { deliveryTag: "longlong", requeue: "bit" }),
  "basic.recover-async": define(60, 100, { requeue: "bit" }),
  "basic.recover": define(60, 110, { requeue: "bit" }),
  "basic.recover-ok": define(60, 111, {}),
  "basic.nack": define(60, 120, { deliveryTag: "longlong", multiple: "bit", requeue: "bit" }),

  "confirm.select": define(85, 10, { noWait: "bit" }),
  "confirm.select-ok": define(85, 11, {}),

  "tx.select": define(90, 10, {}),
  "tx.select-ok": define(90, 11, {}),
  "tx.commit": define(90, 20, {}),
  "tx.commit-ok": define(90, 21, {}),
  "tx.rollback": define(90, 30, {}),
  "tx.rollback-ok": define(90, 31, {}),
};

export const BASIC_CLASS = 60;

export type MethodName = keyof typeof METHODS;

type Values<F extends Fields> = { readonly [Name in keyof F]: FieldTypes[F[Name]] };

export type ArgumentsOf<Name extends MethodName> = Values<(typeof METHODS)[Name]["fields"]>;

export type Method<Name extends MethodName = MethodName> = {
  [Each in Name]: { readonly name: Each } & ArgumentsOf<Each>;
}[Name];
