// Each subscription gets its own copy of what matches it. A durable one collects messages while its subscriber is away.
import { startBroker } from "posthorn";
import { connect } from "posthorn/client";

const broker = await startBroker({ store: "memory" });
const client = await connect(broker);
const prices = client.topic("prices.#");

const jumps = await prices.subscribe({ selector: "body.change > 5", limit: 1 });
const audit = await prices.subscribe({ durable: "audit" });
await audit.close();

await client.topic("prices.tea").publish({ change: 1 });
await client.topic("prices.coffee").publish({ change: 8 });

for await (const { destination, body } of jumps) console.log(`jump: ${destination} by ${body.change}%`);

for await (const message of await prices.subscribe({ durable: "audit", limit: 2 })) {
  console.log(`audit: ${message.destination} by ${message.body.change}%`);
  await message.ack();
}

await client.close();
await broker.close();

// Prints:
// jump: topic:prices.coffee by 8%
// audit: topic:prices.tea by 1%
// audit: topic:prices.coffee by 8%
