import { expect, test } from "vitest";
import { CoreRig } from "../support/core-rig.ts";

function sendNumbered(client, numbers, { producer = "p", to = "q" } = {}) {
  for (const number of numbers) client.send(to, `${producer}${number}`, { sequence: { producer, number } });
}

test("a send that its producer repeats is confirmed and dropped, a year and a crash later", async () => {
  const before = await CoreRig.start();
  sendNumbered(await before.connect(), [1, 2, 3]);
  await before.advance(365 * 86_400_000);

  const rig = await before.crash();
  const client = await rig.connect();
  sendNumbered(client, [2, 3, 4]);
  sendNumbered(client, [1], { producer: "other" });

  expect(await rig.takeAll("q")).toEqual(["p1", "p2", "p3", "p4", "other1"]);
  expect(client.confirmed).toBe(4);
});

test("a send that was refused is not taken for a repeat, though later ones arrived", async () => {
  const before = await CoreRig.start();
  const client = await before.connect();
  sendNumbered(client, [1]);
  sendNumbered(client, [2, 3], { to: "not.*.allowed" });
  sendNumbered(client, [4]);
  await before.settle();

  const rig = await before.crash();
  sendNumbered(await rig.connect(), [1, 2, 3, 4, 3, 2]);

  expect(await rig.takeAll("q")).toEqual(["p1", "p4", "p2", "p3"]);
});

test("a producer that has said goodbye leaves nothing in the store", async () => {
  const rig = await CoreRig.start();
  const client = await rig.connect();
  sendNumbered(client, [1]);
  expect([...rig.journal.values("sequences /")]).toHaveLength(1);
  client.session.forgetSequence("p");
  await rig.settle();
  expect([...(await rig.crash()).journal.values("sequences /")]).toEqual([]);
});
