import { BrokerError, quote } from "../message/errors.ts";
import { toHex } from "../message/ids.ts";
import { type Duration, parseDuration } from "../message/units.ts";
import type { Client, Transaction, WaitOptions } from "./api/client.ts";
import type { ReceiveOptions } from "./api/destinations.ts";
import type { Lease, MatchOptions, Space, SpaceInTransaction, Template } from "./api/space.ts";
import { checkText, wrongArgument } from "./arguments.ts";
import { ignore, unlessAborted } from "./promises.ts";
import { parseWait } from "./time.ts";

const ID_PROPERTY = "x-tuple-id";
/** A browser is not shown a tuple that a rolled-back take has returned, so a read that waits looks afresh this often. */
const READ_AFRESH_MS = 1000;
const MAX_TEMPLATE_DEPTH = 32;

/** A space is a queue that holds its tuples, and a topic of the same name that announces them. */
export function openSpace<Tuple extends object>(client: Client, name: string): Space<Tuple> {
  return {
    write: (tuple, options) => write(client, client, name, tuple, options),
    read: (template, options) => read(client, name, template, options),
    take: async (template, options = {}) =>
      (await takeWith(client, destinationOf(name), { ...options, selector: selectorFor(template) })) as Tuple,
    notify: async (template, { signal } = {}) =>
      client.topic<Tuple>(destinationOf(name)).subscribe({ selector: selectorFor(template), signal }),
  };
}

export function openSpaceIn<Tuple extends object>(
  client: Client,
  transaction: Transaction,
  name: string,
): SpaceInTransaction<Tuple> {
  return {
    write: (tuple, options) => write(client, transaction, name, tuple, options),
    read: (template, options) => read(client, name, template, options),
    async take(template, options = {}) {
      const message = await client
        .queue<Tuple>(destinationOf(name))
        .receive({ ...options, selector: selectorFor(template) });
      try {
        if (message !== undefined) transaction.ack(message);
      } catch (error) {
        void message?.release();
        throw error;
      }
      return message?.body;
    },
  };
}

function destinationOf(name: string): string {
  if (/^[^\\,*#>]+$/.test(checkText("A space's name", name))) return `$spaces.${name}`;
  throw wrongArgument("A space's name", "text with none of \\ , * # >", name);
}

async function write(
  client: Client,
  through: Pick<Transaction, "queue">,
  name: string,
  tuple: object,
  { lease: ttl, signal }: { lease?: Duration; signal?: AbortSignal } = {},
): Promise<Lease> {
  if (typeof tuple !== "object" || tuple === null) throw wrongArgument("A tuple", "an object or an array", tuple);
  const queue = destinationOf(name);
  const id = toHex(crypto.getRandomValues(new Uint8Array(12)));
  const properties = { [ID_PROPERTY]: id };
  await through.queue(`${queue},topic:${queue}`).send(tuple, { ttl: leaseMs(ttl), properties, signal });

  let lastChange: Promise<unknown> = Promise.resolve();
  // One at a time, since each holds the tuple for a moment, and another would take it to be gone.
  function end({ signal }: WaitOptions = {}, putBack?: Also): Promise<boolean> {
    const selector = `"${ID_PROPERTY}" = '${id}'`;
    const taken = lastChange.then(() => takeWith(client, queue, { selector, signal }, putBack));
    lastChange = taken.catch(ignore);
    return unlessAborted(taken, signal).then(Boolean);
  }
  return {
    async renew(lease = ttl, options) {
      const renewal = { ttl: leaseMs(lease), properties };
      return end(options, (transaction, body) => transaction.queue(queue).send(body, renewal));
    },
    cancel: (options) => end(options),
  };
}

type Also = (transaction: Transaction, tuple: unknown) => Promise<void>;

/** The commit makes sure that nobody else gets the tuple too. It ignores the signal, or the tuple could be lost. */
async function takeWith(client: Client, queue: string, options: ReceiveOptions, also?: Also): Promise<unknown> {
  const deadline = Date.now() + parseWait(options.timeout ?? 0);
  for (;;) {
    const message = await client.queue(queue).receive({ ...options, timeout: Math.max(0, deadline - Date.now()) });
    if (message === undefined) return undefined;
    try {
      await client.transaction((transaction) => {
        transaction.ack(message);
        return also?.(transaction, message.body);
      });
      return message.body;
    } catch (error) {
      // After a lost connection the tuple is back in its place.
      if ((error as BrokerError).code !== "TRANSACTION_ROLLED_BACK" || !isLoss((error as Error).cause)) throw error;
    }
  }
}

function isLoss(error: unknown): boolean {
  return (error as BrokerError | undefined)?.code === "CONNECTION_FAILED";
}

// To a message, a lifetime of 0 is for ever.
function leaseMs(lease: Duration | undefined): number | undefined {
  return lease === undefined || lease === Number.POSITIVE_INFINITY ? undefined : Math.max(1, parseDuration(lease));
}

async function read<Tuple>(client: Client, name: string, template?: Template<Tuple>, options: MatchOptions = {}) {
  const { timeout = 0, signal } = options;
  const queue = client.queue<Tuple>(destinationOf(name));
  const selector = selectorFor(template);
  const deadline = Date.now() + parseWait(timeout);
  do {
    const idleTimeout = Math.max(0, Math.min(deadline - Date.now(), READ_AFRESH_MS));
    try {
      const loop = queue.browse({ selector, idleTimeout, limit: 1, signal });
      const found = await unlessAborted(firstBodyOf(loop), signal);
      if (found !== undefined) return found;
    } catch (error) {
      if (!isLoss(error) || client.state === "closed" || Date.now() >= deadline) throw error;
    }
  } while (Date.now() < deadline);
  return undefined;
}

async function firstBodyOf<Body>(messages: AsyncIterable<{ body: Body }>): Promise<Body | undefined> {
  for await (const { body } of messages) return body;
  return undefined;
}

function selectorFor(template: unknown = {}): string {
  if (typeof template !== "object" || template === null)
    throw wrongArgument("A template", "an object or an array", template);
  return conditions("body", template, 0).join(" AND ");
}

function conditions(path: string, given: unknown, depth: number): string[] {
  const wanted = typeof (given as Date | undefined)?.toJSON === "function" ? (given as Date).toJSON() : given;
  if (wanted === undefined) return [];
  if (wanted === null) return [`${path} IS NULL`];
  if (typeof wanted === "boolean" || Number.isFinite(wanted))
    return [`${path} = ${literalOf(wanted as number | boolean)}`];
  if (typeof wanted === "string") return [`${path} = '${wanted.replaceAll("'", "''")}'`];
  if (
    typeof wanted !== "object" ||
    Symbol.iterator in wanted !== Array.isArray(wanted) ||
    depth === MAX_TEMPLATE_DEPTH
  ) {
    const cause = `is not JSON, or is nested more than ${MAX_TEMPLATE_DEPTH} deep`;
    throw new BrokerError("INVALID_ARGUMENT", `The template's ${quote(path)} ${cause}.`);
  }
  if (Array.isArray(wanted)) return wanted.flatMap((inner, index) => conditions(`${path}[${index}]`, inner, depth + 1));
  return Object.entries(wanted).flatMap(([key, inner]) =>
    conditions(`${path}."${key.replaceAll('"', '""')}"`, inner, depth + 1),
  );
}

// Written out, a large number would be taken for a whole one, and be out of range.
function literalOf(value: number | boolean): string {
  return typeof value === "number" && !Number.isSafeInteger(value) ? value.toExponential() : String(value);
}
