import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import rhea from "rhea";
import { onTestFinished } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startTestBroker } from "../support/index.ts";

export const WAYS = ["in process", "over TCP", "over WebSocket"];

function addressFor(way: string, broker) {
  if (way === "in process") return broker;
  return way === "over TCP" ? broker.url : `ws://127.0.0.1:${broker.port}`;
}

/** A broker and two clients, which all go when the test ends. */
export async function setUp(way = "over TCP", config = {}) {
  const broker = await startTestBroker(config);
  onTestFinished(() => broker.close());
  const another = async (options = {}) => {
    const client = await connect(addressFor(way, broker), options);
    onTestFinished(() => client.close());
    return client;
  };
  return { broker, client: await another(), other: await another(), another };
}

export const range = (count: number) => Array.from({ length: count }, (_, index) => index);
export const bodies = (messages) => messages.map((message) => message.body);
export const sendAll = (queue, all, options?) => Promise.all(all.map((body) => queue.send(body, options)));
export const refusal = (code: string, text = "") => ({ name: "BrokerError", code, message: containing(text) });

const containing = (text: string) => ({ asymmetricMatch: (actual) => actual.includes(text), toString: () => text });

/** Takes and acknowledges all that a queue holds now. */
export async function takeAll(queue) {
  const messages = [];
  for await (const message of queue.consume({ idleTimeout: 0 })) {
    messages.push(message);
    await message.ack();
  }
  return messages;
}

/** Resolves once the broker has acted on all that this client has said, and its answers are back. */
export async function roundTrip(client) {
  await client.queue("nothing").receive();
}

export async function listen(server) {
  if (!server.listening) await once(server, "listening");
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return { url: `amqp://127.0.0.1:${server.address().port}`, port: server.address().port, cut };
}

/** Stands between a client and the broker, and can stop passing bytes on, or hang up. */
export async function startProxy(broker) {
  const state = { frozen: false, chunksFromClient: 0, bytesFromBroker: 0, withheld: [], toClient: undefined };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = dial({ host: "127.0.0.1", port: broker.port, noDelay: true }).on("error", () => {});
    client.on("data", (chunk) => {
      state.chunksFromClient++;
      if (!state.frozen) upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      state.bytesFromBroker += chunk.length;
      if (state.frozen) state.withheld.push(chunk);
      else client.write(chunk);
    });
    state.toClient = client;
    client.on("close", () => upstream.destroy());
    upstream.on("close", () => client.destroy());
  });
  return Object.assign(state, await listen(server.listen(0, "127.0.0.1")));
}

/** Another AMQP 1.0 server, to be strict or awkward where the broker is not. */
export async function startRheaServer(options = {}) {
  const container = rhea.create_container();
  container.sasl_server_mechanisms.enable_anonymous();
  container.on("disconnected", () => {});
  container.on("receiver_open", ({ receiver }) => receiver.set_target(receiver.target));
  return { container, ...(await listen(container.listen({ host: "127.0.0.1", port: 0, ...options }))) };
}

export async function connectRhea(broker) {
  const connection = rhea.create_container().connect({ host: "127.0.0.1", port: broker.port, reconnect: false });
  connection.on("disconnected", () => {}).on("connection_error", () => {});
  await once(connection, "connection_open");
  return {
    async send(address: string, message) {
      const sender = connection.open_sender(address);
      await once(sender, "sendable");
      sender.send(message);
      await once(sender, "accepted");
    },
    async receive(address: string) {
      const receiver = connection.open_receiver({ source: address, credit_window: 0 });
      receiver.add_credit(1);
      return (await once(receiver, "message"))[0].message;
    },
  };
}
