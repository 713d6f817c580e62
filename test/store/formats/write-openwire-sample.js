// Writes the records that OpenWire adds. It is run as write-sample.js is.

import { fileURLToPath } from "node:url";
import { deflateSync } from "node:zlib";
import { runnerImport } from "vite";
import { broker, saveSample } from "./sample-directory.js";

// Node 20 cannot load the test client's TypeScript by itself.
async function load(name) {
  const path = fileURLToPath(new URL(`../../openwire/${name}`, import.meta.url));
  return (await runnerImport(path, { oxc: { target: "node20" } })).module;
}
const { ACK, connectOpenWire, topic } = await load("client.ts");
const { encodeBody, TEXT } = await load("wire.ts");

const client = await connectOpenWire(broker, { connectionId: "ID:sample:1", faultTolerant: true });
const headers = { correlationId: "c", replyTo: topic("replies"), jmsType: "order", properties: { n: ["short", 7] } };
await client.send("orders", "é\0😀", headers);
await client.send("orders", { map: { price: ["double", 1.5] } });
await client.send(
  "orders",
  {},
  { type: TEXT, content: deflateSync(encodeBody({ text: "small" }).content), compressed: true },
);
await client.send("poisoned", "bad");
const inbox = await client.consume("poisoned");
inbox.ackAs(ACK.poison, await inbox.next());
await client.settle();
await saveSample();
