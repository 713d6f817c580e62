import { expect, test } from "vitest";
import { startTestBroker } from "../support/index.ts";
import { PARTIES } from "./parties.ts";

const CONTEXT = {
  traceparent: "00-5c1e7a90d3b24f68a1c09e47b6f2d835-9a04c6e1f27b3d58-01",
  tracestate: "shop=till:7,tenant@pay=a b/c",
};
const WITH_PROPERTIES = PARTIES.filter(({ sends, sees }) => sees && "string" in sends.values);

test.each(WITH_PROPERTIES)("W3C trace context from $name reaches every protocol that has properties", async (from) => {
  await using broker = await startTestBroker();
  const clients = await Promise.all(WITH_PROPERTIES.map((party) => party.connect(broker)));
  const inboxes = await Promise.all(clients.map((client) => client.subscribe("t")));

  await clients[WITH_PROPERTIES.indexOf(from)].send("t", { ...from.sends.text("x"), properties: CONTEXT });

  const received = await Promise.all(inboxes.map((inbox) => inbox.next()));
  // Some parties give each value with its type before it.
  const valuesOf = ({ properties }) => Object.keys(CONTEXT).map((name) => [properties[name]].flat().at(-1));
  expect(received.map(valuesOf)).toEqual(WITH_PROPERTIES.map(() => Object.values(CONTEXT)));
  await Promise.all(clients.map((client) => client[Symbol.asyncDispose]()));
});
