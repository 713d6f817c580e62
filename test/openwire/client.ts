import { once } from "node:events";
import { connect } from "node:net";
import { Inbox } from "../stomp/clients.ts";
import {
  decode,
  decodeBody,
  decodeMap,
  encodeBody,
  encodeMap,
  frame,
  MAGIC,
  QUEUE,
  TEMP_QUEUE,
  TOPIC,
} from "./wire.ts";

export const ACK = { delivered: 0, poison: 1, standard: 2, redelivered: 3, individual: 4, expired: 6 };
export const TX = { begin: 0, prepare: 1, commit: 2, commitPrepared: 3, rollback: 4, recover: 5, forget: 6, end: 7 };

export const queue = (name) => ({ type: QUEUE, name });
export const topic = (name) => ({ type: TOPIC, name });
export const texts = (messages) => messages.map((message) => message.body.text);
export const greeting = (version = 12, options = {}) =>
  frame({ type: 1, magic: MAGIC, version, options: encodeMap(options) });

const asDestination = (to) => (typeof to === "string" ? queue(to) : to);
let connections = 0;

/** Connects and logs in. `options` are those of WireFormatInfo; the rest is ConnectionInfo's. */
export async function connectOpenWire(broker, { version = 12, options = {}, ...login } = {}) {
  const client = await OpenWireClient.open(broker, { version, options, connectionId: login.connectionId });
  await client.logIn(login);
  return client;
}

/** Does on the wire what ActiveMQ's client does, but only when told. Requests reject with the exception. */
export class OpenWireClient {
  /** All that is neither a response nor a dispatch. */
  others = new Inbox();
  #consumers = new Map();
  #requests = new Map();
  #counter = 0;
  #sent = 0;
  #chunks = [];
  #bytes = 0;

  static async open(broker, { version = 12, options = {}, connectionId = `ID:test.host-${++connections}:1` } = {}) {
    const client = new OpenWireClient(
      connect({ port: broker.port, host: "127.0.0.1", noDelay: true }),
      version,
      connectionId,
    );
    await once(client.socket, "connect");
    client.socket.write(greeting(version, options));
    [client.offer, client.brokerInfo] = await client.others.take(2);
    return client;
  }

  constructor(socket, version, connectionId) {
    Object.assign(this, { socket, version, connectionId });
    this.producer = { type: 123, connection: connectionId, session: 1, value: 1 };
    this.closed = new Promise((resolve) => socket.once("close", resolve));
    socket.on("error", () => {});
    socket.on("data", (chunk) => this.#read(chunk));
  }

  write(command) {
    this.socket.write(frame({ id: ++this.#counter, ...command }, this.version));
  }

  request(command) {
    this.write({ ...command, sync: true });
    return new Promise((resolve, reject) => this.#requests.set(this.#counter, { resolve, reject }));
  }

  /** Resolves once the broker has dealt with all that was written, and has sent what that set off. */
  async settle() {
    for (let turn = 0; turn < 2; turn++) await this.request({ type: 22, ackType: ACK.delivered });
  }

  logIn(fields = {}) {
    const connectionId = { type: 120, value: this.connectionId };
    return this.request({ type: 3, clientId: this.connectionId, ...fields, connectionId });
  }

  logOut(lastDelivered = -1) {
    return this.request({ type: 12, object: { type: 120, value: this.connectionId }, lastDelivered });
  }

  /** The body is text, or as for `encodeBody`. */
  message(to, body, { properties, sequence = ++this.#sent, ...fields } = {}) {
    return {
      ...encodeBody(typeof body === "string" ? { text: body } : body),
      producer: this.producer,
      destination: asDestination(to),
      messageId: { type: 110, producer: this.producer, sequence },
      persistent: true,
      priority: 4,
      properties: properties && encodeMap(properties),
      ...fields,
    };
  }

  send(to, body, fields) {
    return this.request(this.message(to, body, fields));
  }

  sendAll(to, bodies, fields) {
    return Promise.all(bodies.map((body) => this.send(to, body, fields)));
  }

  async consume(from, { session = 1, value = ++this.#counter, ...fields } = {}) {
    const consumer = { type: 122, connection: this.connectionId, session, value };
    const ack = (ackType, last, more) =>
      this.write({ type: 22, consumer, ackType, last: last.messageId, count: 1, ...more });
    const inbox = Object.assign(new Inbox(), {
      ack: (last, more) => ack(ACK.standard, last, more),
      ackAs: ack,
      pull: (timeout) => this.write({ type: 20, consumer, timeout }),
      setPrefetch: (prefetch) => this.write({ type: 17, consumer, prefetch }),
      close: (lastDelivered = -1) => this.request({ type: 12, object: consumer, lastDelivered }),
    });
    this.#consumers.set(value, inbox);
    await this.request({ type: 5, consumer, destination: asDestination(from), prefetch: 1000, ...fields });
    return inbox;
  }

  /** All that waits in a queue, which stays there. */
  async browse(name) {
    const browser = await this.consume(name, { browser: true });
    const messages = [];
    for (let next = await browser.next(); next; next = await browser.next()) messages.push(next);
    await browser.close();
    return messages;
  }

  watchTemporaries() {
    return this.consume(topic("ActiveMQ.Advisory.TempQueue,ActiveMQ.Advisory.TempTopic"), { session: -1 });
  }

  async createTemporary(type = TEMP_QUEUE) {
    const destination = { type, name: `${this.connectionId}:${++this.#counter}` };
    await this.request({ type: 8, destination });
    return destination;
  }

  begin(tx = { type: 111, value: ++this.#counter, connectionId: { type: 120, value: this.connectionId } }) {
    this.write({ type: 7, tx, operation: TX.begin });
    return tx;
  }

  transact(operation, tx) {
    return this.request({ type: 7, tx, operation });
  }

  async [Symbol.asyncDispose]() {
    this.socket.end();
    await this.closed;
  }

  #read(chunk) {
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    while (this.#bytes >= 4) {
      const size = 4 + Buffer.concat(this.#chunks.slice(0, 4), 4).readInt32BE();
      if (this.#bytes < size) return;
      const all = this.#chunks.length === 1 ? this.#chunks[0] : Buffer.concat(this.#chunks);
      this.#chunks = [all.subarray(size)];
      this.#bytes -= size;
      this.#handle(decode(all.subarray(4, size), this.version));
    }
  }

  #handle(command) {
    const { type, message, exception } = command;
    if (type === 21) {
      const read = message && { body: decodeBody(message), properties: decodeMap(message.properties) };
      this.#consumers
        .get(command.consumer.value)
        .put(message && { ...message, ...read, redeliveries: command.redeliveries });
    } else if (command.answers === undefined) {
      this.others.put(command);
    } else if (exception) {
      this.#requests.get(command.answers).reject(new Error(`${exception.className}: ${exception.message}`));
    } else {
      this.#requests.get(command.answers)?.resolve(command);
    }
  }
}

/** JMSMessageID. */
export function idOf({ messageId: { text, producer, sequence } }) {
  return text ?? `${producer.connection}:${producer.session}:${producer.value}:${sequence}`;
}

/** What a client's duplicate audit goes by. */
export const identityOf = ({ messageId }) => idOf({ messageId: { ...messageId, text: null } });
