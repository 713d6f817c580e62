// A worker takes jobs from a queue. A job that throws is tried again, and at last becomes a dead letter.
import { startBroker } from "posthorn";
import { connect } from "posthorn/client";

const broker = await startBroker({ store: "memory", queues: { emails: { maxDeliveries: 3 } } });
const client = await connect(broker);
const emails = client.queue("emails");

await emails.send({ to: "sales@example.com" });
await emails.send({ to: "nowhere" });
await emails.send({ to: "alerts@example.com" }, { priority: 9 });

// Returning acknowledges the job. Add `concurrency: 8` to run eight at once.
emails.process(
  async ({ body, deliveryCount }) => {
    console.log(`attempt ${deliveryCount}: ${body.to}`);
    if (!body.to.includes("@")) throw new Error(`"${body.to}" is not an address`);
  },
  { backoff: { delay: "50ms" } },
);

const dead = await client.queue("dlq.emails").receive({ timeout: "10s" });
console.log(`gave up: ${dead.properties["x-dead-description"]}`);
await dead.ack();

await client.close(); // waits for the handlers that are running
await broker.close();

// Prints:
// attempt 1: alerts@example.com
// attempt 1: sales@example.com
// attempt 1: nowhere
// attempt 2: nowhere
// attempt 3: nowhere
// gave up: Error: "nowhere" is not an address
