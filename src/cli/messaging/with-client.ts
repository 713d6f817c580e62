import { BrokerError, type Client, connect } from "../../client/index.ts";
import { type BrokerFlags, DEFAULT_URL, START_ADVICE } from "./flags.ts";
import { readTlsFiles } from "./tls-files.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM"];

/** Connects, does the work and closes. Ctrl-C aborts the signal that the work is given. */
export async function withClient<Result>(
  flags: BrokerFlags,
  work: (client: Client, interrupted: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const options = { vhost: flags.vhost, tls: await readTlsFiles(flags), reconnect: false };
  const client = await connect(flags.url || DEFAULT_URL, options).catch(suggestStarting);
  const interruption = new AbortController();
  // The handlers stay, because one Ctrl-C can arrive twice: from the terminal, and again from npm.
  for (const signal of STOP_SIGNALS) process.on(signal, () => interruption.abort());
  try {
    return await work(client, interruption.signal);
  } finally {
    await client.close();
  }
}

function suggestStarting(error: unknown): never {
  const cause = error instanceof BrokerError ? (error.cause as NodeJS.ErrnoException | undefined) : undefined;
  if (cause?.code !== "ECONNREFUSED") throw error;
  throw new BrokerError("CONNECTION_FAILED", `${(error as BrokerError).message} ${START_ADVICE}`);
}
