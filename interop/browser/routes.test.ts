import { expect, onTestFinished, test } from "vitest";
import { post } from "../../test/admin/support.ts";
import { startTestBroker } from "../../test/support/index.ts";
import { openPage } from "./browser.ts";
import { addressOf, barriersIn, show } from "./console.ts";

test("a route is one node in the flow map, which leads to its counts and last error", async () => {
  const routes = {
    triage: { from: "requests", steps: [{ validate: { that: "amount > 0" } }, { delay: "1ms" }, { to: "paris" }] },
    clock: { from: { timer: { every: "1h" } }, steps: [{ to: "ticks" }] },
  };
  const broker = await startTestBroker({ routes });
  // It must outlast the page, which keeps asking.
  onTestFinished(() => broker.close());
  await post(broker, "queues/requests/messages");
  const page = await openPage();
  await page.goto(addressOf(broker));

  await show(page, "#/flow");
  await page.locator(".kind-endpoint", { hasText: "timer" }).waitFor();
  expect(await page.locator(".kind-queue", { hasText: "$routes" }).count()).toBe(0);
  await page.locator(".kind-route", { hasText: "triage" }).click();

  await page.getByRole("row").filter({ hasText: "triage" }).getByText('does not meet "amount > 0"').waitFor();
  expect(await barriersIn(page)).toEqual([]);
});
