import { parseDestination } from "../../message/parse-destination.ts";
import type { Client } from "../client.ts";
import type { Part } from "../stage.ts";
import { InboxOwner } from "./inbox-owner.ts";

const MAX_NOTES = 4;
const READINGS = parseDestination("topic:readings");

/** What exactly-once in MQTT rests on: a note that is stored together with a send, or with an acknowledgement. */
export const notes: Part = {
  prepare({ ledger, random }) {
    const owners: InboxOwner[] = [];
    let keys = 0;

    // Long ones often meet the end of a batch.
    const nextNote = () => ({ key: `packet${keys++}`, value: "n".repeat(random.below(300)) });

    function send(client: Client, owner: InboxOwner): void {
      const { key, value } = nextNote();
      const onRouted = (): void => client.inbox(owner.name).setNote(key, value);
      const { change } = client.send(READINGS.key, [owner.place], { envelope: { onRouted } });
      owner.expectNote(key, value, change);
    }

    function acknowledge(client: Client, owner: InboxOwner): void {
      const reader = client.reader(owner.place);
      const taken = reader.pick();
      if (taken === undefined) return;
      const { key, value } = nextNote();
      const change = client.change("An acknowledgement with a note");
      client.host.inboxes.atomically(() => {
        reader.acknowledge(taken, { change });
        client.inbox(owner.name).setNote(key, value);
      });
      owner.expectNote(key, value, change);
    }

    return (client) => {
      if (client.isHeldBack) return;
      const owner = owners.find(({ isLive }) => isLive);
      if (owner === undefined) return void owners.push(new InboxOwner(ledger, client, `meter${owners.length}`));
      if (!owner.subscribesTo(READINGS)) owner.subscribe(client, READINGS);
      for (const key of owner.notes.slice(0, -MAX_NOTES)) owner.removeNote(client, key);

      if (random.oneIn(40)) owner.delete(client);
      else if (client.feelsLikeSending(owner.place)) send(client, owner);
      else acknowledge(client, owner);
    };
  },
};
