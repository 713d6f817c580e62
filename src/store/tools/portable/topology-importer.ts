import { checkSame, MAX_ARGUMENTS_LENGTH, type PlainArguments } from "../../../core/declared/arguments.ts";
import { compared, DECLARATION_SPACE, type StoredDeclaration } from "../../../core/declared/declared-queues.ts";
import { readQueueArguments } from "../../../core/declared/queue-arguments.ts";
import { Exchange, type StoredExchange } from "../../../core/exchanges/exchange.ts";
import {
  BINDING_SPACE_PREFIX,
  checkNotReserved,
  EXCHANGE_PREFIX,
  EXCHANGE_SPACE_PREFIX,
  PREDECLARED,
  type StoredBinding,
} from "../../../core/exchanges/exchanges.ts";
import type { Json } from "../../../core/store.ts";
import type { Contents } from "../contents.ts";
import type { LogBuilder } from "../log-builder.ts";
import type { BindingLine, ExchangeLine, QueueLine } from "./lines.ts";
import { inField } from "./message-lines.ts";
import { NOT_DEFINED, type Owners } from "./owners.ts";
import { badField, isObject, plainJson } from "./values.ts";

/** Stores declarations, exchanges and bindings, after the checks that a client's would get: a start trusts them. */
export class TopologyImporter {
  readonly #builder: LogBuilder;
  readonly #existing: Contents;
  readonly #owners: Owners;
  /** By space and key. */
  readonly #added = new Map<string, Json>();

  constructor(builder: LogBuilder, existing: Contents, owners: Owners) {
    this.#builder = builder;
    this.#existing = existing;
    this.#owners = owners;
  }

  async queue({ vhost, destination, declaration: written, paused }: QueueLine): Promise<void> {
    const { id } = await this.#owners.open({ type: "queue", vhost, destination: destination.key, paused });
    if (written === undefined) return;
    const declaration = { ...written, arguments: argumentsOf(written.arguments, "declaration.arguments") };
    const known = this.#get(DECLARATION_SPACE, String(id)) as StoredDeclaration | undefined;
    inField("declaration", () => {
      readQueueArguments(declaration.arguments, "the queue");
      if (known !== undefined) checkSame("queue", compared(known), compared(declaration));
    });
    if (known === undefined) await this.#put(DECLARATION_SPACE, String(id), declaration);
  }

  async exchange({ vhost, name, exchangeType: type, autoDelete, internal, ...line }: ExchangeLine): Promise<void> {
    const declaration = {
      type,
      durable: true,
      autoDelete,
      internal,
      arguments: argumentsOf(line.arguments, "arguments"),
    };
    inField("name", () => checkNotReserved(name));
    const declared = inField("exchangeType", () => new Exchange(name, declaration));
    const known = this.#findExchange(vhost, name);
    if (known === undefined) await this.#put(EXCHANGE_SPACE_PREFIX + vhost, name, declaration);
    else inField("name", () => checkSame("exchange", known.compared, declared.compared));
  }

  async binding({ vhost, exchange, queue, toExchange, key, ...line }: BindingLine): Promise<void> {
    const source = this.#findExchange(vhost, exchange);
    if (source === undefined) throw badField("exchange", NOT_DEFINED);
    if ((queue === undefined) === (toExchange === undefined))
      throw badField("queue", 'or "toExchange" is needed, and not both');
    if (queue && !this.#owners.has({ type: "queue", vhost, destination: queue.key }))
      throw badField("queue", NOT_DEFINED);
    if (toExchange && !this.#findExchange(vhost, toExchange)) throw badField("toExchange", NOT_DEFINED);

    const plain = argumentsOf(line.arguments, "arguments");
    const id = JSON.stringify([
      exchange,
      queue?.key ?? EXCHANGE_PREFIX + toExchange,
      key,
      plain,
    ] satisfies StoredBinding);
    // Only the key and the arguments are being checked, so any target will do.
    const field = source.declaration.type === "headers" ? "arguments" : "key";
    inField(field, () => source.matcher.add({ id, source, target: source, key, arguments: plain }));
    await this.#builder.put(BINDING_SPACE_PREFIX + vhost, id, true);
  }

  #findExchange(vhost: string, name: string): Exchange | undefined {
    const stored = Object.hasOwn(PREDECLARED, name)
      ? {
          type: PREDECLARED[name as keyof typeof PREDECLARED],
          durable: true,
          autoDelete: false,
          internal: false,
          arguments: {},
        }
      : (this.#get(EXCHANGE_SPACE_PREFIX + vhost, name) as StoredExchange | undefined);
    return stored && new Exchange(name, stored);
  }

  #get(space: string, key: string): Json | undefined {
    return this.#added.get(JSON.stringify([space, key])) ?? this.#existing.state.values.get(space, key);
  }

  #put(space: string, key: string, value: Json): Promise<void> {
    this.#added.set(JSON.stringify([space, key]), value);
    return this.#builder.put(space, key, value);
  }
}

/** In the order that the core gives them, since a binding is known by their text. */
function argumentsOf(written: unknown = {}, field: string): PlainArguments {
  if (!isObject(written)) throw badField(field, "must be an object");
  const plain = plainJson(written, field, true) as PlainArguments;
  if (JSON.stringify(plain).length <= MAX_ARGUMENTS_LENGTH) return plain;
  throw badField(field, `takes more than ${MAX_ARGUMENTS_LENGTH} characters`);
}
