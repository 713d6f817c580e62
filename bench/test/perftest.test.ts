import { expect, test } from "vitest";
import { parseSecond, summarise } from "../run/perftest.ts";

test("only PerfTest's lines for each second are read", () => {
  const line = "id: t, time 2.001 s, sent: 900 msg/s, confirmed: 800 msg/s, nacked: 3 msg/s, received: 7.5 msg/s, min";

  expect(parseSecond(line)).toEqual({ seconds: 2.001, rate: 7.5, refusedRate: 3 });
  expect(parseSecond("id: t, receiving rate avg: 700 msg/s")).toBeUndefined();
});

const reading = (seconds, rate, brokerTicks, ownTicks) => ({ seconds, rate, brokerTicks, ownTicks, brokerMiB: 90 });

test("a line that covers a longer time counts for more, and the first only starts the clocks", () => {
  const sample = summarise([reading(5, 99_999, 100, 500), reading(6, 1000, 150, 600), reading(9, 3000, 300, 900)]);

  expect(sample).toEqual({ rate: 2500, cpuUs: 200, peakMiB: 90, brokerShare: 0.5, generatorShare: 1 });
});

test("a run without deliveries has no figures", () => {
  expect(summarise([reading(5, 10, 0, 0), reading(6, 0, 1, 1)])).toBeUndefined();
});
