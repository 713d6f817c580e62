import { connectAsync } from "mqtt";
import { expect, onTestFinished, test } from "vitest";
import { startBroker } from "../../src/index.ts";
import { act, everyPage, fill, get, http, post } from "./support.ts";

const start = (config = {}) => startBroker({ store: "memory", listen: [{ port: 0 }], ...config });
const names = async (broker, target) => (await everyPage(broker, target)).flat().map(({ name }) => name);

test("queues are searched in either case, and sorted across pages with equals by name", async () => {
  await using broker = await start();
  for (const [name, count] of Object.entries({ "b.Orders": 2, "a.orders": 2, "c.orders": 10, mail: 3 }))
    await fill(broker, name, count);

  expect(await names(broker, "queues?limit=1&search=ORDER")).toEqual(["a.orders", "b.Orders", "c.orders"]);
  expect(await names(broker, "queues?limit=1&sort=ready")).toEqual(["c.orders", "mail", "a.orders", "b.Orders"]);
  expect(await names(broker, "queues?limit=2&sort=ready&search=.")).toEqual(["c.orders", "a.orders", "b.Orders"]);
  expect(await get(broker, "queues?sort=colour")).toMatchObject({ status: 400, field: "sort" });
});

test("subscriptions and topics are searched and sorted", async () => {
  await using broker = await start({ topics: { alerts: {} } });
  await act(broker, "topics/news/subscriptions/paper");
  await act(broker, "topics/prices/subscriptions/audit");
  await post(broker, "topics/prices/messages");
  await act(broker, "topics/prices/subscriptions/late");

  expect(await names(broker, "subscriptions?limit=1")).toEqual(["paper", "audit", "late"]);
  expect(await names(broker, "subscriptions?limit=1&sort=ready")).toEqual(["audit", "paper", "late"]);
  expect(await names(broker, "subscriptions?limit=1&search=PRICE")).toEqual(["audit", "late"]);
  expect(await names(broker, "subscriptions?limit=1&search=pap")).toEqual(["paper"]);
  expect(await names(broker, "topics?limit=1&sort=subscriptionCount")).toEqual(["prices", "news", "alerts"]);
  expect(await names(broker, "topics?limit=1&search=E")).toEqual(["alerts", "news", "prices"]);
  expect(await names(broker, "topics?limit=1&search=ew")).toEqual(["news"]);
});

test("a subscription has an age and rates, as a queue has", async () => {
  await using broker = await start();
  const { id } = await act(broker, "topics/prices/subscriptions/audit");
  await post(broker, "topics/prices/messages");
  const trends = { oldestAge: expect.any(Number), rates: { acknowledged: 0 } };

  expect(await get(broker, `subscriptions/${id}?series=true`)).toMatchObject(trends);
  expect((await get(broker, "subscriptions?series=true")).items).toMatchObject([trends]);
});

test("exchanges are searched and sorted", async () => {
  await using broker = await start({ queues: { orders: {} } });
  for (const name of ["shop.a", "shop.b"]) await http(broker, `PUT exchanges/${name}`);
  await act(broker, "exchanges/shop.b/bindings", { queue: "orders" });

  expect(await names(broker, "exchanges?limit=1&search=shop")).toEqual(["shop.a", "shop.b"]);
  expect(await names(broker, "exchanges?limit=1&search=shop&sort=bindingCount")).toEqual(["shop.b", "shop.a"]);
});

test("connections are searched, and each can be asked for by its id", async () => {
  await using broker = await start();
  for (const clientId of ["till-7", "van-2"]) {
    const client = await connectAsync(`mqtt://127.0.0.1:${broker.port}`, { clientId, reconnectPeriod: 0 });
    onTestFinished(() => client.endAsync(true));
  }

  const { items } = await get(broker, "connections?search=TILL");

  expect(items).toMatchObject([{ clientId: "till-7" }]);
  expect(await get(broker, `connections/${items[0].id}`)).toEqual(items[0]);
  expect(await get(broker, "connections/999")).toMatchObject({ status: 404 });
});
