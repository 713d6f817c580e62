import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makePlan } from "../plan.ts";
import { writeFigures } from "../report/docs.ts";
import { judgeTargets } from "../report/verdicts.ts";

const cell = (row, setup, protocol, ...rates) => ({ row, setup, protocol, samples: rates.map((rate) => ({ rate })) });
const judged = (cells) => judgeTargets(cells).map(({ cell, measured, result }) => [cell.protocol, measured, result]);

test("each protocol's median is judged against the peer's best protocol", () => {
  const cells = [
    cell("durable-100", "posthorn", "amqp1", 1, 120, 900),
    cell("durable-100", "posthorn", "stomp", 100),
    cell("durable-100", "quorum", "amqp091", 10),
    cell("durable-100", "quorum", "amqp1", 20),
    cell("durable-100", "classic", "amqp1", 500),
  ];

  expect(judged(cells)).toEqual([
    ["amqp1", 6, "met"],
    ["stomp", 5, "missed"],
  ]);
});

test("a target is not met by leaving out a peer that it names, or by that peer's failing", () => {
  const cells = [cell("sync-32", "posthorn", "stomp", 100), cell("sync-32", "quorum", "amqp1", 1)];
  const failed = { ...cell("sync-32", "activemq", "stomp", 1), failure: "lost: 1" };

  expect(judged(cells)).toEqual([["stomp", undefined, "not measured"]]);
  expect(judged([...cells, failed])).toEqual([["stomp", undefined, "not measured"]]);
  const withoutItsFasterProtocol = [
    cell("durable-100", "posthorn", "stomp", 100),
    cell("durable-100", "quorum", "amqp091", 1),
  ];
  expect(judged(withoutItsFasterProtocol)).toEqual([["stomp", undefined, "not measured"]]);
});

test("AMQP 0-9-1 is judged against a peer on AMQP 0-9-1, and a draw is a miss", () => {
  const cells = [
    cell("durable-100", "posthorn", "amqp091", 20),
    cell("durable-100", "quorum", "amqp091", 10),
    cell("durable-100", "quorum", "amqp1", 40),
    cell("durable-100", "classic", "amqp091", 20),
  ];

  expect(judged(cells).filter(([, measured]) => measured)).toEqual([
    ["amqp091", 2, "met"],
    ["amqp091", 1, "missed"],
  ]);
});

test("MQTT may cost twice the CPU of STOMP only at QoS 1", () => {
  const cost = (row, protocol, cpuUs) => ({ row, setup: "posthorn", protocol, samples: [{ cpuUs }] });
  const cells = ["fan-out", "durable-100"].flatMap((row) => [cost(row, "stomp", 5), cost(row, "mqtt", 9)]);

  const verdicts = judgeTargets(cells).filter(({ target }) => target.metric === "cpuUs");

  expect(verdicts.map(({ cell, measured, result }) => [cell.row, measured, result])).toEqual([
    ["fan-out", 1.8, "missed"],
    ["durable-100", 1.8, "met"],
  ]);
});

test("one run with an early message misses the target, whatever the median", () => {
  const scheduled = { ...cell("scheduled", "posthorn", "stomp"), samples: [{ early: 0 }, { early: 1 }, { early: 0 }] };

  expect(judgeTargets([scheduled]).find(({ target }) => target.metric === "early").result).toBe("missed");
});

test("a feature's row brings the plain queue with it, and no peer", () => {
  const { rows, brokers } = makePlan({ row: ["groups"] });

  expect(rows.map(({ id }) => id)).toEqual(["durable-100", "groups"]);
  expect(brokers.map(({ id }) => id)).toEqual(["posthorn"]);
});

test("a case's target is judged only at full size", () => {
  const unread = (scale) => ({ row: "unread", setup: "posthorn", scale, samples: [{ diskMB: 300 }] });

  expect(judgeTargets([unread(1), unread(0.1)]).map(({ result }) => result)).toEqual(["met", "not measured"]);
});

test("writing figures replaces the rows that were asked for, and keeps the rest with their dates", () => {
  const folder = mkdtempSync(join(tmpdir(), "bench-docs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "performance.md");
  writeFileSync(path, readFileSync("docs/performance.md"));
  const results = (date, rate) => {
    const cells = ["durable-100", "groups"].map((row) => ({
      ...cell(row, "posthorn", "stomp", rate),
      title: "Posthorn",
    }));
    return { date, machine: "A machine", command: "npm run bench", versions: { Posthorn: "1" }, cells };
  };

  writeFigures(path, results("2001-01-01", 111), ["durable-100", "groups"]);
  writeFigures(path, results("2002-02-02", 222), ["groups"]);
  writeFigures(path, results("2003-03-03", 333), ["durable-100"], ["stomp"]);

  const page = readFileSync(path, "utf8");
  const sectionOf = (row) => page.split(/^##+ /m).find((section) => section.includes(`(\`${row}\`)\n`));
  expect(sectionOf("durable-100")).toMatch(/ 111 .*2001-01-01/s);
  expect(sectionOf("groups")).toMatch(/ 222 .* met .*2002-02-02/s);
  expect(page).toMatch(/`durable-100`\) on STOMP\n[^#]* 333 /);
  expect(page.match(/2001-01-01/g)).toHaveLength(1);
  expect(page).toContain("## Method");
});
