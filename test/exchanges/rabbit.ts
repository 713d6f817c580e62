import amqplib from "amqplib";
import { onTestFinished } from "vitest";
import { startTestBroker } from "../support/index.ts";

export async function connectRabbit(broker) {
  const connection = await amqplib.connect(broker.url, { noDelay: true });
  connection.on("error", () => {});
  const openChannel = async () => (await connection.createConfirmChannel()).on("error", () => {});
  const channel = await openChannel();

  /** Resolves at the confirm. */
  const publish = (exchange, key, body, options = {}) =>
    new Promise((resolve, reject) => {
      channel.publish(exchange, key, Buffer.from(body), options, (error) => (error ? reject(error) : resolve(body)));
    });

  /** Takes all that the queue has now. */
  const takeAll = async (queue) => {
    const messages = [];
    for (let next = await channel.get(queue, { noAck: true }); next; next = await channel.get(queue, { noAck: true })) {
      messages.push(next);
    }
    return messages;
  };

  return {
    connection,
    channel,
    openChannel,
    publish,
    takeAll,
    bodiesIn: async (queue) => (await takeAll(queue)).map(({ content }) => String(content)),
    /** Declares a queue, and binds it. */
    async boundQueue(queue, exchange, key = "", bindingArguments = {}) {
      await channel.assertQueue(queue);
      await channel.bindQueue(queue, exchange, key, bindingArguments);
    },
    /** Runs the action on a channel of its own, which a refusal closes, and gives the refusal. */
    async refusalOf(action) {
      const error = await action(await openChannel()).then(
        () => new Error("It was not refused."),
        (refusal) => refusal,
      );
      return error.message;
    },
  };
}

export async function startWithRabbit(options = {}) {
  const broker = await startTestBroker(options);
  // Not waited for: a broker whose power was cut never finishes closing.
  onTestFinished(() => void broker.close());
  return { broker, ...(await connectRabbit(broker)) };
}
