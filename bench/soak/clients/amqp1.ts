import { once } from "node:events";
import type { Socket } from "node:net";
import container, { type Delivery, type EventContext } from "rhea";
import { type Client, HOST, type Place } from "./client.ts";

const UNTIL_DELETED = { durable: 2, expiry_policy: "never" };
const BREAKS = ["error", "protocol_error", "disconnected", "connection_close", "sender_close", "receiver_close"];

const addressOf = ({ kind, name }: Place): string => (kind === "topic" ? `topic://${name}` : name);

function open({ port, onBreak, onSocket }: Place, clientId?: string) {
  const options = { host: HOST, port, reconnect: false, tcp_no_delay: true };
  const connection = container.create_container({ id: clientId }).connect(options);
  for (const event of BREAKS) connection.on(event, () => onBreak(`${event}: ${JSON.stringify(connection.error)}`));
  onSocket(() => (connection.socket as Socket | undefined)?.destroy());
  return {
    connection,
    async close() {
      connection.close();
      await once(connection, "connection_close");
    },
  };
}

export const amqp1: Client = {
  async produce(place) {
    const { connection, close } = open(place);
    const sender = connection.open_sender(addressOf(place));
    const confirms = new Map<Delivery | undefined, () => void>();
    sender.on("accepted", ({ delivery }: EventContext) => {
      confirms.get(delivery)?.();
      confirms.delete(delivery);
    });
    sender.on("rejected", ({ delivery }: EventContext) => place.onBreak(JSON.stringify(delivery?.remote_state)));
    await once(sender, "sendable");
    return {
      send(body) {
        const delivery = sender.send({ durable: place.persistent, body: container.message.data_section(body) });
        return new Promise((resolve) => confirms.set(delivery, resolve));
      },
      close,
    };
  },

  async consume(source, take) {
    const { connection, close } = open(source, source.kind === "topic" ? source.subscription : undefined);
    const address = addressOf(source);
    const terminus = {
      queue: { address },
      topic: { address, ...UNTIL_DELETED },
      temporary: { address: "", dynamic: true },
    }[source.kind];
    const options = { name: source.subscription, source: terminus, autoaccept: false, credit_window: 50 };
    const receiver = connection.open_receiver(options);
    receiver.on("message", ({ message, delivery }: EventContext) => {
      // rhea merges different outcomes that it sends in one turn of the event loop, so each gets a turn.
      setImmediate(() => {
        const verdict = take(message?.body.content);
        if (verdict === "accept") delivery?.accept();
        if (verdict === "retry") delivery?.modified({ delivery_failed: true });
      });
    });
    await once(receiver, "receiver_open");
    return { temporaryName: receiver.source.address, close };
  },
};
