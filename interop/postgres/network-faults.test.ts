import { expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { faultsInOrder, GROUP_FAULTS, startDatabases, startWorker } from "./faults.ts";
import { startNetwork } from "./network.ts";
import { PATIENTLY } from "./server.ts";

// Each program that is started has a listener for the exit.
process.setMaxListeners(20);

const SENDERS = 4;
const ROUNDS_BETWEEN_FAULTS = 40;

const restart =
  (name, signal) =>
  async ({ network }) => {
    await network.singles[name].end(signal);
    network.singles[name].start();
  };

/** For as long as it takes b to give the link up. */
const freeze =
  (name) =>
  async ({ network }) => {
    network.singles[name].signal("SIGSTOP");
    const isGivenUp = ({ items }) => items.some((link) => link.name === name && link.state === "down");
    await vi.waitUntil(() => network.get("b", "links").then(isGivenUp), PATIENTLY);
    network.singles[name].signal("SIGCONT");
  };

/** Those of a group strike b. */
const FAULTS = {
  ...GROUP_FAULTS,
  "kill a": restart("a", "SIGKILL"),
  "kill c": restart("c", "SIGKILL"),
  "stop a": restart("a", "SIGTERM"),
  "stop c": restart("c", "SIGTERM"),
  "freeze a": freeze("a"),
  "freeze c": freeze("c"),
  "cut a from b": ({ network }) => network.cut("a>b"),
  "cut b from c": ({ network }) => network.cut("b>c"),
};

// A freeze takes over 10 s, so the two run side by side, and each begins with its share of the kinds.
const SHAPES = [
  {
    shape: "chain",
    links: ["a>b", "b>c"],
    first: ["kill a", "cut b from c", "freeze the broker", "kill c"],
  },
  {
    shape: "ring",
    links: ["a>b", "b>c", "c>a"],
    first: ["cut a from b", "kill the broker", "freeze c", "crash the database"],
  },
];

for (const { shape, links, first } of SHAPES) {
  const faults = faultsInOrder(FAULTS, first);
  const timeout = faults.length * 40_000;

  test.concurrent(`through faults, a ${shape} keeps each message once`, { timeout }, async ({ onTestFailed }) => {
    await using store = await startDatabases(faults);
    await using network = await startNetwork(links, store.relay.url);
    onTestFailed(() => console.error(network.log()));
    await network.allUp();
    await using a = await connect(network.urls.a);
    await using b = await connect(network.urls.b);
    await using c = await connect(network.urls.c);
    const clients = { a, b, c };

    // The subscriptions only collect, and show what was stored. The queues are consumed all along.
    for (const [name, client] of Object.entries(clients)) {
      await (await client.topic("kept").subscribe({ durable: name })).close();
    }
    const orders = await startWorker(c.queue("orders"));
    const shared = [await startWorker(a.queue("shared")), await startWorker(b.queue("shared"))];
    // A trace asks every broker, and so waits until they have heard of the subscriptions.
    for (const name of "abcabc") await network.get(name, "messages/nothing/trace");

    const sent = [];
    let confirmed = 0;
    let isOver = false;
    const sending = Promise.all(
      Array.from({ length: SENDERS }, async () => {
        while (!isOver) {
          const id = sent.push(sent.length) - 1;
          await Promise.all([
            a.queue("orders").send({ id }),
            c.queue("shared").send({ id }),
            a.topic("kept").publish({ from: "a", id }),
            c.topic("kept").publish({ from: "c", id }),
          ]);
          confirmed++;
        }
      }),
    );

    for (const fault of faults) {
      await FAULTS[fault]({ ...store, network, group: network.group });
      await network.allUp();
      const goal = confirmed + ROUNDS_BETWEEN_FAULTS;
      const isFlowing = () => expect(orders.consumed.size, fault).toBeGreaterThan(goal);
      await Promise.race([sending, vi.waitFor(isFlowing, PATIENTLY)]);
    }
    isOver = true;
    await sending;
    await network.drained();

    const inOrder = (ids) => (shape === "chain" ? ids : ids.toSorted((one, other) => one - other));
    await vi.waitFor(() => expect(orders.consumed.size).toBe(sent.length), PATIENTLY);
    expect(inOrder([...orders.consumed])).toEqual(sent);
    expect(orders.unflaggedRepeats).toEqual([]);
    // Delivery counts start afresh on each broker, so with two consumers a repeat proves nothing.
    const sharedCount = () => new Set(shared.flatMap(({ consumed }) => [...consumed])).size;
    await vi.waitFor(() => expect(sharedCount()).toBe(sent.length), PATIENTLY);
    await network.drained();
    for (const [name, client] of Object.entries(clients)) {
      expect((await network.get(name, "subscriptions")).items, name).toMatchObject([{ ready: 2 * sent.length }]);
      const kept = { a: [], c: [] };
      for await (const { body } of await client.topic("kept").subscribe({ durable: name, prefetch: 1000 })) {
        kept[body.from].push(body.id);
        if (kept.a.length + kept.c.length === 2 * sent.length) break;
      }
      expect([inOrder(kept.a), inOrder(kept.c)], name).toEqual([sent, sent]);
    }
    console.log(`${shape}: ${faults.length} faults, ${4 * sent.length} messages`);
  });
}
