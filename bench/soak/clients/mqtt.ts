import { connect, type IClientOptions } from "mqtt";
import { type Client, HOST, type Place } from "./client.ts";

interface Dialect {
  readonly protocol: "mqtt" | "ws";
  readonly protocolVersion: 4 | 5;
  /** For persistent messages. Subscriptions are at QoS 1. */
  readonly publishQos: 1 | 2;
}

const SESSION_SECONDS = 3600;

function open({ protocol, protocolVersion }: Dialect, place: Place, session: IClientOptions = {}) {
  const { port, onBreak, onSocket } = place;
  const client = connect({ protocol, protocolVersion, host: HOST, port, reconnectPeriod: 0, ...session });
  client.on("error", onBreak).on("close", () => onBreak("The connection ended"));
  onSocket(() => client.end(true));
  return {
    client,
    connected: new Promise((resolve) => client.once("connect", resolve)),
    close: () => client.endAsync(),
  };
}

export const mqtt = (dialect: Dialect): Client => ({
  async produce(place) {
    const { client, connected, close } = open(dialect, place);
    await connected;
    const topic = place.kind === "topic" ? place.name : `$queue/${place.name}`;
    const qos = place.persistent ? dialect.publishQos : 0;
    return { send: async (body) => void (await client.publishAsync(topic, body, { qos })), close };
  },

  async consume(source, take) {
    const properties = { sessionExpiryInterval: SESSION_SECONDS };
    const session = { clientId: source.subscription, clean: false, properties };
    const { client, connected, close } = open(dialect, source, session);
    // An error is how MQTT.js is told to send no PUBACK.
    client.handleMessage = ({ payload }, done) => {
      done(take(Buffer.from(payload)) === "leave" ? new Error("left") : undefined);
    };
    await connected;
    await client.subscribeAsync(source.name, { qos: 1 });
    return { close };
  },
});
