import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_HOST, DEFAULT_PORT } from "../../config/defaults.ts";
import { parseDuration } from "../../message/units.ts";

export const DEFAULT_URL = `amqp://${DEFAULT_HOST}:${DEFAULT_PORT}`;
export const START_ADVICE = 'Start a broker with "posthorn start", or say where one is with --url or POSTHORN_URL.';
export const DESTINATION_HELP = "a queue (orders, queue:orders) or a topic (topic:prices.eur)";

export interface BrokerFlags {
  readonly url?: string;
  readonly vhost?: string;
  readonly tlsCa?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
}

export function addBrokerFlags(command: Command): Command {
  return addConnectionFlags(command).option("--vhost <name>", "the virtual host (default: /)");
}

export function addConnectionFlags(command: Command): Command {
  const urlHelp = `the broker, as amqp://user:password@host:port or amqps://… (default: ${DEFAULT_URL})`;
  return command
    .addOption(new Option("--url <url>", urlHelp).env("POSTHORN_URL"))
    .addOption(new Option("--tls-ca <file>", "who signs the broker's certificate").env("POSTHORN_TLS_CA"))
    .addOption(new Option("--tls-cert <file>", "a client certificate to show").env("POSTHORN_TLS_CERT"))
    .addOption(new Option("--tls-key <file>", "its key, if that is in another file").env("POSTHORN_TLS_KEY"));
}

export function flagsFromEnvironment(): BrokerFlags {
  const { POSTHORN_URL, POSTHORN_TLS_CA, POSTHORN_TLS_CERT, POSTHORN_TLS_KEY } = process.env;
  return { url: POSTHORN_URL, tlsCa: POSTHORN_TLS_CA, tlsCert: POSTHORN_TLS_CERT, tlsKey: POSTHORN_TLS_KEY };
}

export function durationFlag(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError((error as Error).message);
  }
}

export function wholeNumberFlag(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = max === Number.MAX_SAFE_INTEGER ? `${min} or more` : `from ${min} to ${max}`;
  return (text) => {
    if (/^\d+$/.test(text.trim()) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number, ${range}.`);
  };
}
