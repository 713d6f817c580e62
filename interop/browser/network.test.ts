import { expect, onTestFinished, test } from "vitest";
import { startTestBroker } from "../../test/support/index.ts";
import { expectLinked } from "../../test/support/linked.ts";
import { openPage } from "./browser.ts";
import { addressOf, barriersIn, show } from "./console.ts";

test("links and bridges show with their states, and in the flow map, which leads to them", async () => {
  await using lyon = await startTestBroker({ name: "lyon" });
  await using old = await startTestBroker({ name: "old" });
  const bridges = {
    migration: { direction: "in", url: old.url, from: "queue:invoices" },
    archive: { direction: "out", url: old.url, from: "queue:receipts" },
  };
  const paris = await startTestBroker({ name: "paris", network: { peers: [lyon.url] }, bridges });
  // It must outlast the page, which keeps asking.
  onTestFinished(() => paris.close());
  const page = await openPage();
  await page.goto(addressOf(paris));
  await expectLinked(paris, lyon, "lyon");

  await show(page, "#/flow");
  await page.locator(".kind-bridge", { hasText: "migration" }).waitFor();
  await page.locator(".kind-bridge", { hasText: "archive" }).waitFor();
  await page.locator(".kind-link", { hasText: "lyon" }).first().click();

  const row = (table, text) => page.getByRole("table", { name: table }).getByRole("row").filter({ hasText: text });
  expect(await row("Links", "lyon").textContent()).toMatch(/^lyonup/);
  await page.getByText("This broker is in no group").waitFor();
  await old.close();
  await row("Bridges", "migration")
    .getByText(/^(waiting|connecting)$/)
    .waitFor();
  expect(await barriersIn(page)).toEqual([]);
});
