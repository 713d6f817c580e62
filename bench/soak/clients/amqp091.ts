import type { Socket } from "node:net";
import { connect } from "amqplib";
import { type Client, HOST, type Place } from "./client.ts";

const TOPICS = "amq.topic";

async function open({ port, onBreak, onSocket }: Place) {
  const model = await connect(`amqp://${HOST}:${port}`, { noDelay: true });
  model.on("error", onBreak).on("close", onBreak);
  // With an error, so that amqplib stops its heartbeats.
  onSocket(() => (Reflect.get(model.connection, "stream") as Socket).destroy(new Error("dropped")));
  const channel = await model.createConfirmChannel();
  channel.on("error", onBreak);
  return {
    channel,
    async close() {
      // The connection's own close would overtake the channel's last acknowledgements.
      await channel.close();
      await model.close();
    },
  };
}

export const amqp091: Client = {
  async produce(place) {
    const { channel, close } = await open(place);
    const { kind, name, persistent } = place;
    return {
      send: (body) =>
        new Promise((resolve, reject) => {
          const settle = (error: unknown) => (error ? reject(error) : resolve());
          channel.publish(kind === "topic" ? TOPICS : "", name, body, { persistent }, settle);
        }),
      close,
    };
  },

  async consume(source, take) {
    const { channel, close } = await open(source);
    const name = { queue: source.name, topic: source.subscription, temporary: "" }[source.kind];
    const isTemporary = source.kind === "temporary";
    const { queue } = await channel.assertQueue(name, { durable: !isTemporary, exclusive: isTemporary });
    if (source.kind === "topic") await channel.bindQueue(queue, TOPICS, source.name);
    await channel.prefetch(50);
    await channel.consume(queue, (message) => {
      if (!message) return source.onBreak("The broker cancelled the consumer");
      const verdict = take(message.content);
      if (verdict === "accept") channel.ack(message);
      if (verdict === "retry") channel.nack(message);
    });
    return { temporaryName: queue, close };
  },
};
