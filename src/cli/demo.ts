import type { Command } from "commander";
import { DEFAULT_HOST } from "../config/defaults.ts";
import { consoleLogger } from "../system/console-logger.ts";
import { parsePort, STOP_SIGNALS } from "./start.ts";

export function addDemoCommand(program: Command): void {
  program
    .command("demo")
    .description("run a throw-away broker with a small shop's traffic, to look at in the web console")
    // Not a customary one, where a real program might entrust it with messages.
    .option("--port <number>", "listen on this port (default: a free one)", parsePort)
    .action(run);
}

async function run({ port = 0 }: { port?: number }): Promise<void> {
  const closing = new AbortController();
  const { signal } = closing;
  for (const name of STOP_SIGNALS) process.on(name, () => closing.abort());

  const [{ assembleBroker }, { SHOP_CONFIG, runShop }] = await Promise.all([
    import("../broker.ts"),
    import("../demo/shop.ts"),
  ]);
  const config = { ...SHOP_CONFIG, listen: [{ host: DEFAULT_HOST, port }] };
  const broker = await assembleBroker(config, { logger: consoleLogger({ quiet: true }) });
  const address = { host: DEFAULT_HOST, port: broker.port as number };

  console.log(`The console is at http://${address.host}:${address.port}/`);
  console.error(`Clients and commands can use ${broker.url}. Nothing is stored. Ctrl-C stops it.`);
  // Closing the broker also frees any of the shop's programs that waits for it.
  const close = (): void => void broker.close().catch(() => {});
  if (signal.aborted) close();
  signal.addEventListener("abort", close);
  await Promise.all([runShop(address, signal), broker.closed.finally(() => closing.abort())]);
}
