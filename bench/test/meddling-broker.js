// The real broker, beside a client that takes one message from the first run's queue and mishandles it.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

const { startBroker } = await import(`${process.env.MOCK_DIST}/index.js`);
const { connect } = await import(`${process.env.MOCK_DIST}/client/index.js`);

const options = { port: { type: "string" }, data: { type: "string" } };
const { port, data } = parseArgs({ options, allowPositionals: true }).values;
const broker = await startBroker({ data, listen: [{ port: Number(port) }] });
const queue = (await connect(broker)).queue("bench1");

const message = await queue.receive({ timeout: "1m" });
await message.ack();
const body = Buffer.from(message.body);

const FAULTS = {
  lose: () => {},
  duplicate: () => Promise.all([queue.send(body), queue.send(body)]),
  damage: () => queue.send(body.map((byte, index) => (index === body.length - 1 ? ~byte : byte))),
  reorder: () => sleep(1000).then(() => queue.send(body)),
};
await FAULTS[process.env.MOCK_FAULT]();
