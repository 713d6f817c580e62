import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { fill, post } from "../../test/admin/support.ts";
import { ADMINS, startGuarded, USERS } from "../../test/security/support.ts";
import { startTestBroker } from "../../test/support/index.ts";
import { openPage } from "./browser.ts";
import { addressOf, button, link, openAs, show, visitEveryView } from "./console.ts";

const PERMISSIONS = [
  { user: "alice", allow: "browse", on: "queue:orders" },
  { user: "alice", allow: "manage", on: "queue:drafts" },
];

async function startOffice() {
  const broker = await startGuarded(PERMISSIONS);
  for (const queue of ["orders", "drafts", "payroll"]) await fill(broker, queue, 3);
  return broker;
}

test("a user is shown and offered only what the permissions allow", async () => {
  const broker = await startOffice();
  const page = await openAs(broker, "alice");

  // A link to something that she may not see would fail the test, by its 403.
  const kinds = await visitEveryView(page, ["#/", "#/queues/orders", "#/queues/orders/messages"], async (hash) => {
    const main = page.locator("main");
    expect(await main.textContent(), hash).not.toContain("payroll");
    expect(await main.getByRole("button", { name: /Send|Pause|Purge|Delete|Move/ }).count(), hash).toBe(0);
  });
  expect(kinds).toContain("queues/*/messages/*");
  for (const kind of ["users", "permissions", "connections", "configuration"]) expect(kinds).not.toContain(kind);

  await show(page, "#/queues/drafts");
  await button(page, "Purge").click();
  expect(await page.getByRole("dialog").textContent()).toContain("3 messages");
  await button(page.getByRole("dialog"), "Purge").click();
  await page.getByText("Removed 3 messages").waitFor();
  await using owner = await connect(broker);
  expect(await owner.queue("drafts").receive()).toBeUndefined();
});

test("an address that is typed in gives nothing away, and a changed password brings the login back", async () => {
  const broker = await startOffice();
  const page = await openAs(broker, "alice", /status of 40[13]/);

  await show(page, "#/queues/payroll/messages");
  expect(await page.getByRole("alert").textContent()).toContain("may not browse");

  const users = { ...USERS, alice: { password: "another" } };
  await broker.reconfigure({ store: "memory", listen: [{ port: 0 }], users, permissions: [ADMINS] });
  await link(page, "Queues").click();
  await button(page, "Log in").waitFor();
});

test("a lost connection is shown, and heals", async () => {
  await using first = await startTestBroker();
  await post(first, "queues/before/messages");
  const page = await openPage({ expected: /ERR_CONNECTION_|ERR_EMPTY_RESPONSE|status of 503/ });
  await page.goto(`${addressOf(first)}#/queues`);
  await link(page, "before").waitFor();
  const outage = page.getByRole("alert").filter({ hasText: "connection to the broker is lost" });

  await first.close();
  await outage.waitFor();
  expect(await link(page, "before").isVisible()).toBe(true);

  await using second = await startTestBroker({ listen: [{ port: first.port }] });
  await post(second, "queues/after/messages");
  await link(page, "after").waitFor();
  await outage.waitFor({ state: "detached" });
});
