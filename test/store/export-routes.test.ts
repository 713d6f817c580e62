import { expect, test } from "vitest";
import { takeAll } from "../client/support.ts";
import { exportLines, importLines, scratch, withBroker } from "./support.ts";

const routes = { r: { from: "queue:in", steps: [{ resequence: { by: { property: "n" } } }, { to: "queue:out" }] } };

test("a route carries on after an export and an import from where it was", async () => {
  const folder = scratch();
  const pass = (n) => async (client) => {
    await client.queue("in").send(`number ${n}`, { properties: { n } });
    // Had the route forgotten its place, it would wait 30 s for number 1.
    await expect.poll(() => takeAll(client.queue("out")), { timeout: 10_000 }).toMatchObject([{ body: `number ${n}` }]);
  };
  await withBroker(folder("old"), pass(1), { routes });
  const lines = await exportLines(folder("old"));
  expect(lines).toContainEqual(expect.objectContaining({ type: "route-state", route: "r", value: 2 }));

  await importLines(folder("new"), lines);
  await withBroker(folder("new"), pass(2), { routes });
});

test("any JSON that a route keeps, in any virtual host, comes out as it went in", async () => {
  const data = scratch()("data");
  const lines = [
    { type: "route-state", route: "r", part: "from", key: 'a "key"', value: { list: [1, null] } },
    { type: "route-state", vhost: "other", route: "r", part: "from", key: "", value: null },
  ];
  await importLines(data, lines);

  expect((await exportLines(data)).slice(1, -1)).toEqual(lines);
});
