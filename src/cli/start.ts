import { type Command, InvalidArgumentError, Option } from "commander";
import type { AssembledBroker } from "../broker.ts";
import { DEFAULT_CONFIG, DEFAULT_DATA, DEFAULT_HOST, DEFAULT_PORT, OTHER_CUSTOMARY_PORTS } from "../config/defaults.ts";
import { describeEffect } from "../config/live/plan-text.ts";
import type { BrokerConfig } from "../config/schema.ts";
import { type StartConfig, type StartOptions, startConfig } from "../config/start-config.ts";
import type { Logger } from "../core/logger.ts";
import { BrokerError, isLeaseLost, quote } from "../message/errors.ts";
import type { Broker } from "../running-broker.ts";
import { consoleLogger, LOG_FORMATS, LOG_LEVELS } from "../system/console-logger.ts";
import { describeError } from "../system/describe-error.ts";
import { VERSION } from "../system/version.ts";
import { exitStatusOf } from "./exit-status.ts";

const CUSTOMARY_PORTS = [DEFAULT_PORT, ...OTHER_CUSTOMARY_PORTS];
export const STOP_SIGNALS = ["SIGTERM", "SIGINT"];
const ANONYMOUS_VARIABLE = "POSTHORN_ALLOW_ANONYMOUS";

export function addStartCommand(program: Command): void {
  const option = (flags: string, variable: string, description: string) => new Option(flags, description).env(variable);
  const portHelp = `listen on this port alone, or with 0 on a free one (default: ${CUSTOMARY_PORTS.join(", ")})`;
  program
    .command("start")
    .description("run the broker")
    .addOption(option("--config <file>", "POSTHORN_CONFIG", `the YAML file (default: ${DEFAULT_CONFIG}, if it exists)`))
    .addOption(option("--data <dir>", "POSTHORN_DATA", `where messages are kept (default: ${DEFAULT_DATA})`))
    .addOption(option("--store <url>", "POSTHORN_STORE", 'a postgres:// URL, or "memory", in place of --data'))
    .option("--standby", "wait for a data directory that another broker has, and then take over")
    .addOption(option("--name <name>", "POSTHORN_NAME", "the name that clients are told (default: the machine's)"))
    .addOption(option("--host <address>", "POSTHORN_HOST", `the address to listen on (default: ${DEFAULT_HOST})`))
    .addOption(option("--port <number>", "POSTHORN_PORT", portHelp).argParser(parsePort))
    .addOption(option("--advertise <url>", "POSTHORN_ADVERTISE", "how others reach it (default: from its listeners)"))
    .addOption(option("--log-format <format>", "POSTHORN_LOG_FORMAT", "how the log is written").choices(LOG_FORMATS))
    .addOption(option("--log-level <level>", "POSTHORN_LOG_LEVEL", "the least that is logged").choices(LOG_LEVELS))
    .option("--allow-anonymous", `accept any login from other machines too (env: ${ANONYMOUS_VARIABLE})`)
    .action(run);
}

