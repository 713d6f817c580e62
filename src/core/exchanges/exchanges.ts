import { BrokerError, quote } from "../../message/errors.ts";
import { DEFAULT_EXCHANGE, TOPIC_EXCHANGE } from "../../message/exchange-address.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import { checkSame, type PlainArguments } from "../declared/arguments.ts";
import type { Queue } from "../queue/queue.ts";
import type { HostContext } from "../routing/host-context.ts";
import type { Queues } from "../routing/queues.ts";
import { Exchange, type Link, type StoredExchange } from "./exchange.ts";
import { ExchangeRoutes } from "./exchange-routes.ts";

/** Each is followed by the virtual host's name. An exchange's key is its name; a binding's is all there is to it. */
export const EXCHANGE_SPACE_PREFIX = "exchanges ";
export const BINDING_SPACE_PREFIX = "bindings ";

/** As JSON, a binding's id. The target is a queue's key, or `exchange:` and a name. */
export type StoredBinding = readonly [source: string, target: string, key: string, arguments: PlainArguments];
export const EXCHANGE_PREFIX = "exchange:";

export type LinkWatcher = (link: Link, change: "created" | "deleted") => void;

const MAX_EXCHANGES = 100_000;
export const MAX_BINDINGS = 1_000_000;

export const PREDECLARED = {
  "amq.direct": "direct",
  "amq.fanout": "fanout",
  "amq.headers": "headers",
  "amq.match": "headers",
  [TOPIC_EXCHANGE]: "topic",
};

export function predeclaredExchanges(): Map<string, Exchange> {
  const flags = { durable: true, autoDelete: false, internal: false, arguments: {} };
  return new Map(Object.entries(PREDECLARED).map(([name, type]) => [name, new Exchange(name, { type, ...flags })]));
}

/** A virtual host's exchanges and bindings. A binding is stored if both its ends are. */
export class Exchanges {
  readonly routes: ExchangeRoutes;
  /** What the configuration names, which nobody else may remove. Bindings are known by their ids. */
  configured: Record<"names" | "bindings", { has(key: string): boolean }> = { names: new Set(), bindings: new Set() };
  readonly #context: HostContext;
  readonly #exchangeSpace: string;
  readonly #bindingSpace: string;
  readonly #byName = predeclaredExchanges();
  readonly #linksTo = new Map<Queue | Exchange, Set<Link>>();
  #linkCount = 0;
  #watcher: LinkWatcher | undefined = undefined;

