// Serves a chat page, which talks straight to the broker over WebSocket. Open it in two windows; Ctrl-C stops it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { startBroker } from "posthorn";

const site = createServer().listen(0, "127.0.0.1");
await once(site, "listening");
const origin = `http://127.0.0.1:${site.address().port}`;

const broker = await startBroker({
  store: "memory",
  listen: [{ port: 0 }],
  allowedOrigins: [origin], // no other site's pages may connect
  topics: { chat: { history: { age: "1h" } } }, // for those who join late
});

const files = new Map([
  ["/", ["text/html", readFileSync(new URL("index.html", import.meta.url))]],
  ["/client.js", ["text/javascript", readFileSync(new URL("browser.js", import.meta.resolve("posthorn/client")))]],
  ["/settings.json", ["application/json", JSON.stringify({ brokerUrl: `ws://127.0.0.1:${broker.port}` })]],
]);
site.on("request", ({ url }, response) => {
  if (!files.has(url)) return response.writeHead(404).end();
  const [type, content] = files.get(url);
  response.writeHead(200, { "content-type": type }).end(content);
});

console.log(`Open ${origin}`);
