import type { Client } from "../client.ts";
import type { Fact } from "../ledger/fact.ts";
import type { Place } from "../ledger/place.ts";
import type { Part } from "../stage.ts";
import { bindingOf, Declarer } from "./topology.ts";

const MAX_BINDINGS = 4;

interface Bound {
  readonly fact: Fact;
  readonly key: string;
  /** A queue, or the exchange that leads to `relayed`. */
  readonly target: Place | string;
}

/** An exchange whose bindings come and go, singly or with the exchange itself. */
export const exchanges: Part = {
  prepare({ ledger, random }) {
    const declare = new Declarer(ledger);
    const [billing, relayed] = [ledger.queue("billing"), ledger.queue("relayed")];
    // A name is never used again, so that what a restart finds of it can have only one cause.
    const generations: { name: string; fact: Fact; bindings: Bound[] }[] = [];
    let keys = 0;

    function current(client: Client): (typeof generations)[number] {
      const live = generations.find(({ fact }) => fact.isExpected);
      if (live !== undefined) return live;
      const name = `events${generations.length}`;
      generations.push({ name, fact: declare.exchange(client, name, "fanout"), bindings: [] });
      return current(client);
    }

    return (client) => {
      if (client.isHeldBack) return;
      const { topology } = client.session;
      declare.queue(client, billing);
      declare.queue(client, relayed);
      declare.exchange(client, "relay", "topic");
      declare.binding(client, "relay", "#", relayed);
      const { name, fact, bindings } = current(client);
      const live = bindings.filter(({ fact }) => fact.isExpected);
      const bound = live[random.below(live.length)];
      const place = random.oneIn(2) ? billing : relayed;

      if (bound === undefined || (live.length < MAX_BINDINGS && random.oneIn(6))) {
        const key = `key${keys++}`;
        const target = place === relayed && random.oneIn(2) ? "relay" : place;
        bindings.push({ key, target, fact: declare.binding(client, name, key, target) });
      } else if (random.oneIn(6)) {
        topology.unbind(bindingOf(name, bound.key, bound.target));
        bound.fact.removeBy(client.change("Unbinding"));
      } else if (random.oneIn(20)) {
        topology.deleteExchange(name, { ifUnused: false });
        const deletion = client.change("Deleting an exchange");
        for (const gone of [fact, ...live.map((each) => each.fact)]) gone.removeBy(deletion);
      } else if (client.feelsLikeSending(place)) {
        const reached = new Set(live.map(({ target }) => (typeof target === "string" ? relayed : target)));
        client.send(`topic:$exchange.${name}.order`, [...reached]);
      } else {
        client.reader(place).work();
      }
    };
  },
};
