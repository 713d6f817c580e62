import { createHash, randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { LARGE_BODY_BYTES } from "../../src/message/large-body.ts";
import { scratchDirectory, startTestBroker } from "../support/index.ts";
import { PAIRS, PARTIES } from "./parties.ts";
import type { Party } from "./party.ts";

const RECEIVERS = PARTIES.filter(({ sees }) => sees);
const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");

function pick(from: object, names: string[]) {
  return Object.fromEntries(names.map((name) => [name, from[name]]));
}

/** Connects all of them, and disconnects them at the end of the scope. */
async function connectAll(broker, parties: Party[]) {
  const clients = await Promise.all(parties.map((party) => party.connect(broker)));
  const disconnect = () => Promise.all(clients.map((client) => client[Symbol.asyncDispose]()));
  return Object.assign(clients, { [Symbol.asyncDispose]: disconnect });
}

describe.each(PAIRS)("from %s to %s", (_from, _to, from, to) => {
  test("each kind of body arrives as the table says", async () => {
    await using broker = await startTestBroker();
    await using clients = await connectAll(broker, [from, to]);
    const inbox = await clients[1].subscribe("t");

    for (const [row, content] of from.sends.bodies) {
      await clients[0].send("t", content);

      const { body, contentType } = await inbox.next();
      const [expectedBody, expectedType] = to.sees.bodies[row];
      // Only a conversion adds a content type.
      const isLeftOut = from.format === to.format && content.contentType === undefined;
      expect([body, contentType], row).toEqual([expectedBody, isLeftOut ? undefined : expectedType]);
    }
  });

  const rows = Object.keys(from.sends.values);
  if (rows.length > 0) {
    test("each type of property arrives as the table says", async () => {
      await using broker = await startTestBroker();
      await using clients = await connectAll(broker, [from, to]);
      const inbox = await clients[1].subscribe("t");

      await clients[0].send("t", { ...from.sends.text("x"), properties: from.sends.values });

      expect(pick((await inbox.next()).properties, rows)).toEqual(pick(to.sees.values, rows));
    });
  }

  if (from.hasReplies && to.hasReplies) {
    test("a request gets its reply, with its correlation id", async () => {
      await using broker = await startTestBroker();
      await using clients = await connectAll(broker, [from, to]);
      const requests = await clients[1].subscribe("service");

      const reply = clients[0].request("service", "ping");
      const request = await requests.next();
      await clients[1].reply(request, `${request.bytes} pong`);

      expect(await reply).toEqual({ text: "ping pong", isCorrelated: true });
    });
  }
});

describe.each(PARTIES)("from $name to all the others at once", (from) => {
  const others = RECEIVERS.filter((party) => party !== from);

  test("a large body arrives whole", async () => {
    await using broker = await startTestBroker();
    await using clients = await connectAll(broker, [...others, from]);
    const inboxes = await Promise.all(clients.slice(0, -1).map((client) => client.subscribe("t")));
    const bytes = randomBytes(LARGE_BODY_BYTES + 1);
    const text = "aé€😀".repeat(LARGE_BODY_BYTES / 10 + 1);

    for (const [content, sent] of [
      [from.sends.bytes(bytes), bytes],
      [from.sends.text(text), text],
    ]) {
      await clients.at(-1).send("t", content);

      const received = await Promise.all(inboxes.map((inbox) => inbox.next()));
      expect(received.map((message) => digest(message.bytes))).toEqual(others.map(() => digest(sent)));
    }
  });

  test("a body and properties are the same after a restart", async () => {
    using folder = scratchDirectory();
    const rows = Object.keys(from.sends.values);
    {
      await using broker = await startTestBroker({ data: folder.path });
      {
        await using clients = await connectAll(broker, others);
        await Promise.all(clients.map((client) => client.subscribeDurably("t")));
      }
      await using sender = await from.connect(broker);
      await sender.send("t", { ...from.sends.text("kept"), properties: from.sends.values });
    }
    await using broker = await startTestBroker({ data: folder.path });

    for (const to of others) {
      await using client = await to.connect(broker);
      const { bytes, properties } = await (await client.subscribeDurably("t")).next();
      expect([String(bytes), pick(properties, rows)], to.name).toEqual(["kept", pick(to.sees.values, rows)]);
    }
  });
});