  constructor(context: HostContext) {
    this.#context = context;
    this.#exchangeSpace = EXCHANGE_SPACE_PREFIX + context.vhost;
    this.#bindingSpace = BINDING_SPACE_PREFIX + context.vhost;
    this.routes = new ExchangeRoutes(this.#byName);
  }

  /** Once every queue has been recovered. */
  start(queues: Queues): void {
    const { store } = this.#context;
    for (const [name, stored] of store.values(this.#exchangeSpace)) {
      this.#byName.set(name, new Exchange(name, stored as StoredExchange));
    }
    for (const [id] of store.values(this.#bindingSpace)) {
      const [sourceName, targetKey, key, plain] = JSON.parse(id) as StoredBinding;
      const source = this.#byName.get(sourceName);
      const target = targetKey.startsWith(EXCHANGE_PREFIX)
        ? this.#byName.get(targetKey.slice(EXCHANGE_PREFIX.length))
        : queues.find(destinationFromKey(targetKey));
      // A repair may have had to leave one of its ends out.
      if (source === undefined || target === undefined) store.delete(this.#bindingSpace, id);
      else this.#link({ id, source, target, key, arguments: plain });
      if (target !== undefined && !(target instanceof Exchange)) queues.keepWhenIdle(target);
    }
  }

  find(name: string): Exchange | undefined {
    if (name === DEFAULT_EXCHANGE) {
      throw new BrokerError("UNAUTHORIZED", "The default exchange can only be published to.");
    }
    return this.#byName.get(name);
  }

  existing(name: string): Exchange {
    const exchange = this.find(name);
    if (exchange === undefined) throw new BrokerError("NOT_FOUND", `There is no exchange named ${quote(name)}.`);
    return exchange;
  }

  declare(name: string, declaration: StoredExchange): void {
    const known = this.find(name);
    const exchange = new Exchange(name, declaration);
    if (known !== undefined) {
      checkSame(`exchange ${quote(name)}`, known.compared, exchange.compared);
      return;
    }
    checkNotReserved(name);
    if (this.#byName.size >= MAX_EXCHANGES) throw tooMany(MAX_EXCHANGES, "exchanges");
    this.#byName.set(name, exchange);
    // It may be some other exchange's alternate.
    this.routes.forget();
    if (declaration.durable) this.#context.store.put(this.#exchangeSpace, name, declaration);
  }

  delete(name: string, ifUnused: boolean): void {
    const exchange = this.find(name);
    checkNotReserved(name);
    if (exchange === undefined) return;
    if (this.configured.names.has(name)) throw isConfigured(`Exchange ${quote(name)}`);
    if (ifUnused && exchange.links.size > 0) {
      throw new BrokerError("IN_USE", `Exchange ${quote(name)} is in use: it has bindings.`);
    }
    this.#remove([], exchange);
  }

  bind(source: Exchange, target: Queue | Exchange, key: string, plain: PlainArguments): void {
    const id = idOf(source, target, key, plain);
    if (!source.links.has(id)) {
      if (this.#linkCount >= MAX_BINDINGS) throw tooMany(MAX_BINDINGS, "bindings");
      this.#link({ id, source, target, key, arguments: plain });
    } else if (!this.configured.bindings.has(id) || this.#isStored(id)) {
      return;
    }
    const isTargetStored = target instanceof Exchange ? target.declaration.durable : target.table.durable;
    if (source.declaration.durable && isTargetStored) this.#context.store.put(this.#bindingSpace, id, true);
  }

  findLink(source: Exchange, target: Queue | Exchange, key: string, plain: PlainArguments): Link | undefined {
    return source.links.get(idOf(source, target, key, plain));
  }

  unbind(source: Exchange, target: Queue | Exchange, key: string, plain: PlainArguments): void {
    const link = this.findLink(source, target, key, plain);
    if (link === undefined) return;
    if (this.configured.bindings.has(link.id)) throw isConfigured(`That binding of ${quote(source.name)}`);
    this.#remove([link]);
  }

  /** Declares it, in place of one that differs. The bindings stay, unless they make no sense for its new type. */
  impose(name: string, declaration: StoredExchange): void {
    const { store } = this.#context;
    const known = this.#byName.get(name);
    const exchange = new Exchange(name, declaration);
    if (known !== undefined && JSON.stringify(known.declaration) === JSON.stringify(declaration)) return;
    const links = new Set(known && [...known.links.values(), ...(this.#linksTo.get(known) ?? [])]);
    const renewed = <End>(end: End): End | Exchange => (end === known ? exchange : end);
    store.atomically(() => {
      this.#byName.set(name, exchange);
      store.put(this.#exchangeSpace, name, declaration);
      for (const link of links)
        this.#relink(link, { ...link, source: renewed(link.source), target: renewed(link.target) });
    });
    this.routes.forget();
  }

  bindUnstored(source: Exchange, target: Queue | Exchange, key: string, plain: PlainArguments): void {
    const id = idOf(source, target, key, plain);
    if (!source.links.has(id)) this.#link({ id, source, target, key, arguments: plain });
  }

  /** One that is stored was made by a client too. */
  dropUnlessStored(sourceName: string, id: string): void {
    const link = this.#byName.get(sourceName)?.links.get(id);
    if (link !== undefined && !this.#isStored(id)) this.#remove([link]);
  }

  all(): Iterable<Exchange> {
    return this.#byName.values();
  }

  /** Reports the bindings that are there now, and each that comes or goes. There is one watcher. */
  watch(watcher: LinkWatcher): void {
    this.#watcher = watcher;
    for (const { links } of this.#byName.values()) for (const link of links.values()) watcher(link, "created");
  }

  linksTo(queue: Queue): Iterable<Link> {
    return this.#linksTo.get(queue) ?? [];
  }

  /** For a queue that is being deleted. */
  unbindQueue(queue: Queue): void {
    const links = this.#linksTo.get(queue);
    if (links !== undefined) this.#remove([...links]);
  }

  #isStored(id: string): boolean {
    return this.#context.store.get(this.#bindingSpace, id) !== undefined;
  }

  #relink(old: Link, link: Link): void {
    const wasStored = this.#isStored(old.id);
    this.#unlink(old);
    try {
      this.#link(link);
      if (wasStored) this.#context.store.put(this.#bindingSpace, link.id, true);
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.#context.logger.warn("A binding does not suit its exchange's new type, and has ended", { binding: link.id });
    }
  }

  #link(link: Link): void {
    link.source.matcher.add(link);
    link.source.links.set(link.id, link);
    this.#linksTo.set(link.target, (this.#linksTo.get(link.target) ?? new Set<Link>()).add(link));
    this.#linkCount++;
    this.#watcher?.(link, "created");
    this.routes.forget();
  }

  /** Each binding may take an auto-delete exchange with it, and that its own: a loop, since the chain may be long. */
  #remove(links: Link[], exchange?: Exchange): void {
    const { store } = this.#context;
    const removeExchange = (doomed: Exchange): void => {
      if (!this.#byName.delete(doomed.name)) return;
      store.delete(this.#exchangeSpace, doomed.name);
      for (const link of [...doomed.links.values(), ...(this.#linksTo.get(doomed) ?? [])]) links.push(link);
    };
    store.atomically(() => {
      if (exchange !== undefined) removeExchange(exchange);
      for (let link = links.pop(); link; link = links.pop()) {
        this.#unlink(link);
        if (link.source.declaration.autoDelete && link.source.links.size === 0) removeExchange(link.source);
      }
    });
    this.routes.forget();
  }

  #unlink(link: Link): void {
    if (!link.source.links.delete(link.id)) return;
    link.source.matcher.delete(link);
    const others = this.#linksTo.get(link.target);
    if (others?.delete(link) && others.size === 0) this.#linksTo.delete(link.target);
    this.#linkCount--;
    this.#watcher?.(link, "deleted");
    this.#context.store.delete(this.#bindingSpace, link.id);
  }
}

function idOf(source: Exchange, target: Queue | Exchange, key: string, plain: PlainArguments): string {
  const targetKey = target instanceof Exchange ? EXCHANGE_PREFIX + target.name : target.destination.key;
  return bindingId([source.name, targetKey, key, plain]);
}

export function bindingId(binding: StoredBinding): string {
  return JSON.stringify(binding);
}

function isConfigured(subject: string): BrokerError {
  return new BrokerError("IN_USE", `${subject} is in the broker's configuration. Take it out of there first.`);
}

export function checkNotReserved(name: string): void {
  if (!name.startsWith("amq.")) return;
  throw new BrokerError("UNAUTHORIZED", `The name ${quote(name)} is the broker's, as are all that start with "amq.".`);
}

function tooMany(limit: number, things: string): BrokerError {
  return new BrokerError("LIMIT_EXCEEDED", `A virtual host may have ${limit} ${things}. Delete those that are unused.`);
}
