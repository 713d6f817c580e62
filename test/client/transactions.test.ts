import { describe, expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { bodies, range, refusal, sendAll, setUp, startProxy, takeAll, WAYS } from "./support.ts";

describe.each(WAYS)("%s", (way) => {
  test("sends and acknowledgements take effect together, at the commit", async () => {
    const { client, other } = await setUp(way);
    const subscription = await other.topic("t").subscribe();
    await client.queue("in").send("order");
    const message = await client.queue("in").receive();
    const result = await client.transaction(async (tx) => {
      tx.ack(message);
      await tx.queue("out").send("invoice");
      await tx.topic("t").publish("news");
      expect([await other.queue("out").receive(), await subscription.receive()]).toEqual([undefined, undefined]);
      return 42;
    });
    expect(result).toBe(42);
    await client.close();
    expect(bodies([await other.queue("out").receive(), await subscription.receive()])).toEqual(["invoice", "news"]);
    expect(await other.queue("in").receive()).toBeUndefined();
  });

  test("throwing drops the sends, and the message comes again", async () => {
    const { client } = await setUp(way);
    await client.queue("in").send("order");
    const message = await client.queue("in").receive();
    const work = async (tx) => {
      tx.ack(message);
      await tx.queue("out").send("invoice");
      throw new Error("out of stock");
    };
    await expect(client.transaction(work)).rejects.toThrow("out of stock");
    await expect(message.ack()).rejects.toMatchObject(refusal("INVALID_ARGUMENT"));
    expect(await client.queue("in").receive()).toMatchObject({ body: "order", redelivered: true });
    expect(await client.queue("out").receive()).toBeUndefined();
  });

  test("the commit waits for sends that were not awaited", async () => {
    const { client } = await setUp(way);
    await client.transaction((tx) => void sendAll(tx.queue("q"), range(1000)));
    expect(bodies(await takeAll(client.queue("q")))).toEqual(range(1000));
  });

  test.each([
    ["the broker", (tx) => tx.queue("$temp.gone").send("b")],
    ["the client", (tx) => tx.queue("q").send("b", { priority: 10 })],
  ])("a send that %s refuses rolls back the rest, even unawaited", async (_, failingSend) => {
    const { client } = await setUp(way);
    const work = async (tx) => {
      await tx.queue("q").send("a");
      failingSend(tx);
    };
    await expect(client.transaction(work)).rejects.toMatchObject(refusal("TRANSACTION_ROLLED_BACK"));
    expect(await client.queue("q").receive()).toBeUndefined();
  });

  test("transactions that overlap on one client are independent", async () => {
    const { client } = await setUp(way);
    const work = (body) => async (tx) => {
      await tx.queue("q").send(body);
      if (body % 2 === 1) throw new Error("odd");
    };
    await Promise.allSettled(range(6).map((body) => client.transaction(work(body))));
    expect(bodies(await takeAll(client.queue("q"))).sort()).toEqual([0, 2, 4]);
  });

  test("a transaction refuses another client's message, and any use after its end", async () => {
    const { client, other } = await setUp(way);
    await other.queue("q").send("a");
    const foreign = await other.queue("q").receive();
    await expect(client.transaction((tx) => tx.ack(foreign))).rejects.toMatchObject(refusal("INVALID_ARGUMENT"));
    const ended = await client.transaction((tx) => tx);
    await expect(ended.queue("q").send("b")).rejects.toMatchObject(refusal("CLOSED", "has ended"));
  });
});

test("without reconnection, a transaction that is cut off is called rolled back only if the commit was never sent", async () => {
  const { broker } = await setUp();
  const proxy = await startProxy(broker);

  await using early = await connect(proxy.url, { reconnect: false });
  const cutBefore = early.transaction(async () => {
    proxy.cut();
    await early
      .queue("q")
      .receive()
      .catch(() => {});
  });
  await expect(cutBefore).rejects.toMatchObject(refusal("TRANSACTION_ROLLED_BACK", "Lost the connection"));

  await using late = await connect(proxy.url, { reconnect: false });
  const cutDuring = late.transaction(() => {
    proxy.frozen = true;
    setImmediate(proxy.cut);
  });
  await expect(cutDuring).rejects.toMatchObject(refusal("CONNECTION_FAILED", "may or may not"));
});

test("a transaction may acknowledge a message that needs none, even after its subscription has closed", async () => {
  const { client } = await setUp();
  const subscription = await client.topic("t").subscribe();
  await client.topic("t").publish("news");
  const message = await subscription.receive({ timeout: "5s" });
  await subscription.close();

  await client.transaction((tx) => tx.ack(message) ?? tx.queue("out").send(message.body));

  expect(bodies(await takeAll(client.queue("out")))).toEqual(["news"]);
});
