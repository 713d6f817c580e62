import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";

const STAY_ON_LOOPBACK = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--no-proxy-server",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
];

// Playwright ends it when this process does.
let launching: Promise<Browser> | undefined;

/**
 * A page in a profile of its own. Its test fails if the page logs an error, throws, opens an alert or asks for anything
 * beyond loopback. Chromium also logs each request that fails: `expected` matches those that the test brings about.
 */
export async function openPage({ expected, ...options }: BrowserContextOptions & { expected?: RegExp } = {}) {
  launching ??= chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", ...STAY_ON_LOOPBACK] });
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
