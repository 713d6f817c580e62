import { once } from "node:events";
import amqplib from "amqplib";
import { onTestFinished } from "vitest";
import { startTestBroker } from "../support/index.ts";

/** An amqplib connection that is dropped when the test ends. */
export async function connect(broker, options = {}) {
  const connection = await amqplib.connect({ hostname: "127.0.0.1", port: broker.port, ...options }, { noDelay: true });
  connection.on("error", () => {});
  onTestFinished(() => drop(connection));
  return connection;
}

/** Hangs up with no word. */
export function drop(connection) {
  connection.connection.stream.destroy(new Error("dropped"));
}

export async function openChannel(connection, { confirms = true } = {}) {
  const channel = await (confirms ? connection.createConfirmChannel() : connection.createChannel());
  return channel.on("error", () => {});
}

/** A broker, a connection, a channel with confirms, and the durable queue `q`. */
export async function setUp(config = {}) {
  const broker = await startTestBroker(config);
  // One whose power was cut can never finish closing.
  onTestFinished(() => void broker.close());
  const connection = await connect(broker);
  const channel = await openChannel(connection);
  await channel.assertQueue("q");
  return { broker, connection, channel };
}

/** Resolves at the ack, and rejects at a nack. */
export function publish(channel, exchange, key, body, options = {}) {
  return new Promise<void>((resolve, reject) => {
    channel.publish(exchange, key, Buffer.from(body), options, (error) => (error ? reject(error) : resolve()));
  });
}

export async function send(channel, queue, ...bodies) {
  await Promise.all(bodies.map((body) => publish(channel, "", queue, body, { persistent: true })));
}

/** Gathers deliveries; a cancel from the broker is `null`. */
export async function consume(channel, queue, options = {}) {
  const waiting = [];
  let wake = () => {};
  const onMessage = (message) => {
    waiting.push(message);
    wake();
  };
  const { consumerTag } = await channel.consume(queue, onMessage, options);
  const take = async (count) => {
    while (waiting.length < count) await new Promise<void>((resolve) => (wake = resolve));
    return waiting.splice(0, count);
  };
  return { consumerTag, waiting, take, next: async () => (await take(1))[0] };
}

export const texts = (messages) => messages.map((message) => message.content.toString());

/** Empties the queue with basic.get. */
export async function drain(channel, queue) {
  const messages = [];
  for (;;) {
    const message = await channel.get(queue, { noAck: true });
    if (!message) return messages;
    messages.push(message);
  }
}

/** Two round trips, after which all that the broker had for the channel has come. */
export async function settle(channel) {
  await channel.checkExchange("amq.direct");
  await channel.checkExchange("amq.direct");
}

/** Does something on a channel of its own, and gives the error with which the broker closes that. */
export async function refusal(connection, act) {
  const channel = await openChannel(connection, { confirms: false });
  const closed = once(channel, "error");
  await Promise.resolve(act(channel)).catch(() => {});
  return (await closed)[0];
}
