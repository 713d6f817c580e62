import { once } from "node:events";
import container, { type Delivery, type EventContext } from "rhea";
import { HOST, type Library } from "./library.ts";
import { posthorn } from "./posthorn.ts";

/** Only sends. Posthorn's client takes the jobs off again, to check them. */
export const rhea: Library = async (place) => {
  const reader = await posthorn(place);
  const options = { host: HOST, port: place.port, reconnect: false, tcp_no_delay: true };
  const connection = container.connect(options);
  const sender = connection.open_sender(place.name);
  const confirms = new Map<Delivery | undefined, (value?: unknown) => void>();
  sender.on("accepted", ({ delivery }: EventContext) => {
    confirms.get(delivery)?.();
    confirms.delete(delivery);
  });
  await once(sender, "sendable");
  return {
    add(job) {
      const body = container.message.data_section(Buffer.from(JSON.stringify(job)));
      const delivery = sender.send({ durable: true, content_type: "application/json", body });
      return new Promise((resolve) => confirms.set(delivery, resolve));
    },
    process: reader.process,
    async finish() {
      connection.close();
      await once(connection, "connection_close");
      return reader.finish();
    },
  };
};
