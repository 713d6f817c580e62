import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startBroker } from "../../src/index.ts";
import { startPostgres } from "./server.ts";

// A sample is what `pg_dump --inserts --no-owner` made of a broker's tables. It is never written again: a new version adds its own.
test("tables of version 1 open whole", async () => {
  await using postgres = await startPostgres();
  await postgres.query(readFileSync(new URL("formats/version-1.sql", import.meta.url), "utf8"));
  await using broker = await startBroker({ store: postgres.url });
  await using client = await connect(broker);

  const bodies = [];
  for await (const message of client.queue("orders").consume({ idleTimeout: "1s" })) bodies.push(message.body);
  expect(bodies.length).toBe(2);
  expect(bodies[0]).toEqual({ id: 2 });
  expect(bodies[1] === "z".repeat(4_200_000)).toBe(true);
});
