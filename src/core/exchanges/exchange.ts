import { BrokerError, quote } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { ArgumentReader, type PlainArguments } from "../declared/arguments.ts";
import type { Queue } from "../queue/queue.ts";
import { HashMatcher } from "./hash-matcher.ts";
import { HeadersMatcher } from "./headers-matcher.ts";
import { DirectMatcher, FanoutMatcher, TopicMatcher } from "./key-matchers.ts";

const DELAYED = "x-delayed-message";

const MATCHERS = new Map<string, (read: ArgumentReader) => Matcher>([
  ["direct", () => new DirectMatcher()],
  ["fanout", () => new FanoutMatcher()],
  ["topic", () => new TopicMatcher()],
  ["headers", () => new HeadersMatcher()],
  ["x-consistent-hash", (read) => new HashMatcher(read)],
]);

export const EXCHANGE_TYPES: readonly string[] = [...MATCHERS.keys(), DELAYED];

export type StoredExchange = {
  readonly type: string;
  readonly durable: boolean;
  readonly autoDelete: boolean;
  readonly internal: boolean;
  readonly arguments: PlainArguments;
};

/** A binding, with both its ends. */
export interface Link {
  /** The same for equal bindings, and across restarts. */
  readonly id: string;
  readonly source: Exchange;
  readonly target: Queue | Exchange;
  readonly key: string;
  readonly arguments: PlainArguments;
}

/** One type of exchange's way of choosing among its bindings. */
export interface Matcher {
  /** Whether two messages with the same routing key may go different ways. */
  readonly readsMessages: boolean;
  /** Throws, having changed nothing, if the binding makes no sense for this type. */
  add(link: Link): void;
  delete(link: Link): void;
  match(key: string, message: Message): Iterable<Link>;
}

/** An exchange holds no messages: it only chooses queues, and other exchanges. */
export class Exchange {
  readonly name: string;
  readonly declaration: StoredExchange;
  readonly matcher: Matcher;
  /** Where a message goes that no binding matches. */
  readonly alternate: string | undefined;
  /** Those of which it is the source, by id. */
  readonly links = new Map<string, Link>();

  constructor(name: string, declaration: StoredExchange) {
    const read = new ArgumentReader(declaration.arguments, `exchange ${quote(name)}`);
    this.name = name;
    this.declaration = declaration;
    this.matcher = matcherOf(declaration.type, read);
    this.alternate = read.text("alternate-exchange");
  }

  /** What it must be declared with again. */
  get compared(): PlainArguments {
    const { arguments: plain, ...flags } = this.declaration;
    const names = ["alternate-exchange", "x-delayed-type", "hash-header", "hash-property"];
    return { ...flags, ...Object.fromEntries(names.map((name) => [name, plain[name]])) };
  }
}

// Every destination honours x-delay, so a delayed exchange has nothing more to do than the type that it names.
function matcherOf(type: string, read: ArgumentReader): Matcher {
  const types = [...MATCHERS.keys()];
  const routesAs = type === DELAYED ? read.choice("x-delayed-type", types) : type;
  if (routesAs === undefined) throw read.invalid("x-delayed-type", `is needed, and must be one of ${types.join(", ")}`);
  const make = MATCHERS.get(routesAs);
  if (make !== undefined) return make(read);
  const known = EXCHANGE_TYPES.join(", ");
  throw new BrokerError("UNKNOWN_EXCHANGE_TYPE", `There is no exchange type ${quote(type)}. The types are ${known}.`);
}
