import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { openPage } from "./browser.ts";

async function join(address: string) {
  const page = await openPage();
  await page.goto(address);
  return {
    async say(line: string) {
      await page.getByLabel("Message").fill(line);
      await page.getByRole("button", { name: "Send" }).click();
    },
    shows: (...lines: string[]) => expect.poll(() => page.getByRole("listitem").allTextContents()).toEqual(lines),
  };
}

test("in the example's chat, two windows hear each other, and the later one sees what it missed", async () => {
  const server = spawn(process.execPath, ["examples/browser/server.js"], { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void server.kill());
  const [printed] = await once(createInterface(server.stdout), "line");
  expect(printed).toMatch(/^Open http:\/\/127\.0\.0\.1:\d+$/);
  const address = printed.slice("Open ".length);

  const early = await join(address);
  await early.say("Thé?");
  await early.shows("Thé?");
  const late = await join(address);
  await late.say("<b>Yes</b>");

  await early.shows("Thé?", "<b>Yes</b>");
  await late.shows("Thé?", "<b>Yes</b>");
});
