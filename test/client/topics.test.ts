import { describe, expect, test } from "vitest";
import { bodies, range, refusal, setUp, WAYS } from "./support.ts";

async function all(subscription) {
  const messages = [];
  for await (const message of subscription) messages.push(message);
  return messages;
}

describe.each(WAYS)("%s", (way) => {
  test("a subscriber gets what is published from then on, in one order across topics", async () => {
    const { client, other } = await setUp(way);
    await client.topic("prices.0").publish("too early");
    const subscription = await other.topic("prices.#").subscribe({ idleTimeout: 0 });
    await client.queue("prices.0").send("a queue of the same name");
    await Promise.all(range(1000).map((index) => client.topic(`prices.${index % 300}`).publish(index)));
    const messages = await all(subscription);
    expect(bodies(messages)).toEqual(range(1000));
    expect(messages[301].destination).toBe("topic:prices.1");
  });

  test("each subscriber gets its own copy of what its selector matches", async () => {
    const { client, other } = await setUp(way);
    const every = await other.topic("t").subscribe({ idleTimeout: 0 });
    const some = await other.topic("t").subscribe({ idleTimeout: 0, selector: "JMSType = 'b'" });
    for (const type of ["a", "b"]) await client.topic("t").publish(type, { type });
    expect([bodies(await all(every)), bodies(await all(some))]).toEqual([["a", "b"], ["b"]]);
  });

  test("a plain subscription's messages may be acknowledged, and cannot be put back", async () => {
    const { client } = await setUp(way);
    await using subscription = await client.topic("t").subscribe();
    expect(await subscription.receive()).toBeUndefined();
    await client.topic("t").publish("a");
    const message = await subscription.receive();
    await expect(message.retry()).rejects.toMatchObject(refusal("INVALID_ARGUMENT", "durable"));
    await message.ack();
    await subscription.close();
    await expect(subscription.receive()).rejects.toMatchObject(refusal("CLOSED"));
  });

  test("a durable subscription keeps what its client missed or did not acknowledge", async () => {
    const { client, other, another } = await setUp(way);
    const first = await other.topic("t").subscribe({ durable: "audit" });
    for (const body of ["acknowledged", "seen"]) await client.topic("t").publish(body);
    await (await first.receive()).ack();
    await first.receive();
    await other.close();
    await client.topic("t").publish("missed");
    const again = await (await another()).topic("t").subscribe({ durable: "audit", idleTimeout: 0 });
    expect(await all(again)).toMatchObject([
      { body: "seen", redelivered: true },
      { body: "missed", redelivered: false },
    ]);
  });

  test("subscribers who use one durable name share its messages", async () => {
    const { client, other } = await setUp(way);
    const subscribe = (who) => who.topic("t").subscribe({ durable: "audit" });
    const members = await Promise.all([client, client, other].map(subscribe));
    for (const body of range(3)) await client.topic("t").publish(body);
    for (const [index, member] of members.entries()) expect((await member.receive()).body).toBe(index);
    expect(await members[0].receive()).toBeUndefined();
    await expect(members[0].unsubscribe()).rejects.toMatchObject(refusal("IN_USE"));
  });

  test("unsubscribing deletes a durable subscription, also after its loop has ended", async () => {
    const { client } = await setUp(way);
    const topic = client.topic("t");
    const subscription = await topic.subscribe({ durable: "audit" });
    for (const body of range(2)) await topic.publish(body);
    for await (const _ of subscription) break;
    await subscription.unsubscribe();
    await topic.publish("unheard");
    expect(await (await topic.subscribe({ durable: "audit" })).receive()).toBeUndefined();
  });

  test("a bad subscription is refused when it is made", async () => {
    const { client } = await setUp(way);
    const topic = client.topic("t");
    await expect(topic.subscribe({ selector: "a ==" })).rejects.toMatchObject(refusal("INVALID_SELECTOR"));
    await expect(topic.subscribe({ durable: "a|b" })).rejects.toMatchObject(refusal("INVALID_ARGUMENT", "|"));
    await expect(topic.subscribe({ prefetch: -1 })).rejects.toMatchObject(refusal("INVALID_ARGUMENT", "prefetch"));
  });
});

test("a replay cannot start on a day that does not exist", async () => {
  const { client } = await setUp();

  await expect(client.topic("news").subscribe({ from: "2030-02-30T00:00Z" })).rejects.toThrow("cannot start from");
});

test("a callback or a bare timeout in place of the options is refused, not ignored", async () => {
  const { client } = await setUp();
  const [queue, topic] = [client.queue("jobs"), client.topic("news")];
  const subscription = await topic.subscribe();

  for (const call of [
    () => topic.subscribe(console.log),
    () => queue.consume(console.log),
    () => queue.browse(console.log),
    () => queue.receive(1000),
    () => subscription.receive("1s"),
  ]) {
    await expect(async () => call()).rejects.toMatchObject(refusal("INVALID_ARGUMENT", "must be an object"));
  }
});
