// Plays the world around the routes in posthorn.yaml: two customers, a price service, a webhook and a mail server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFile, mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json, text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { connect } from "posthorn/client";
import { SMTPServer } from "smtp-server";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

const webhook = createServer().listen(0, "127.0.0.1");
const batch = once(webhook, "request").then(([request, response]) => json(request).finally(() => response.end()));

const mailServer = new SMTPServer({ authOptional: true, disabledCommands: ["STARTTLS"] });
const mail = new Promise((resolve) => {
  mailServer.onData = (stream, _session, done) => resolve(text(stream).finally(done));
});
await Promise.all([once(webhook, "listening"), once(mailServer.listen(0, "127.0.0.1"), "listening")]);

// The same as: posthorn start --config posthorn.yaml --port 0
const env = {
  DESK_FOLDER: await mkdtemp(join(tmpdir(), "order-desk-")),
  WEBHOOK_URL: `http://127.0.0.1:${webhook.address().port}/batches`,
  SMTP_URL: `smtp://127.0.0.1:${mailServer.server.address().port}`,
};
const program = fileURLToPath(new URL("cli/main.js", import.meta.resolve("posthorn")));
const broker = spawn(process.execPath, [program, "start", "--config", beside("posthorn.yaml"), "--port", "0"], { env });
process.on("exit", () => broker.kill());
const url = await new Promise((resolve) => {
  createInterface(broker.stderr).on("line", (line) => {
    const ready = /ready on (amqp:\S+\d)/.exec(line);
    if (ready) resolve(ready[1]);
    else if (/warn|error|setting/i.test(line)) console.error(line);
  });
});

const client = await connect(url);
const prices = { AIR: 150, MC: 600, BP: 4 };
client.queue("prices").process(({ body }) => prices[body.symbol]);

await copyFile(beside("orders.csv"), join(env.DESK_FOLDER, "monday.csv"));
const call = { method: "POST", headers: { "content-type": "text/xml" }, body: await readFile(beside("orders.xml")) };
console.log("SOAP:", (await fetch(`${url.replace("amqp", "http")}/orders`, call)).status);

console.log("Webhook:", await batch);
const [head, body] = (await mail).replaceAll("\r", "").split("\n\n");
console.log(/^Subject: .*/m.exec(head)[0]);
console.log(body.trim());

await client.close();
broker.kill();
await once(broker, "close");
webhook.close();
mailServer.close();
await rm(env.DESK_FOLDER, { recursive: true });

// Prints:
// SOAP: 202
// Webhook: { orders: [ 'A1', 'A3', 'B1' ], total: 2850 }
// Subject: 2 orders for LSE
// A2: 200 BP at 4
// B2: 50 BP at 4
