import { expect, test, vi } from "vitest";
import { numbered } from "../support/core-rig.ts";
import { crashAfterBatches, start } from "./setup.ts";

const BODIES = numbered("m", 600);

test("an idle disk gets the first of a turn's many sends before the turn ends, and only those are confirmed by it", async () => {
  const { rig, client } = await start();
  const append = vi.spyOn(rig.log, "append");
  client.sendAll("q", BODIES);
  expect(append).toHaveBeenCalledOnce();

  let confirmed = 0;
  const after = await crashAfterBatches(rig, 0, () => {
    confirmed = client.confirmed;
  });
  const kept = await after.takeAll("q");
  expect(kept).toEqual(BODIES.slice(0, kept.length));
  expect(kept.length).toBeGreaterThanOrEqual(Math.max(confirmed, 200));
  expect(kept.length).toBeLessThan(BODIES.length);
});

test("it gets no part of an atomic change early", async () => {
  const { rig, client } = await start();
  const append = vi.spyOn(rig.log, "append");
  rig.journal.atomically(() => client.sendAll("q", BODIES));
  expect(append).not.toHaveBeenCalled();
  expect(await (await crashAfterBatches(rig, 1)).takeAll("q")).toEqual(BODIES);
});
