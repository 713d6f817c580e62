import { expect, test } from "vitest";
import { climb } from "../cases/ladder.ts";
import { TABLE_ROWS } from "../catalog/table.ts";
import { MAIN_TARGETS } from "../catalog/targets.ts";
import { makePlan } from "../plan.ts";
import { outrunCells } from "../run/heats.ts";

test("a plain run has every row of the table, and every peer that a target names", () => {
  const { asked, trials } = makePlan({});
  const named = MAIN_TARGETS.flatMap(({ rows, against }) =>
    rows.flatMap((row) => (against?.setups ?? []).map((setup) => `${row} ${setup}`)),
  );

  expect(asked).toEqual(expect.arrayContaining(TABLE_ROWS));
  const planned = trials.map(({ row, setup }) => `${row.id} ${setup.id}`);
  expect(named.filter((line) => !planned.includes(line))).toEqual([]);
});

test("a feature's row brings the plain queue with it, and no peer", () => {
  const { rows, brokers } = makePlan({ row: ["groups"] });

  expect(rows.map(({ id }) => id)).toEqual(["durable-100", "groups"]);
  expect(brokers.map(({ id }) => id)).toEqual(["posthorn"]);
});

const linesOf = (choice) => makePlan(choice).trials.map(({ setup, route }) => `${setup.id} ${route.protocol}`);

test("the unacknowledged row runs on Posthorn's four protocols that can do without, and on no peer", () => {
  const protocols = ["amqp1", "stomp", "amqp091", "mqtt"];

  expect(linesOf({ row: ["unacknowledged-100"] })).toEqual(protocols.map((protocol) => `posthorn ${protocol}`));
});

test("OpenWire has a line for the generator and one for the JMS client, which has the JMS rows to itself", () => {
  const onOpenWire = (row) => linesOf({ row: [row], broker: ["posthorn"] }).filter((line) => line.includes("openwire"));

  expect(onOpenWire("durable-100")).toEqual(["posthorn openwire-loadgen", "posthorn openwire"]);
  expect(onOpenWire("fan-out-1000")).toEqual(["posthorn openwire-loadgen"]);
  expect(onOpenWire("jms-1")).toEqual(["posthorn openwire"]);
});

test("only a peer's protocol that is clearly behind its own best is dropped", () => {
  const cell = (setup, protocol, rate) => ({ setup, protocol, ours: setup === "posthorn", samples: [{ rate }] });
  const cells = [
    cell("posthorn", "amqp1", 1000),
    cell("posthorn", "stomp", 1),
    cell("quorum", "amqp1", 100),
    cell("quorum", "amqp091", 90),
    cell("quorum", "stomp", 70),
    cell("aedes", "mqtt", 5),
  ];

  expect(outrunCells(cells)).toEqual([cells[4]]);
});

test.each([
  { probed: 5200, capacity: 5200, phases: [5000, 6300], heldRate: 5000, unbeaten: false },
  { probed: 9000, capacity: 3500, phases: [8000, 3200, 4000], heldRate: 3200, unbeaten: false },
  { probed: 1000, capacity: 9000, phases: [1000, 1250, 2000, 4000], heldRate: 4000, unbeaten: true },
  { probed: 1000, capacity: 1700, phases: [1000, 1250, 2000, 1600], heldRate: 1600, unbeaten: false },
  { probed: 130, capacity: 10, phases: [125, 100], heldRate: undefined, unbeaten: false },
])("the ramp from $probed, on a broker that can do $capacity", async ({ probed, capacity, phases, ...outcome }) => {
  const offered = [];

  const result = await climb(probed, async (rate) => {
    offered.push(rate);
    return Math.min(rate, capacity);
  });

  expect(result).toEqual(outcome);
  expect(offered).toEqual(phases);
});
