import { parseName } from "../../message/parse-destination.ts";
import type { Queue } from "../queue/queue.ts";
import type { Queues } from "../routing/queues.ts";
import type { BindingSettings, HostSettings } from "../settings.ts";
import type { Exchange } from "./exchange.ts";
import { bindingId, EXCHANGE_PREFIX, type Exchanges } from "./exchanges.ts";

/**
 * The exchanges and bindings that the configuration names. An exchange is stored like any other, since clients bind
 * to it. A binding is not, so that it ends when it is taken out of the file, even while the broker is stopped.
 */
export class ConfiguredTopology {
  readonly #exchanges: Exchanges;
  readonly #queues: Queues;
  /** By id. */
  #bindings = new Map<string, BindingSettings>();
  #settings: HostSettings = {};

  constructor(exchanges: Exchanges, queues: Queues) {
    this.#exchanges = exchanges;
    this.#queues = queues;
  }

  /** The settings have been checked, and their queues exist. */
  apply(settings: HostSettings): void {
    const exchanges = this.#exchanges;
    const before = this.#bindings;
    this.#settings = settings;
    this.#bindings = new Map(settings.bindings?.map((binding) => [idOf(binding), binding]));
    exchanges.configured = { names: new Set(Object.keys(settings.exchanges ?? {})), bindings: this.#bindings };

    for (const [id, { exchange }] of before) if (!this.#bindings.has(id)) exchanges.dropUnlessStored(exchange, id);
    for (const [name, exchange] of Object.entries(settings.exchanges ?? {})) {
      exchanges.impose(name, { ...exchange, durable: true });
    }
    for (const binding of this.#bindings.values()) {
      exchanges.bindUnstored(
        exchanges.existing(binding.exchange),
        this.#target(binding),
        binding.key,
        binding.arguments,
      );
    }
  }

  /** For a configured queue that was deleted, and has come back. */
  restore(): void {
    if (this.#bindings.size > 0) this.apply(this.#settings);
  }

  #target({ queue, toExchange = "" }: BindingSettings): Queue | Exchange {
    return queue === undefined ? this.#exchanges.existing(toExchange) : this.#queues.open(parseName("queue", queue));
  }
}

function idOf({ exchange, queue, toExchange, key, arguments: plain }: BindingSettings): string {
  const target = queue === undefined ? EXCHANGE_PREFIX + toExchange : parseName("queue", queue).key;
  return bindingId([exchange, target, key, plain]);
}
