import { setTimeout as sleep } from "node:timers/promises";
import { type ClientName, FLOWS, type Flow, VISITORS } from "./flows.ts";
import { keepReceiving, Receiver } from "./receiver.ts";
import { type Run, until } from "./run.ts";
import { Sender } from "./sender.ts";
import { Visit } from "./visit.ts";

export const REPLIES: Flow = {
  name: "replies",
  kind: "queue",
  from: "amqp1",
  to: VISITORS,
  perSecond: 0,
  sizes: [1000],
};
const REPLIES_PER_VISIT = 3;
const VISITOR_PAUSE_MS = 1000;
const REPLY_LIMIT_MS = 10_000;

/** A topic's subscriptions have an account each, and a queue's consumers share one. */
const accountOf = (run: Run, { kind, name }: Flow, client: ClientName) =>
  run.account(kind === "topic" ? `${name}-${client}` : name);

/** Resolves once every queue and subscription is there, to what ends when the run is over. */
export async function startConsumers(run: Run): Promise<Promise<void>[]> {
  const consumers: Promise<void>[] = [];
  for (const flow of FLOWS) {
    for (const client of flow.to) {
      await new Promise<void>((onAttached) => {
        consumers.push(keepReceiving(run, flow, client, accountOf(run, flow, client), onAttached));
      });
    }
  }
  return consumers;
}

/** Resolves once the run has stopped sending, and every send is confirmed or given up. */
export async function produce(run: Run): Promise<void> {
  const senders = FLOWS.map((flow) => {
    const accounts = new Set(flow.to.map((client) => accountOf(run, flow, client)));
    return new Sender(run, flow, [...accounts]).keepSending();
  });
  await Promise.all([...senders, useTemporaryQueues(run)]);
}

async function useTemporaryQueues(run: Run): Promise<void> {
  const account = run.account(REPLIES.name);
  const sender = new Sender(run, REPLIES, [account]);

  async function reply(name: string): Promise<void> {
    const visit = new Visit(run, `producer of ${name}`);
    const place = { port: run.port, name, persistent: true, transacted: false, ...visit.hooks };
    const producer = await visit.step("connecting", () => run.clients.amqp1.produce({ ...place, kind: "queue" }));
    if (!producer) return;
    const owedBefore = account.owed;
    for (let i = 0; i < REPLIES_PER_VISIT; i++) await sender.send(visit, producer.value);
    await visit.leave(producer.value, visit.willDrop);
    const deadline = performance.now() + REPLY_LIMIT_MS;
    await until(() => account.owed === owedBefore || performance.now() > deadline);
  }

  while (run.phase === "sending") {
    for (const client of REPLIES.to) {
      const receiver = new Receiver(run, REPLIES, client, account);
      const consumer = await receiver.attach("temporary");
      if (consumer?.temporaryName) await reply(consumer.temporaryName);
      await receiver.leave();
      await sleep(VISITOR_PAUSE_MS);
    }
  }
}
