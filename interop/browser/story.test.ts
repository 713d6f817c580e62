import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { login, startGuarded } from "../../test/security/support.ts";
import { openPage } from "./browser.ts";
import { addressOf, barriersIn, button, link, logIn, NOT_LOGGED_IN } from "./console.ts";

test("an operator logs in, finds the stuck queue, mends a dead letter, sends it back and follows it", async () => {
  const broker = await startGuarded();
  await using shop = await connect(broker);
  await shop.queue("invoices").send("<invoice/>");
  const payments = shop.queue("payments");
  await payments.send({ order: 7, currency: "EURO" });
  await (await payments.receive({ timeout: "10s" })).reject("Unknown currency");
  const page = await openPage({ expected: NOT_LOGGED_IN });

  await page.goto(addressOf(broker));
  await logIn(page, { user: "root", password: "guess" });
  expect(await page.getByRole("alert").textContent()).toContain("password is wrong");
  expect(await barriersIn(page)).toEqual([]);
  await logIn(page, login("root"));

  const trouble = page.getByRole("listitem").filter({ hasText: 'Queue "invoices"' });
  await trouble.getByRole("link").click();
  await page.getByRole("heading", { name: "invoices" }).waitFor();
  await page.getByText("1 message waiting and no consumer").waitFor();

  await link(page, "Dead letters").click();
  await page.getByRole("row").filter({ hasText: "Unknown currency" }).getByRole("link", { name: "Inspect" }).click();
  await page.getByRole("link", { name: /^Message \d+$/ }).click();
  await button(page, "Edit").click();
  const dialog = page.getByRole("dialog");
  const body = dialog.getByLabel("Body");
  await body.fill((await body.inputValue()).replace("EURO", "EUR"));
  await button(dialog, "Dry run").click();
  await dialog.getByText("Would send back 1 message").waitFor();
  expect(await barriersIn(page)).toEqual([]);
  expect(await payments.receive()).toBeUndefined();
  await button(dialog, "Send back").click();

  const mended = await payments.receive({ timeout: "20s" });
  expect(mended.body).toEqual({ order: 7, currency: "EUR" });
  await mended.ack();
  const steps = page.getByRole("list", { name: "Timeline" }).getByRole("listitem");
  const life = async () => (await steps.allTextContents()).join("\n");
  await expect.poll(life).toMatch(/rejected.*dead-lettered.*retried.*by root.*delivered.*acknowledged/s);

  expect(await page.evaluate(() => document.cookie)).toBe("");
  await page.reload();
  await button(page, "Log out").click();
  await button(page, "Log in").waitFor();
  expect(await page.context().cookies()).toEqual([]);
});
