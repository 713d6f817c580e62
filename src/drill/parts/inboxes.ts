import { parseDestination } from "../../message/parse-destination.ts";
import type { Part } from "../stage.ts";
import { InboxOwner } from "./inbox-owner.ts";

const MAX_INBOXES = 3;
const [HALL, ROOF, ANY] = ["topic:sensors.hall", "topic:sensors.roof", "topic:sensors.*"];

/** Inboxes whose filters come and go. Each gets one copy of a message, however many of its filters match. */
export const inboxes: Part = {
  prepare({ ledger, random }) {
    const owners: InboxOwner[] = [];

    return (client) => {
      if (client.isHeldBack) return;
      const live = owners.filter(({ isLive }) => isLive);
      const owner = live[random.below(live.length)];
      const topic = random.oneIn(2) ? HALL : ROOF;
      const filter = parseDestination(random.oneIn(3) ? ANY : topic);

      if (owner === undefined || (live.length < MAX_INBOXES && random.oneIn(10))) {
        owners.push(new InboxOwner(ledger, client, `device${owners.length}`));
      } else if (random.oneIn(5)) {
        owner.subscribe(client, filter);
      } else if (random.oneIn(8)) {
        owner.unsubscribe(client, filter);
      } else if (random.oneIn(25)) {
        owner.delete(client);
      } else if (client.feelsLikeSending(owner.place)) {
        const reached = live.filter((each) => [topic, ANY].some((key) => each.subscribesTo(parseDestination(key))));
        client.send(
          topic,
          reached.map(({ place }) => place),
        );
      } else {
        client.reader(owner.place).work();
      }
    };
  },
};
