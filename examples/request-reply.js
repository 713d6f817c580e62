// What a handler returns is the reply, and what it throws reaches the caller.
import { startBroker } from "posthorn";
import { connect } from "posthorn/client";

const broker = await startBroker({ store: "memory" });
const service = await connect(broker);
const caller = await connect(broker);

const prices = new Map([["tea", 4]]);
service.queue("quotes").process(({ body: { item, count } }) => {
  if (!prices.has(item)) throw new Error(`we sell no ${item}`);
  return { total: prices.get(item) * count };
});

const quotes = caller.queue("quotes");
const reply = await quotes.request({ item: "tea", count: 3 }, { timeout: "10s" });
console.log(reply.body);

try {
  await quotes.request({ item: "cocoa", count: 1 });
} catch (error) {
  console.log(`${error.code}: ${error.cause.message}`);
}

await caller.close();
await service.close();
await broker.close();

// Prints:
// { total: 12 }
// REQUEST_FAILED: we sell no cocoa
