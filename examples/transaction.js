// Taking an order and sending its invoice happen together or not at all, so a failure neither loses nor doubles one.
import { startBroker } from "posthorn";
import { connect } from "posthorn/client";

const broker = await startBroker({ store: "memory" });
const client = await connect(broker);
await client.queue("orders").send({ id: 1, total: 12 });

for await (const order of client.queue("orders").consume()) {
  try {
    await client.transaction(async (tx) => {
      tx.ack(order);
      await tx.queue("invoices").send({ order: order.body.id, due: order.body.total });
      if (order.deliveryCount === 1) throw new Error("the tax service is down");
    });
    console.log("committed");
    break;
  } catch (error) {
    console.log(`rolled back: ${error.message}`); // and the order comes again
  }
}

for await (const invoice of client.queue("invoices").browse()) console.log(invoice.body);

await client.close();
await broker.close();

// Prints:
// rolled back: the tax service is down
// committed
// { order: 1, due: 12 }
