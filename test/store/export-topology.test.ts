import { expect, test } from "vitest";
import { FORMATS } from "../../src/broker.ts";
import { NodeDisk } from "../../src/store/disk/node-disk.ts";
import { withOpenLog } from "../../src/store/tools/directory.ts";
import { replaceJournal } from "../../src/store/tools/replace-journal.ts";
import { RecordingLogger, runProgram } from "../support/index.ts";
import {
  drain,
  exportLines,
  FIRST_SEGMENT,
  flipBit,
  importLines,
  jsonLines,
  report,
  scratch,
  store,
  withBroker,
} from "./support.ts";

const session = { kind: "session", name: "lamp" };
const declaration = {
  durable: true,
  autoDelete: false,
  arguments: { "x-dead-letter-exchange": "logs", "x-max-priority": 15 },
};
const exchange = {
  type: "exchange",
  name: "logs",
  exchangeType: "topic",
  internal: false,
  autoDelete: false,
  arguments: {},
};
const binding = { type: "binding", exchange: "logs", queue: "queue:tasks", key: "app.#", arguments: {} };
const tasks = { type: "queue", destination: "queue:tasks", declaration };
const inbox = {
  type: "inbox",
  ...session,
  filters: [{ topic: "topic:.lamps.*", noLocal: true, options: { qos: 2 } }],
  notes: [
    ["9", null],
    ["2", { position: 41 }],
  ],
};
const DEFINITIONS = [
  tasks,
  inbox,
  { type: "inbox", vhost: "other", kind: "group", name: "lamp", filters: [], notes: [] },
  exchange,
  { ...exchange, name: "spread", exchangeType: "x-consistent-hash", internal: true, autoDelete: true },
  binding,
  {
    type: "binding",
    exchange: "amq.headers",
    toExchange: "spread",
    key: "",
    arguments: { a: [1, null], "x-match": "any" },
  },
];

const placeOf = (data: string) => ({ disk: new NodeDisk(data), logger: new RecordingLogger(), formats: FORMATS });

/** Writes a store with these values and nothing else. */
function storeWith(data: string, ...values: [space: string, key: string, value: unknown][]) {
  return replaceJournal(placeOf(data), async (builder) => {
    for (const value of values) await builder.put(...value);
  });
}

test("inboxes, exchanges, bindings, declarations and their messages come out as they went in", async () => {
  const data = scratch()("data");
  const messages = [
    {
      type: "message",
      destination: "topic:$exchange.logs.app.",
      queue: "queue:tasks",
      priority: 15,
      diedIn: ["queue:wait"],
    },
    { type: "message", destination: "topic:.lamps.a\\.b", inbox: session, position: 0 },
    { type: "message", destination: `topic:${"a.".repeat(300)}`, inbox: session, position: 41, label: "retained" },
    { type: "retained", destination: "topic:", bySender: true },
  ];
  await importLines(data, [...DEFINITIONS, ...messages]);

  const lines = (await exportLines(data)).slice(1, -1);

  expect(lines.slice(0, DEFINITIONS.length)).toEqual(DEFINITIONS);
  expect(lines.slice(DEFINITIONS.length)).toMatchObject(messages);
});

test("an imported binding routes, and is the same one whatever the order of its arguments", async () => {
  const data = scratch()("data");
  await importLines(data, [tasks, exchange, { ...binding, arguments: { b: 1, a: 2 } }]);
  await importLines(data, [tasks, exchange, { ...binding, arguments: { a: 2, b: 1 } }]);

  await withBroker(data, (client) => client.topic("$exchange.logs.app.error").publish("routed"));

  expect(await drain(data, "tasks")).toEqual(["routed"]);
  expect((await exportLines(data)).filter(({ type }) => type === "binding")).toHaveLength(1);
});

test.each([
  [{ ...exchange, name: "new", exchangeType: "random" }, 'no exchange type "random"'],
  [{ ...exchange, name: "amq.mine" }, "is the broker's"],
  [{ ...exchange, exchangeType: "direct" }, 'exists with type "topic"'],
  [{ ...binding, exchange: "absent" }, '"exchange" names one that neither'],
  [{ ...binding, queue: "absent" }, '"queue" names one that neither'],
  [{ ...binding, toExchange: "logs" }, "and not both"],
  [{ ...binding, exchange: "spread" }, "is its weight"],
  [{ ...binding, exchange: "amq.headers", arguments: { "x-match": "some" } }, "x-match"],
  [{ ...tasks, declaration: {} }, "exists with x-dead-letter-exchange"],
  [{ type: "queue", destination: "new", declaration: { arguments: { "x-message-ttl": "soon" } } }, "x-message-ttl"],
  [inbox, "is that of a session"],
  [
    { type: "message", destination: "topic:a", inbox: { kind: "group", name: "lamp" } },
    '"inbox" names one that neither',
  ],
])("a line that a broker could not start on, or that conflicts, is refused: %#", async (line, complaint) => {
  const input = jsonLines([...DEFINITIONS, line]);

  const { status, stderr } = await runProgram(["store", "import", "-", "--data", scratch()("data")], { input });

  expect(stderr).toContain(`line ${DEFINITIONS.length + 1}:`);
  expect(stderr).toContain(complaint);
  expect(status).toBe(1);
});

test.each([
  [["routes", "ada", {}], 'a space of values, "routes",'],
  [["table", "7", { type: "stream", vhost: "/" }], 'a kind of table, "stream",'],
])("an export fails rather than leave out what it does not know: %j", async (value, complaint) => {
  const data = scratch()("data");
  await importLines(data, [{ type: "end" }]);
  await storeWith(data, value);

  const { status, stdout, stderr } = await store(data, "export");

  expect(stderr).toContain(complaint);
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
});

test("a repair keeps the messages of an inbox whose definition is lost, and nothing else of it", async () => {
  const data = scratch()("data");
  // A note of this size ends the batch, which parts the definition from the notes and the message after it.
  const notes = [["large", "x".repeat(200_000)]];
  await importLines(data, [
    { type: "inbox", ...session, notes },
    exchange,
    { type: "message", destination: "topic:a", inbox: session, body: "kept" },
  ]);
  flipBit(`${data}/${FIRST_SEGMENT}`, '"kind":"session"');

  const { rehomed } = await report(data, "repair");

  expect(await drain(data, rehomed[0].destination.replace("queue:", ""))).toEqual(["kept"]);
  expect(await exportLines(data)).toContainEqual(exchange);
  const spaces = await withOpenLog(placeOf(data), async (_log, { state }) => [...state.values.spaces()]);
  expect(spaces.filter((space) => space.startsWith("notes"))).toEqual([]);
});
