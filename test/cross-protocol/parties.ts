import { amqp10 } from "./parties/amqp10.ts";
import { amqp091 } from "./parties/amqp091.ts";
import { http } from "./parties/http.ts";
import { mqtt5, mqtt311 } from "./parties/mqtt.ts";
import { openWire } from "./parties/openwire.ts";
import { stomp } from "./parties/stomp.ts";
import type { Party } from "./party.ts";

export const PARTIES = [amqp10, stomp, mqtt311, mqtt5, amqp091, openWire, http];

/** Every sender with every other party that can receive, led by their names for a test's title. */
export const PAIRS = PARTIES.flatMap((from) =>
  PARTIES.filter((to) => to !== from && to.sees).map((to): [string, string, Party, Party] => [
    from.name,
    to.name,
    from,
    to,
  ]),
);
