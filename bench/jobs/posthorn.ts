import { join } from "node:path";
import { HOST, type Job, type Library } from "./library.ts";

interface Client {
  queue(name: string): {
    send(job: Job): Promise<void>;
    receive(): Promise<unknown>;
    process(handler: (message: { body: Job }) => Promise<void>, options: object): { close(): Promise<void> };
  };
  close(): Promise<void>;
}

export const posthorn: Library = async ({ home, port, name }) => {
  const { connect }: { connect(url: string): Promise<Client> } = await import(join(home, "dist/client/index.js"));
  const client = await connect(`amqp://${HOST}:${port}`);
  const queue = client.queue(name);
  let worker: { close(): Promise<void> } | undefined;
  return {
    add: (job) => queue.send(job),
    async process(concurrency, handle) {
      worker = queue.process(async ({ body }) => handle(body), { concurrency });
    },
    async finish() {
      await worker?.close();
      await client.close();
      // What a client has not acknowledged goes back to the queue only when it hangs up.
      const checker = await connect(`amqp://${HOST}:${port}`);
      const left = await checker.queue(name).receive();
      await checker.close();
      return left !== undefined;
    },
  };
};
