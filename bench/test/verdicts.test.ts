import { expect, test } from "vitest";
import { MAIN_TARGETS, SYNCING } from "../catalog/targets.ts";
import { judgeTargets } from "../report/verdicts.ts";

const cell = (row, setup, protocol, metric, ...values) => ({
  ...{ row, setup, title: setup, protocol },
  samples: values.map((value) => ({ [metric]: value })),
});
const rate = (row, setup, protocol, ...rates) => cell(row, setup, protocol, "rate", ...rates);
const syncingPeers = (row, metric, value) => SYNCING.setups.map((setup) => cell(row, setup, "stomp", metric, value));

const judged = (cells, metric = "rate") =>
  judgeTargets(cells, MAIN_TARGETS)
    .filter(({ target, result }) => target.metric === metric && result !== "not measured")
    .map(({ cell, measured, result }) => [cell.protocol, measured, result]);

test("the median of Posthorn's best protocol is judged against the fastest peer that syncs, and against JetStream", () => {
  const cells = [
    rate("durable-100", "posthorn", "amqp1", 1, 200, 900),
    rate("durable-100", "posthorn", "stomp", 100),
    ...syncingPeers("durable-100", "rate", 10),
    rate("durable-100", "quorum", "amqp1", 20),
    rate("durable-100", "classic", "amqp1", 500),
    rate("durable-100", "jetstream", "nats", 80),
  ];

  expect(judged(cells)).toEqual([
    ["amqp1", 10, "met"],
    ["amqp1", 2.5, "missed"],
  ]);
});

test("a target is not met by leaving out a peer that it names, or by that peer's failing", () => {
  const [first, ...others] = syncingPeers("sync-32", "rate", 10);
  const ours = (value) => rate("sync-32", "posthorn", "stomp", value);

  expect(judged([ours(100), ...others])).toEqual([["stomp", 10, "undecided"]]);
  expect(judged([ours(100), ...others, { ...first, failure: "lost: 1" }])).toEqual([["stomp", 10, "undecided"]]);
  expect(judged([ours(20), ...others])).toEqual([["stomp", 2, "missed"]]);
});

test("a peer with a failed run is judged by its others, and a draw is not ahead", () => {
  const lapsed = { ...rate("sync-1", "quorum", "amqp1", 100), lapses: ["lost: 1"] };
  const cells = [rate("sync-1", "posthorn", "stomp", 100), ...syncingPeers("sync-1", "rate", 10), lapsed];

  expect(judged(cells)).toEqual([["stomp", 1, "missed"]]);
});

test("a loss on one protocol misses the target, however fast another is", () => {
  const lossy = { ...rate("sync-1", "posthorn", "mqtt", 1), failure: "lost: 1" };
  const cells = [rate("sync-1", "posthorn", "stomp", 100), lossy, ...syncingPeers("sync-1", "rate", 10)];

  expect(judged(cells)).toEqual([["mqtt", undefined, "missed"]]);
});

test("a latency counts only if Posthorn held the rate", () => {
  const at = (rate) => [
    { ...cell("durable-latency", "posthorn", "stomp"), offeredRate: 1000, samples: [{ rate, confirmP99Ms: 1 }] },
    ...syncingPeers("durable-latency", "confirmP99Ms", 2),
  ];

  expect(judged(at(1000), "confirmP99Ms")).toEqual([["stomp", 0.5, "met"]]);
  expect(judged(at(900), "confirmP99Ms")).toEqual([["stomp", 0.5, "missed"]]);
});

test("each protocol's CPU is judged against the cheapest, and MQTT's may be double only at QoS 1", () => {
  const costs = (row) => [cell(row, "posthorn", "amqp091", "cpuUs", 5), cell(row, "posthorn", "mqtt", "cpuUs", 9)];

  expect(judged(costs("fan-out"), "cpuUs")).toContainEqual(["mqtt", 1.8, "missed"]);
  expect(judged(costs("durable-100"), "cpuUs")).toContainEqual(["mqtt", 1.8, "met"]);
});

test("OpenWire's CPU is judged on the generator's line, and not on the JMS client's", () => {
  const costs = { amqp1: 5, "openwire-loadgen": 8, openwire: 50 };
  const cells = Object.entries(costs).map(([protocol, us]) => cell("durable-100", "posthorn", protocol, "cpuUs", us));

  expect(judged(cells, "cpuUs")).toEqual([
    ["amqp1", 1, "met"],
    ["openwire-loadgen", 1.6, "missed"],
  ]);
});

test.each(["amqp1", "stomp", "amqp091", "mqtt"])("without acknowledgements, %s is held to 1.5 times", (protocol) => {
  const cheapest = protocol === "mqtt" ? "stomp" : "mqtt";
  const cost = (on, us) => cell("unacknowledged-100", "posthorn", on, "cpuUs", us);

  expect(judged([cost(cheapest, 5), cost(protocol, 8)], "cpuUs")).toContainEqual([protocol, 1.6, "missed"]);
});

test("1,000 queues are judged against the single queue at its best", () => {
  const cells = [
    rate("durable-100", "posthorn", "amqp1", 100),
    rate("durable-100", "posthorn", "stomp", 200),
    rate("queues-1000", "posthorn", "amqp1", 50),
  ];

  expect(judged(cells)).toEqual([["amqp1", 0.25, "missed"]]);
});

test("one run with an early message misses the target, whatever the median", () => {
  const verdicts = judgeTargets([cell("scheduled", "posthorn", "stomp", "early", 0, 1, 0)]);

  expect(verdicts.find(({ target }) => target.metric === "early").result).toBe("missed");
});

test("a case's target is judged only at full size", () => {
  const resultAt = (scale) => judgeTargets([{ ...cell("unread", "posthorn", undefined, "diskMB", 300), scale }])[0];

  expect([1, 0.1].map((scale) => resultAt(scale).result)).toEqual(["met", "not measured"]);
});
