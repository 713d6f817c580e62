import { expect, test } from "vitest";
import { startGroup } from "../postgres/group.ts";
import { startPostgres } from "../postgres/server.ts";
import { openPage } from "./browser.ts";
import { addressOf, barriersIn, show } from "./console.ts";

test("a failover group shows its members, and warns when the standby has gone", async () => {
  await using postgres = await startPostgres();
  await using group = await startGroup(postgres.url);
  const active = await group.active();
  const standby = group.otherThan(active);
  const page = await openPage();
  await page.goto(addressOf(new URL(active.url)));
  await show(page, "#/network");

  const row = ({ url }) => page.getByRole("table", { name: "Members" }).getByRole("row").filter({ hasText: url });
  await row(active).getByText("active", { exact: true }).waitFor();
  await row(standby).getByText("standby", { exact: true }).waitFor();
  const warning = page.getByText("No standby is there to take over.");
  expect(await warning.count()).toBe(0);
  expect(await barriersIn(page)).toEqual([]);

  await standby.end("SIGTERM");
  await warning.waitFor();
  // It keeps asking, and would report that the broker has gone.
  await page.close();
});
