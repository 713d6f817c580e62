import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import rhea from "rhea";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { connectStomp } from "../stomp/clients.ts";
import { scratchDirectory, spawnBroker } from "../support/index.ts";

const SEED = Number(process.env.KILL_SEED ?? 1);
const KILLS = 20;
const QUEUES = ["left", "right"];
const UNCONFIRMED_PER_PRODUCER = 50;

const plans = fc.record({
  killAfterMs: fc.integer({ min: 0, max: 300 }),
  // With none, a backlog builds up, which later rounds must recover.
  consumers: fc.tuple(...QUEUES.map(() => fc.constantFrom("amqp", "amqp", "stomp", "stomp", "none"))),
  // A consumer keeps this many messages unacknowledged, so that every kill has some to repeat.
  ackLag: fc.integer({ min: 1, max: 30 }),
});

function bodyFor(producer: string, number: number) {
  const id = `${producer} ${number} `;
  return id.repeat(number % 97 === 0 ? 1000 : 1 + (number % 13));
}

/** What was sent, confirmed, delivered and acknowledged, and each way in which the broker broke its word. */
class Ledger {
  readonly faults: string[] = [];
  readonly confirmed = new Set<string>();
  readonly delivered = new Set<string>();
  /** Those whose acknowledgement the broker has answered. */
  readonly removed = new Set<string>();
  readonly #producers = new Map<string, { sent: number; lastFirstDelivered: number }>();
  repeats = 0;
  round = 0;

  nextMessage(producer: string) {
    if (!this.#producers.has(producer)) this.#producers.set(producer, { sent: 0, lastFirstDelivered: 0 });
    const number = ++this.#producers.get(producer).sent;
    return { id: `${producer} ${number}`, body: bodyFor(producer, number) };
  }

  /** Returns the message's id. */
  noteDelivery(queue: string, body: string, redelivered: boolean) {
    const [producer, digits] = body.split(" ", 2);
    const [id, number, state] = [`${producer} ${digits}`, Number(digits), this.#producers.get(producer)];
    if (!(number <= state?.sent) || !producer.endsWith(queue)) this.fault(`${id} was never sent to ${queue}`);
    else if (body !== bodyFor(producer, number)) this.fault(`${id} is corrupted`);
    else if (this.delivered.has(id)) {
      this.repeats++;
      if (!redelivered) this.fault(`${id} came again, and was not marked redelivered`);
      if (this.removed.has(id)) this.fault(`${id} came again after its acknowledgement was confirmed`);
    } else {
      if (number < state.lastFirstDelivered) this.fault(`${id} first came after number ${state.lastFirstDelivered}`);
      state.lastFirstDelivered = number;
      this.delivered.add(id);
    }
    return id;
  }

  fault(text: string) {
    this.faults.push(`seed ${SEED}, after ${this.round} kills: ${text}`);
  }
}

/** Returns a function that takes each message's acknowledgement, and makes it `lag` messages later. */
function lagging(lag: number) {
  const due = [];
  return (acknowledge) => due.push(acknowledge) > lag && due.shift()();
}

async function amqpClient(broker, ledger: Ledger) {
  const connection = rhea.create_container().connect({ host: "127.0.0.1", port: broker.port, reconnect: false });
  const closed = new Promise((resolve) => connection.on("disconnected", resolve));
  await once(connection, "connection_open");
  return {
    closed,
    produce(queue: string, onConfirm) {
      const sender = connection.open_sender(queue);
      const unconfirmed = new Map();
      const fill = () => {
        while (sender.sendable() && unconfirmed.size < UNCONFIRMED_PER_PRODUCER) {
          const { id, body } = ledger.nextMessage(`amqp-to-${queue}`);
          unconfirmed.set(sender.send({ body, durable: true }), id);
        }
      };
      sender.on("sendable", fill).on("rejected", () => ledger.fault(`a send to ${queue} was rejected`));
      sender.on("accepted", ({ delivery }) => {
        onConfirm(unconfirmed.get(delivery));
        unconfirmed.delete(delivery);
        fill();
      });
    },
    consume(queue: string, later) {
      const receiver = connection.open_receiver({ source: queue, autoaccept: false, credit_window: 200 });
      receiver.on("message", ({ message: { body, delivery_count }, delivery }) => {
        ledger.noteDelivery(queue, String(body.content ?? body), delivery_count > 0);
        later(() => delivery.accept());
      });
    },
  };
}

async function stompClient(broker, ledger: Ledger) {
  const stomp = await connectStomp(broker);
  stomp.error.then((frame) => ledger.fault(`STOMP ERROR: ${frame.headers.message}`));
  // Calls fail once the broker is dead.
  const ignore = () => {};
  return {
    closed: stomp.closed,
    produce(queue: string, onConfirm) {
      const sendOneAfterAnother = async () => {
        for (;;) {
          const { id, body } = ledger.nextMessage(`stomp-to-${queue}`);
          await stomp.send(`/queue/${queue}`, body, { persistent: "true" });
          onConfirm(id);
        }
      };
      for (let count = 0; count < UNCONFIRMED_PER_PRODUCER; count++) sendOneAfterAnother().catch(ignore);
    },
    consume(queue: string, later) {
      const onMessage = (message) => {
        const id = ledger.noteDelivery(queue, message.body, message.headers.redelivered === "true");
        later(() => stomp.ack(message).then(() => ledger.removed.add(id), ignore));
      };
      stomp.client.subscribe(`/queue/${queue}`, onMessage, { ack: "client-individual" });
    },
  };
}

async function runAndKill(data: string, ledger: Ledger, { killAfterMs, consumers, ackLag }) {
  await using broker = await spawnBroker({ data });
  const clients = { amqp: await amqpClient(broker, ledger), stomp: await stompClient(broker, ledger) };
  for (const [index, queue] of QUEUES.entries()) clients[consumers[index]]?.consume(queue, lagging(ackLag));
  const firstConfirms = Object.values(clients).flatMap((client) =>
    QUEUES.map((queue) => new Promise((resolve) => client.produce(queue, (id) => resolve(ledger.confirmed.add(id))))),
  );
  await Promise.race([Promise.all(firstConfirms), broker.exited]);
  await delay(killAfterMs);
  const { signal, stderr } = await broker.kill("SIGKILL");
  expect(signal, stderr).toBe("SIGKILL");
  // What was on its way is read before the next broker starts.
  await Promise.all(Object.values(clients).map((client) => client.closed));
  ledger.round++;
}

test("killed again and again under load, the broker accounts for every message", { timeout: 240_000 }, async () => {
  using directory = scratchDirectory();
  const ledger = new Ledger();
  for (const plan of fc.sample(plans, { seed: SEED, numRuns: KILLS, unbiased: true })) {
    await runAndKill(directory.path, ledger, plan);
  }

  await using broker = await spawnBroker({ data: directory.path });
  await using client = await connect(broker.url, { reconnect: false });
  for (const queue of QUEUES) {
    for await (const message of client.queue(queue).consume({ idleTimeout: 0 })) {
      const { body, redelivered } = message;
      ledger.noteDelivery(queue, Buffer.from(body).toString(), redelivered);
      await message.ack();
    }
  }

  for (const id of ledger.confirmed) if (!ledger.delivered.has(id)) ledger.fault(`${id} was confirmed, and is lost`);
  expect(ledger.faults.slice(0, 20)).toEqual([]);
  // The checks above had something to bite on.
  expect(ledger.confirmed.size).toBeGreaterThan(KILLS * UNCONFIRMED_PER_PRODUCER);
  expect(Math.min(ledger.repeats, ledger.removed.size)).toBeGreaterThan(0);
});
