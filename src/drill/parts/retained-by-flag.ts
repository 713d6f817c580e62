import { parseDestination } from "../../message/parse-destination.ts";
import type { Client } from "../client.ts";
import { Change } from "../ledger/change.ts";
import type { Copy } from "../ledger/copy.ts";
import type { Part } from "../stage.ts";
import { InboxOwner } from "./inbox-owner.ts";

const LAMPS = parseDestination("topic:lamps.*");
const FLAGS = ["keep", "keep", "clear", undefined] as const;

/** Messages that ask to be retained, those that clear their topic, and inboxes that start with what is kept. */
export const retainedByFlag: Part = {
  prepare({ ledger, random }) {
    const { retained } = ledger;
    const topics = new WeakMap<Copy, string>();
    const owners: InboxOwner[] = [];
    const beingFilled = new WeakSet<Client>();

    function subscribe(client: Client): void {
      const owner = new InboxOwner(ledger, client, `panel${owners.length}`);
      owners.push(owner);
      owner.subscribe(client, LAMPS);
      // A crash may leave any of them out, since the client then asks again.
      const kept = retained.expected.filter((copy) => topics.has(copy));
      const copies = kept.map(({ content }) => owner.place.add(content, new Change("Copying a retained message")));
      for (const copy of copies) copy.sender = client;
      beingFilled.add(client);
      client.inbox(owner.name).addRetained(LAMPS, "retained", () => {
        beingFilled.delete(client);
        for (const { arrival } of copies) arrival.happened("it was confirmed");
      });
    }

    function publish(client: Client, { place }: InboxOwner): void {
      const topic = `topic:lamps.${random.below(3)}`;
      const retain = FLAGS[random.below(FLAGS.length)];
      // A copy that is under way might then be made or not.
      if (retain === "clear" && beingFilled.has(client)) return;
      const older = [...retained.copies.values()].filter((copy) => topics.get(copy) === topic);
      const { change, copies } = client.send(topic, retain === "keep" ? [retained, place] : [place], {
        envelope: { retain },
      });
      if (retain === "keep") topics.set(copies[0] as Copy, topic);
      for (const copy of older) {
        if (retain === "keep") copy.replaceBy(change);
        if (retain === "clear") copy.removeBy(change);
      }
    }

    return (client) => {
      if (client.isHeldBack) return;
      const owner = owners.find(({ isLive }) => isLive);
      if (owner === undefined) return subscribe(client);
      if (!owner.subscribesTo(LAMPS)) owner.subscribe(client, LAMPS);
      if (random.oneIn(12)) owner.delete(client);
      else if (client.feelsLikeSending(owner.place)) publish(client, owner);
      else client.reader(owner.place).work();
    };
  },
};
