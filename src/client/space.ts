import { BrokerError, quote } from "../message/errors.ts";
import { toHex } from "../message/ids.ts";
import { type Duration, parseDuration } from "../message/units.ts";
import type { Client, Transaction } from "./api/client.ts";
import type { Lease, MatchOptions, Space, SpaceInTransaction, Template } from "./api/space.ts";
import { checkText, wrongArgument } from "./arguments.ts";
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
    // The commit is what makes sure that nobody else gets the tuple too.
    async take(template, options = {}) {
      const message = await receive<Tuple>(client, name, template, options);
      if (message !== undefined) await client.transaction((transaction) => transaction.ack(message));
      return message?.body;
    },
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
      const message = await receive<Tuple>(client, name, template, options);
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

  /** Takes the tuple, and with `renewal` puts it back, in one step. */
  async function end(renewal: { ttl: number | undefined } | undefined): Promise<boolean> {
    const message = await client.queue(queue).receive({ selector: `"${ID_PROPERTY}" = '${id}'` });
    if (message === undefined) return false;
    await client.transaction(async (transaction) => {
      transaction.ack(message);
      if (renewal !== undefined) await transaction.queue(queue).send(message.body, { ...renewal, properties });
    });
    return true;
  }
  return { renew: async (lease = ttl) => end({ ttl: leaseMs(lease) }), cancel: () => end(undefined) };
}

// To a message, a lifetime of 0 is for ever.
function leaseMs(lease: Duration | undefined): number | undefined {
  return lease === undefined || lease === Number.POSITIVE_INFINITY ? undefined : Math.max(1, parseDuration(lease));
}

function receive<Tuple>(client: Client, name: string, template: Template<Tuple> | undefined, options: MatchOptions) {
  return client.queue<Tuple>(destinationOf(name)).receive({ ...options, selector: selectorFor(template) });
}

async function read<Tuple>(client: Client, name: string, template?: Template<Tuple>, options: MatchOptions = {}) {
  const { timeout = 0, signal } = options;
  const queue = client.queue<Tuple>(destinationOf(name));
  const selector = selectorFor(template);
  let leftMs = parseWait(timeout);
  do {
    const idleTimeout = Math.min(leftMs, READ_AFRESH_MS);
    for await (const { body } of queue.browse({ selector, idleTimeout, limit: 1, signal })) return body;
    signal?.throwIfAborted();
    leftMs -= idleTimeout;
  } while (leftMs > 0);
  return undefined;
}

function selectorFor(template: unknown = {}): string {
  if (typeof template !== "object" || template === null)
    throw wrongArgument("A template", "an object or an array", template);
  return conditions("body", template, 0).join(" AND ");
}

function conditions(path: string, wanted: unknown, depth: number): string[] {
  if (wanted === undefined) return [];
  if (wanted === null) return [`${path} IS NULL`];
  if (typeof wanted === "boolean" || Number.isFinite(wanted))
    return [`${path} = ${literalOf(wanted as number | boolean)}`];
  if (typeof wanted === "string") return [`${path} = '${wanted.replaceAll("'", "''")}'`];
  if (wanted instanceof Date) return conditions(path, wanted.toJSON(), depth);
  if (
    typeof wanted !== "object" ||
    Symbol.iterator in wanted !== Array.isArray(wanted) ||
    depth === MAX_TEMPLATE_DEPTH
  ) {
    const cause = `is not JSON, or is nested more than ${MAX_TEMPLATE_DEPTH} deep`;
    throw new BrokerError("INVALID_ARGUMENT", `The template's ${quote(path)} ${cause}.`);
  }
  return Object.entries(wanted).flatMap(([key, inner]) => {
    const step = Array.isArray(wanted) ? `[${key}]` : `."${key.replaceAll('"', '""')}"`;
    return conditions(path + step, inner, depth + 1);
  });
}

// Written out, a large number would be taken for a whole one, and be out of range.
function literalOf(value: number | boolean): string {
  return typeof value === "number" && !Number.isSafeInteger(value) ? value.toExponential() : String(value);
}
