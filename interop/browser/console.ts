import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { login } from "../../test/security/support.ts";
import { openPage } from "./browser.ts";

/** The console learns from this that it must ask for a login. */
export const NOT_LOGGED_IN = /status of 401 .*\/api\/v1\/session$/;

export const addressOf = ({ port }) => `http://127.0.0.1:${port}/`;
export const link = (page, name) => page.getByRole("link", { name, exact: true }).first();
export const button = (page, name) => page.getByRole("button", { name, exact: true });

export async function logIn(page: Page, { user, password }) {
  await page.getByLabel("User").fill(user);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
}

export async function openAs(broker, user: string, expected = NOT_LOGGED_IN) {
  const page = await openPage({ expected });
  await page.goto(addressOf(broker));
  await logIn(page, login(user));
  await button(page, "Log out").waitFor();
  return page;
}

/** Goes to a view, and waits until it has loaded. */
export async function show(page: Page, hash: string) {
  await page.evaluate((target) => {
    location.hash = target;
    return new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  }, hash);
  await page.locator("main h1").waitFor();
  await page.locator(".loading").first().waitFor({ state: "detached" });
}

/** Shows the given views, and then one of each other kind that a link leads to. Gives the kinds. */
export async function visitEveryView(page: Page, first: string[], inspect: (hash: string) => Promise<void>) {
  const waiting = [...first];
  const kinds = new Set<string>();
  for (const hash of waiting) {
    if (kinds.has(kindOf(hash)) && !first.includes(hash)) continue;
    kinds.add(kindOf(hash));
    await show(page, hash);
    expect.soft(await page.getByRole("alert").allTextContents(), hash).toEqual([]);
    await inspect(hash);
    const links = await page.locator('a[href^="#/"]').evaluateAll((all) => all.map((a) => a.getAttribute("href")));
    waiting.push(...new Set(links.filter((href) => !waiting.includes(href))));
  }
  return [...kinds];
}

/** Every second part of a path is a name or an id. */
function kindOf(hash: string): string {
  const parts = hash.slice(2).split("?")[0].split("/");
  return parts.map((part, place) => (place % 2 === 1 ? "*" : part)).join("/");
}

/** What axe finds serious or critical. A theme changes only colours, so the second is checked for those alone. */
export async function barriersIn(page: Page): Promise<string[]> {
  if (await page.evaluate(() => window.axe === undefined)) await page.evaluate(axe.source);
  const barriers = [];
  for (const [colorScheme, only] of [["light"], ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }]]) {
    await page.emulateMedia({ colorScheme });
    const options = { ...only, resultTypes: ["violations"], preload: false };
    const violations = await page.evaluate(async (given) => (await window.axe.run(given)).violations, options);
    for (const { id, impact, nodes } of violations) {
      if (impact === "serious" || impact === "critical") barriers.push(`${colorScheme}: ${id} at ${nodes[0].html}`);
    }
  }
  return barriers;
}
