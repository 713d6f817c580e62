import type { Browser, BrowserContextOptions } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { launchChromium } from "../../bench/run/chromium.ts";

let launching: Promise<Browser> | undefined;

/**
 * A page in a profile of its own. Its test fails if the page logs an error, throws, opens an alert or asks for anything
 * beyond loopback. Chromium also logs each request that fails: `expected` matches those that the test brings about.
 */
export async function openPage({ expected, ...options }: BrowserContextOptions & { expected?: RegExp } = {}) {
  launching ??= launchChromium();
  const context = await (await launching).newContext({ reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();

  const faults: string[] = [];
  page.on("console", (line) => {
    const text = `${line.text()} at ${line.location().url}`;
    if (line.type() === "error" && !expected?.test(text)) faults.push(text);
  });
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("dialog", (dialog) => {
    faults.push(`The page opened a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on("request", (request) => {
    if (!/^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url())) faults.push(`The page asked for ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}
