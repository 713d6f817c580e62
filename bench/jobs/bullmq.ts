import { createRequire } from "node:module";
import { HOST, type Job, type Library } from "./library.ts";

interface Closable {
  close(): Promise<void>;
}

interface Queue extends Closable {
  waitUntilReady(): Promise<unknown>;
  add(name: string, job: Job): Promise<unknown>;
  addBulk(jobs: { name: string; data: Job }[]): Promise<unknown>;
  getJobCountByTypes(): Promise<number>;
  obliterate(options: object): Promise<void>;
}

interface BullMq {
  Queue: new (name: string, options: object) => Queue;
  Worker: new (name: string, handler: (job: { data: Job }) => Promise<void>, options: object) => Closable;
}

// Its guide advises 100 to 300, and it is slower with more.
const BEST_CONCURRENCY = 100;

export const bullmq: Library = async ({ home, port, name }) => {
  const { Queue, Worker }: BullMq = createRequire(`${home}/`)("bullmq");
  const connection = { host: HOST, port };
  const queue = new Queue(name, { connection, defaultJobOptions: { removeOnComplete: true } });
  await queue.waitUntilReady();
  let worker: Closable | undefined;
  return {
    add: (job) => queue.add("job", job),
    addBulk: (jobs) => queue.addBulk(jobs.map((data) => ({ name: "job", data }))),
    async process(limit, handle) {
      const concurrency = Math.min(limit, BEST_CONCURRENCY);
      worker = new Worker(name, async ({ data }) => handle(data), { connection, concurrency });
    },
    async finish() {
      await worker?.close();
      const left = await queue.getJobCountByTypes();
      await queue.obliterate({ force: true });
      await queue.close();
      return left > 0;
    },
  };
};
