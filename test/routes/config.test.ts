import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/file/parse-config.ts";
import { get, http } from "../admin/support.ts";
import { runProgram } from "../support/index.ts";
import { scratchPath } from "../support/scratch-directory.ts";
import { startRoutes } from "./support.ts";

const routeWith = (...steps: string[]) =>
  `routes:\n  r:\n    from: queue:in\n    steps:\n${steps.map((step) => `      - ${step}\n`).join("")}`;

test.each([
  ["an unknown step", routeWith("to: out", "filtr: a = 1"), 6, 'has no setting "filtr". Did you mean "filter"?'],
  ["a bad selector", routeWith("filter: a = = 1", "to: out"), 5, "is not valid at position"],
  ["two steps in one", routeWith("{ filter: a = 1, to: out }"), 5, 'has both "filter" and "to"'],
  [
    "a mistake deep in a choice",
    routeWith("choice: [{ when: a = 1, steps: [{ delay: soon }] }]"),
    5,
    "choice[0].steps[0].delay must be a duration",
  ],
  ["a route that sends nowhere", routeWith("to: out", "filter: a = 1"), 6, "sends the message nowhere"],
  ["an unknown schema", routeWith("validate: order", "to: out"), 5, "one of the names under schemas"],
  ["a route into itself", routeWith("to: in"), 5, 'closes a loop of routes: "r" to "r"'],
  [
    "a loop by a pattern",
    `${routeWith("to: topic:a.b")}  s: { from: "topic:a.#", steps: [{ to: in }] }\n`,
    6,
    '"r" to "s" to "r"',
  ],
  ["a loop by dead letters", `${routeWith("to: out")}    deadLetter: in\n`, 6, "closes a loop of routes"],
  ["a loop by forwarding", `${routeWith("to: out")}queues:\n  out: { forwardTo: in }\n`, 5, "closes a loop of routes"],
])("%s is caught, with its line", (_case, yaml, line, cause) => {
  const check = () => parseConfig(yaml, "posthorn.yaml", {});

  expect(check).toThrow(`posthorn.yaml:${line}: `);
  expect(check).toThrow(cause);
});

test("routes, also those of a virtual host, cannot be given through the API", async () => {
  const rig = await startRoutes({}, { vhosts: { shop: {} } });
  const routes = { r: { from: "in", steps: [{ to: "out" }] } };
  const config = { store: "memory", listen: [{ port: 0 }], routes, vhosts: { shop: { routes } } };

  const { body } = await http(rig.broker, "PUT config", { body: JSON.stringify({ config }) });

  expect(
    body.changes.filter(({ setting }) => setting.includes("routes")).map(({ takesEffect }) => takesEffect),
  ).toEqual(["reload", "reload"]);
  expect([(await get(rig.broker, "routes")).items, (await get(rig.broker, "routes?vhost=shop")).items]).toEqual([
    [],
    [],
  ]);
});

test("route test prints what each step makes, and fails as the route would", async () => {
  const cwd = scratchPath();
  const steps = [
    "split: items",
    "filter: { jsonata: n > 0 }",
    "enrich: { from: prices }",
    "aggregate: { key: \"'all'\", timeout: 1m }",
    "to: out",
  ];
  writeFileSync(join(cwd, "posthorn.yaml"), routeWith(...steps));
  writeFileSync(join(cwd, "basket.json"), '\uFEFF{ "items": [{ "n": 1 }, { "n": 0 }, { "n": 2 }] }\r\n');

  const [good, bad] = await Promise.all([
    runProgram(["route", "test", "r", "basket.json"], { cwd }),
    runProgram(["route", "test", "r", "-", "--json"], { cwd, input: '{ "item": [] }' }),
  ]);

  expect(good.stdout.match(/^steps\[0\] \(split\) gave$/gm)).toHaveLength(3);
  expect(good.stdout).toContain("steps[2] (enrich) would ask queue:prices");
  expect(good.stdout).toMatch(/would send to queue:out\n.*\n {2}\[\{"n": ?1\},\{"n": ?2\}\]\n$/);
  expect([good.status, bad.status]).toEqual([0, 1]);
  expect(JSON.parse(bad.stdout)).toMatchObject({ kind: "failed", step: "steps[0] (split)" });
});
