import type { Part } from "../stage.ts";
import { Declarer } from "./topology.ts";

/** A declared queue whose rejected messages go through an exchange to two others: to both or to neither. */
export const deadLetterExchanges: Part = {
  prepare({ ledger, random }) {
    const declare = new Declarer(ledger);
    const graves = [ledger.queue("parked"), ledger.queue("alerts")];
    const tasks = ledger.queue("tasks", { graves });

    return (client) => {
      declare.exchange(client, "dead", "fanout");
      for (const grave of graves) {
        declare.queue(client, grave);
        declare.binding(client, "dead", "all", grave);
      }
      declare.queue(client, tasks, new Map([["x-dead-letter-exchange", "dead"]]));

      if (random.oneIn(3)) return client.reader(graves[random.below(graves.length)] ?? tasks).work();
      if (client.feelsLikeSending(tasks, 5)) return void client.send("tasks", [tasks]);
      const taken = client.reader(tasks).pick();
      if (taken === undefined) return;
      const move = client.change("A rejection");
      taken.copy.leftHand(true);
      taken.copy.removeBy(move);
      for (const grave of graves) grave.add(taken.copy.content, move);
      taken.delivery.reject();
    };
  },
};
