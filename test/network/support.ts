import { createServer, connect as dial } from "node:net";
import { onTestFinished } from "vitest";
import { connect } from "../../src/client/index.ts";
import { MemoryLog } from "../../src/store/log/memory-log.ts";
import { get, http, until } from "../admin/support.ts";
import { listen } from "../client/support.ts";
import { startTestBroker } from "../support/index.ts";

export const PAIR = ["a>b"];
export const CHAIN = ["a>b", "b>c"];
export const RING = ["a>b", "b>c", "c>a"];

/** Leads to wherever the broker is now. It can be cut, and can swallow what either end says. */
async function startWire(portOfTarget: () => number | undefined) {
  const wire = { isOpen: true, losesAnswers: false, losesRequests: false };
  const server = createServer({ noDelay: true }, (client) => {
    const port = portOfTarget();
    if (!wire.isOpen || port === undefined) return client.destroy();
    const upstream = dial({ host: "127.0.0.1", port, noDelay: true }).on("error", () => {});
    client.on("data", (chunk) => wire.losesRequests || upstream.write(chunk));
    upstream.on("data", (chunk) => wire.losesAnswers || client.write(chunk));
    client.on("close", () => upstream.destroy());
    upstream.on("close", () => client.end());
  });
  return Object.assign(wire, await listen(server.listen(0, "127.0.0.1")));
}

/**
 * Brokers named by letters. `a>b` means that a dials b. `settings` has more for a broker under its name, and for a link
 * under `a>b`.
 */
export async function startNetwork(links: string[], settings = {}) {
  const names = [...new Set(links.flatMap((link) => link.split(">")))];
  const brokers = {};
  const logs = Object.fromEntries(names.map((name) => [name, new MemoryLog()]));
  const wires = {};
  for (const link of links) wires[link] = await startWire(() => brokers[link.split(">")[1]]?.port);
  const wiresOf = (name) => links.filter((link) => link.split(">").includes(name)).map((link) => wires[link]);

  const start = async (name) => {
    const dialled = links.filter((link) => link.startsWith(`${name}>`));
    const peers = dialled.map((link) => ({ url: wires[link].url, ...settings[link] }));
    const own = { ...settings.all, ...settings[name] };
    brokers[name] = await startTestBroker({ name, log: logs[name], ...own, network: { peers, ...own.network } });
  };
  for (const name of names) await start(name);
  onTestFinished(() => Promise.all(Object.values(brokers).map((broker) => broker?.close())));

  const linksOf = async (name) => (await get(brokers[name], "links")).items;
  const network = {
    brokers,
    wires,
    start,
    linksOf,
    link: async (from, to) => (await linksOf(from)).find(({ name }) => name === to),
    depth: async (name, queue) => (await get(brokers[name], `queues/${queue}`)).ready ?? 0,

    async client(name, options = {}) {
      const client = await connect(brokers[name], options);
      onTestFinished(() => client.close().catch(() => {}));
      return client;
    },

    /** Resolves once each broker has heard all that the others have to say: a trace asks them all, and waits. */
    async inStep() {
      const running = Object.values(brokers).filter(Boolean);
      for (const broker of [...running, ...running]) await http(broker, "GET messages/nothing/trace");
    },

    async allUp() {
      for (const name of names) {
        const count =
          new Set(links.map((link) => link.split(">")).flatMap((ends) => (ends.includes(name) ? ends : []))).size - 1;
        await until(async () => {
          const up = (await linksOf(name)).filter(({ state }) => state === "up");
          return up.length === count && up.flatMap(({ reaches }) => reaches).length === names.length - 1;
        });
      }
      await network.inStep();
    },

    /** Resolves once nothing is on its way, with how many messages have crossed a link. */
    async quiet() {
      const count = async (field) => {
        const all = await Promise.all(names.filter((name) => brokers[name]).map(linksOf));
        return all.flat().reduce((sum, link) => sum + link[field], 0);
      };
      return until(async () => {
        const before = await count("received");
        await network.inStep();
        return (await count("waiting")) === 0 && (await count("received")) === before && { crossings: before };
      });
    },

    async cut(link) {
      const [from, to] = link.split(">");
      wires[link].isOpen = false;
      wires[link].cut();
      for (const ends of [
        [from, to],
        [to, from],
      ])
        await until(async () => (await network.link(...ends)).state === "down");
    },

    mend(link) {
      Object.assign(wires[link], { isOpen: true, losesAnswers: false, losesRequests: false });
      return network.allUp();
    },

    /** As a power cut: only what was durable is there when it starts again. */
    async crash(name) {
      const broker = brokers[name];
      brokers[name] = undefined;
      logs[name] = logs[name].crash();
      for (const wire of wiresOf(name)) wire.cut();
      void broker.close().catch(() => {});
    },
  };
  if (settings.waits !== false) await network.allUp();
  return network;
}

/** The bodies of the next `count` messages, each of which is acknowledged. */
export async function take(messages, count: number) {
  const taken = [];
  for (const iterator = messages[Symbol.asyncIterator](); taken.length < count; ) {
    const { value } = await iterator.next();
    taken.push(value.ack().then(() => value.body));
  }
  return Promise.all(taken);
}

/** Acknowledges all that comes, and keeps the bodies. */
export function collect(messages) {
  const got = [];
  const run = async () => {
    for await (const message of messages) {
      got.push(message.body);
      void message.ack().catch(() => {});
    }
  };
  run().catch(() => {});
  return got;
}
