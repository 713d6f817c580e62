import type { Arguments } from "../../core/api/index.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import type { Client } from "../client.ts";
import { factNames } from "../facts.ts";
import type { Fact } from "../ledger/fact.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Place } from "../ledger/place.ts";

const NONE: Arguments = new Map();

/** Declares exchanges, queues and bindings, and never again what the broker should have kept. */
export class Declarer {
  readonly #ledger: Ledger;
  readonly #known = new Map<string, Fact>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  exchange(client: Client, name: string, type: string): Fact {
    const declaration = { type, durable: true, autoDelete: false, internal: false, arguments: NONE };
    return this.#once(client, factNames.exchange(name), () =>
      client.session.topology.declareExchange(name, declaration),
    );
  }

  queue(client: Client, { name }: Place, settings = NONE): Fact {
    const declaration = { durable: true, exclusive: false, autoDelete: false, arguments: settings };
    const queue = parseDestination(name);
    return this.#once(client, factNames.declaration(name), () =>
      client.session.topology.declareQueue(queue, declaration),
    );
  }

  binding(client: Client, exchange: string, key: string, target: Place | string): Fact {
    const name = factNames.binding(exchange, key, typeof target === "string" ? target : target.name);
    return this.#once(client, name, () => client.session.topology.bind(bindingOf(exchange, key, target)));
  }

  #once(client: Client, name: string, declare: () => void): Fact {
    const known = this.#known.get(name);
    if (known?.isExpected) return known;
    declare();
    const fact = this.#ledger.fact(name, client.change(`Making ${name}`));
    this.#known.set(name, fact);
    return fact;
  }
}

export function bindingOf(exchange: string, key: string, target: Place | string) {
  return {
    exchange,
    key,
    target: typeof target === "string" ? target : parseDestination(target.name),
    arguments: NONE,
  };
}
