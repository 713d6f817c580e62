// A master writes tasks into a space, and workers turn them into results. Neither knows of the other.
import { startBroker } from "posthorn";
import { connect } from "posthorn/client";

const broker = await startBroker({ store: "memory" });
const finished = new AbortController();

async function work(signal) {
  const client = await connect(broker);
  try {
    for (;;) {
      // In a transaction, the task of a worker that dies goes back for another to take.
      await client.transaction(async (tx) => {
        const space = tx.space("squares");
        const { n } = await space.take({ kind: "task" }, { timeout: Infinity, signal });
        await space.write({ kind: "result", n, square: n * n });
      });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await client.close();
  }
}
const workers = [work(finished.signal), work(finished.signal), work(finished.signal)];

const master = await connect(broker);
const space = master.space("squares");
const numbers = [2, 3, 4, 5];
for (const n of numbers) await space.write({ kind: "task", n });
for (const n of numbers) {
  const { square } = await space.take({ kind: "result", n }, { timeout: "10s" });
  console.log(`${n} squared is ${square}`);
}

finished.abort();
await Promise.all(workers);
await master.close();
await broker.close();

// Prints:
// 2 squared is 4
// 3 squared is 9
// 4 squared is 16
// 5 squared is 25