async function run(flags: StartOptions): Promise<void> {
  // Until the broker is ready it has confirmed nothing, and recovery can be cut short at any point.
  const exit = (): void => process.exit(0);
  let stop = exit;
  // The handlers stay, because one Ctrl-C can arrive twice: from the terminal, and again from npm.
  for (const signal of STOP_SIGNALS) process.on(signal, () => stop());

  let log = logOf({ format: flags.logFormat, level: flags.logLevel });
  const allowAnonymous = flags.allowAnonymous ?? switchFromEnvironment(ANONYMOUS_VARIABLE);
  const startAs = async (isRejoining: boolean): Promise<AssembledBroker> => {
    const found = await startConfig({ ...flags, allowAnonymous });
    log = logOf(found.config.log);
    return start(found, log.logger, isRejoining);
  };
  let starting = startAs(false);
  // One that comes during recovery is put off, since the file may have changed after it was read.
  process.on("SIGHUP", () => void starting.then((started) => reload(started, log.logger), ignore));

  let isStopping = false;
  const serve = async (): Promise<void> => {
    const broker = await starting;
    stop = () => {
      isStopping = true;
      // A failure while closing is reported through `closed`.
      broker.close().catch(ignore);
    };
    const ports = broker.addresses.map(({ port }) => port).join(",");
    if (log.json) log.json.info("Posthorn is ready", { version: VERSION, url: broker.url, ports });
    else console.error(readyLine(broker));
    inlineMore();
    await broker.closed;
  };
  const rejoin = (error: unknown): Promise<void> => {
    if (isStopping || !isLeaseLost(error)) throw error;
    log.logger.warn("The broker has let its clients go, and starts again", { cause: error.message });
    stop = exit;
    starting = startAs(true);
    return serve().catch(rejoin);
  };

  try {
    await serve().catch(rejoin);
    if (log.json) log.json.info("Posthorn has stopped");
    else console.error("Posthorn has stopped");
  } catch (error) {
    const { json } = log;
    if (json === undefined) throw error;
    json.error("Posthorn cannot run", { error: describeError(error) });
    process.exitCode = exitStatusOf(error);
  }
}

/**
 * A message's way is many small functions, and the compiler's usual budget for inlining them, 920 bytes, runs out
 * half way. This saves a tenth of the time. It comes after the start, since a changed flag voids Node's cached code.
 */
function inlineMore(): void {
  process.getBuiltinModule("node:v8").setFlagsFromString("--max-inlined-bytecode-size-cumulative=2000");
}

/** `json` is for the lines that are written at any level, if those are to be JSON too. */
function logOf(settings: BrokerConfig["log"]): { logger: Logger; json: Logger | undefined } {
  const { format, level } = settings ?? {};
  const json = format === "json" ? consoleLogger({ format, quiet: false }) : undefined;
  return { logger: consoleLogger({ format, level, quiet: false }), json };
}

async function reload(broker: AssembledBroker, logger: Logger): Promise<void> {
  try {
    const { changes, messages, connections } = await broker.reload();
    const waiting = changes.filter(({ takesEffect }) => takesEffect !== "now");
    for (const { setting } of waiting) logger.warn("A setting has changed that needs a restart", { setting });
    for (const effect of messages.map(describeEffect)) logger.warn("Waiting messages are affected", { effect });
    const counts = { changes: changes.length - waiting.length, connectionsEnded: connections.length };
    logger.info("The configuration has been reloaded", counts);
  } catch (error) {
    logger.error("The configuration cannot be reloaded, and stays as it was", { error: describeError(error) });
  }
}

function ignore(): void {}

async function start(
  { config, file, optionalPorts, origin }: StartConfig,
  logger: Logger,
  isRejoining: boolean,
): Promise<AssembledBroker> {
  if (file !== undefined) logger.info("The configuration has been read", { file });
  const { assembleBroker } = await import("../broker.ts");
  try {
    return await assembleBroker(config, { logger, optionalPorts, origin, isRejoining });
  } catch (error) {
    if (!(error instanceof BrokerError && error.code === "PORT_IN_USE")) throw error;
    throw new BrokerError(error.code, `${error.message} Stop the program that has it, or choose another with --port.`);
  }
}

function readyLine({ url, addresses }: Broker): string {
  const otherPorts = addresses.slice(1).map(({ port, secure }) => (secure ? `${port} for amqps://` : port));
  return `Posthorn ${VERSION} is ready on ${url}${otherPorts.length > 0 ? ` (and ports ${otherPorts.join(", ")})` : ""}`;
}

export function parsePort(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 0 to 65535.");
}

// Commander would turn the switch on for any value at all, "false" included.
function switchFromEnvironment(variable: string): boolean | undefined {
  const value = process.env[variable]?.trim().toLowerCase();
  if (!value) return undefined;
  if (value === "true" || value === "1") return true;
  if (value === "false" || value === "0") return false;
  throw new BrokerError("INVALID_CONFIG", `${variable} must be true or false, not ${quote(value)}.`);
}
