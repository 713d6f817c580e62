import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startTestBroker } from "../../test/support/index.ts";
import { scratchPath } from "../../test/support/scratch-directory.ts";
import { openPage } from "./browser.ts";

const PAGE = `<!doctype html>
<link rel="icon" href="data:,">
<script type="module">
  import { connect } from "/browser.js";

  const show = (line) => document.body.append(Object.assign(document.createElement("p"), { textContent: line }));
  window.client = await connect(location.hash.slice(1), { reconnect: { maxDelay: "200ms" } });
  client.on("disconnected", () => show("disconnected"));
  client.on("reconnected", () => show("reconnected"));
  const orders = client.queue("to-page").consume();
  show("connected");
  for await (const message of orders) {
    await client.transaction(async (tx) => {
      tx.ack(message);
      await tx.queue("from-page").send({ seen: message.body });
    });
    show(message.body);
  }
</script>`;

/** An application's own site, on another origin than the broker. */
async function serveSite(): Promise<string> {
  const client = readFileSync(new URL("../../dist/client/browser.js", import.meta.url));
  const site = createServer(({ url }, response) => {
    const [type, body] = url === "/browser.js" ? ["text/javascript", client] : ["text/html", PAGE];
    response.writeHead(200, { "content-type": `${type}; charset=utf-8` }).end(body);
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close().closeAllConnections());
  return `http://127.0.0.1:${site.address().port}`;
}

async function sendTo(broker, body: string) {
  await using client = await connect(broker);
  await client.queue("to-page").send(body);
}

test("a page sends and receives over WebSocket, and goes on across a restart of the broker", async () => {
  const site = await serveSite();
  const config = { data: scratchPath(), allowedOrigins: [site] };
  await using first = await startTestBroker(config);
  const page = await openPage({ expected: /^WebSocket connection to .* failed/ });
  const shows = (...lines) => expect.poll(() => page.locator("p").allTextContents()).toEqual(lines);

  await page.goto(`${site}/#ws://127.0.0.1:${first.port}`);
  await sendTo(first, "thé");
  await shows("connected", "thé");

  await first.close();
  await shows("connected", "thé", "disconnected");
  const sentMeanwhile = page.evaluate(() => client.queue("from-page").send(new Uint8Array([0, 255])));
  await using second = await startTestBroker({ ...config, listen: [{ port: first.port }] });
  await sentMeanwhile;
  await sendTo(second, "café");
  await shows("connected", "thé", "disconnected", "reconnected", "café");

  await using reader = await connect(second);
  const bodies = [];
  for await (const { body } of reader.queue("from-page").browse()) {
    bodies.push(body instanceof Uint8Array ? [...body] : body);
  }
  expect(bodies).toEqual([{ seen: "thé" }, [0, 255], { seen: "café" }]);
});
