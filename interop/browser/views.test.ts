import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { runShop, SHOP_CONFIG } from "../../src/demo/shop.ts";
import { get, until } from "../../test/admin/support.ts";
import { startGuarded, urlFor } from "../../test/security/support.ts";
import { startTestBroker } from "../../test/support/index.ts";
import { openPage } from "./browser.ts";
import { addressOf, barriersIn, openAs, show, visitEveryView } from "./console.ts";

const MOST_BYTES_FOR_THE_FIRST_PAGE = 150_000;
const VIEWS_OF_ONE_THING = ["queues/*/messages/*", "topics/*/tail", "subscriptions/*", "exchanges/*", "trace/*"];

async function startShop() {
  const broker = await startTestBroker(SHOP_CONFIG);
  const closing = new AbortController();
  const running = runShop({ host: "127.0.0.1", port: broker.port }, closing.signal);
  onTestFinished(async () => {
    closing.abort();
    await Promise.all([running, broker.close()]);
  });
  await until(async () => (await get(broker, "queues/dlq.payments")).ready > 0);
  return broker;
}

test("the first page is small, and every view of the demo is free of errors and barriers in both themes", async () => {
  const page = await openPage();
  await page.goto(addressOf(await startShop()));
  await page.locator("canvas").first().waitFor();

  const loaded = await page.evaluate(() => performance.getEntries().map((entry) => entry.transferSize ?? 0));
  const bytes = loaded.reduce((sum, size) => sum + size);
  expect(bytes).toBeGreaterThan(10_000);
  expect(bytes).toBeLessThanOrEqual(MOST_BYTES_FOR_THE_FIRST_PAGE);

  const busiest = ["#/", "#/queues/invoices", "#/queues/dlq.payments/messages", "#/queues/reports/scheduled"];
  const kinds = await visitEveryView(page, [...busiest, "#/topics/orders.paid", "#/exchanges/shop"], async (hash) => {
    expect.soft(await barriersIn(page), hash).toEqual([]);
  });
  expect(kinds).toEqual(expect.arrayContaining([...VIEWS_OF_ONE_THING, "flow", "connections/*", "configuration"]));
}, 180_000);

test("names, headers and bodies that hold HTML or script stay text", async () => {
  const markup = `"'><b id=planted><img src=x onerror=alert(1)><script>alert(2)</script>`;
  const users = { root: { password: "root-secret" }, [markup]: { password: "x-secret", groups: [markup] } };
  const permissions = [{ user: ["root", markup], allow: "manage", on: "#" }];
  const wiring = { exchanges: { [markup]: {} }, bindings: [{ exchange: markup, queue: markup, key: markup }] };
  const broker = await startGuarded([], { name: markup, users, permissions, queues: { [markup]: {} }, ...wiring });
  await using client = await connect(urlFor(broker, { user: markup, password: "x-secret" }));
  const headers = { correlationId: markup, type: markup, contentType: "text/html", properties: { [markup]: markup } };
  await client.topic(markup).subscribe({ durable: markup });
  await client.topic(markup).publish(markup, headers);
  const queue = client.queue(markup);
  for (const delay of [0, 0, "1h"]) await queue.send(markup, { ...headers, delay });
  await (await queue.receive({ timeout: "10s" })).reject(markup);
  const page = await openAs(broker, "root");

  const name = encodeURIComponent(markup);
  const first = [`#/queues/dlq.${name}/messages`, `#/queues/${name}`, `#/topics/${name}`, `#/exchanges/${name}`];
  const showing = [];
  const kinds = await visitEveryView(page, first, async (hash) => {
    expect(await page.locator("#planted, main img[src=x], body script").count(), hash).toBe(0);
    if ((await page.locator("main").textContent()).includes(markup)) showing.push(hash.split(/[/?]/)[1]);
  });

  expect(kinds).toEqual(expect.arrayContaining(VIEWS_OF_ONE_THING));
  expect(showing).toEqual(
    expect.arrayContaining(["", "queues", "topics", "subscriptions", "exchanges", "dead-letters", "trace", "users"]),
  );
  await show(page, `#/queues/${name}/messages`);
  await page
    .getByRole("link", { name: /^Message \d+$/ })
    .first()
    .click();
  await page.getByRole("button", { name: "Text", exact: true }).click();
  expect(await page.getByRole("region", { name: "Body" }).textContent()).toBe(markup);
});

test("the page's policy stops a script that has got into it", async () => {
  const page = await openAs(await startGuarded(), "root", /Content Security Policy|status of 401/);

  const hasRun = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { textContent: "window.hasRun = true" }));
    return window.hasRun === true;
  });

  expect(hasRun).toBe(false);
});
