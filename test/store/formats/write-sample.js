// Writes a sample of the stored formats with the built program: node test/store/formats/write-sample.js DIRECTORY
// A sample that is committed is never written again. A new format version gets a directory of its own.
import { once } from "node:events";
import { connect as dial } from "node:net";
import { connect } from "../../../dist/client/index.js";
import { broker, saveSample } from "./sample-directory.js";

const client = await connect(broker.url);
await sendEnvelopes();
await settleSome();
await useTopics();
await client.transaction(async (tx) => {
  for (const letter of "abcd") await tx.queue("transaction").send(letter.repeat(9000));
});
await client.queue("large").send("text ".repeat(900_000));
await client.queue("large").send(new Uint8Array(4_500_000).fill(7));
await stomp("SEND\ndestination:/queue/stomp\npersistent:true\ncolour:red\nreceipt:1\n\nfrom STOMP\0");
await stomp("SEND\ndestination:/queue/a\npersistent:true\nreceipt:1\n\nin another host\0", "other");
await client.queue("deleted").send("goes with its queue");
await fetch(`http://127.0.0.1:${broker.port}/api/v1/queues/deleted`, { method: "DELETE" });
await client.close();
await saveSample();

async function sendEnvelopes() {
  const queue = client.queue("envelopes");
  await queue.send("plain", { properties: { long: 2n ** 63n - 1n, "x-dedup-id": "once" } });
  await queue.send("urgent", { priority: 9, ttl: "30d", group: "g", properties: { "x-last-value-key": "k" } });
  await queue.send("delayed", { delay: "1d" });
}

async function settleSome() {
  const queue = client.queue("settled");
  for (const body of ["acknowledged", "rejected", "retried"]) await queue.send(body);
  await (await queue.receive()).ack();
  await (await queue.receive()).reject("no");
  await (await queue.receive()).retry();
}

async function useTopics() {
  await client.topic("news").publish("before the subscription");
  await (await client.topic("news").subscribe({ durable: "audit", selector: "n > 0" })).close();
  await client.topic("news").publish("selected", { properties: { n: 1 } });
  await client.topic("ticks").publish("tick", { delay: "1d", properties: { "x-period": 1000, "x-repeat": 1 } });
}

async function stomp(frame, host = "/") {
  const socket = dial(broker.port, "127.0.0.1").setEncoding("utf8");
  socket.write(`CONNECT\naccept-version:1.2\nhost:${host}\n\n\0${frame}`);
  for (let answer = ""; !answer.includes("RECEIPT"); answer += (await once(socket, "data"))[0]) {
    if (answer.includes("ERROR")) throw new Error(answer);
  }
  socket.destroy();
}
