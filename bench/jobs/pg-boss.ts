import { createRequire } from "node:module";
import { HOST, type Job, type Library } from "./library.ts";

interface Boss {
  start(): Promise<unknown>;
  stop(): Promise<void>;
  createQueue(name: string, options: object): Promise<void>;
  deleteQueue(name: string): Promise<void>;
  send(name: string, job: Job): Promise<unknown>;
  insert(name: string, jobs: { data: Job }[]): Promise<unknown>;
  work(name: string, options: object, handler: (jobs: { data: Job }[]) => Promise<void>): Promise<unknown>;
  offWork(name: string, options: object): Promise<void>;
  getDb(): { executeSql(text: string, values: unknown[]): Promise<{ rows: unknown[] }> };
}

const UNCOMPLETED = "select 1 from pgboss.job where name = $1 and state <> 'completed' limit 1";

export const pgBoss: Library = async ({ home, port, name }) => {
  const path = createRequire(`${home}/`).resolve("pg-boss");
  const { PgBoss }: { PgBoss: new (options: object) => Boss } = await import(path);
  const boss = new PgBoss({ host: HOST, port, user: "bench", database: "postgres" });
  await boss.start();
  // A table of its own goes with the queue, and leaves nothing to vacuum during another's turn.
  await boss.createQueue(name, { partition: true });
  return {
    add: (job) => boss.send(name, job),
    addBulk: (jobs) =>
      boss.insert(
        name,
        jobs.map((data) => ({ data })),
      ),
    async process(batchSize, handle) {
      await boss.work(name, { batchSize, burstWhenBatchFull: true, pollingIntervalSeconds: 0.5 }, async (jobs) => {
        for (const { data } of jobs) handle(data);
      });
    },
    async finish() {
      await boss.offWork(name, { wait: true });
      const { rows } = await boss.getDb().executeSql(UNCOMPLETED, [name]);
      await boss.deleteQueue(name);
      await boss.stop();
      return rows.length > 0;
    },
  };
};
