import { expect, test } from "vitest";
import { defaultMemoryLimit } from "../system/memory-limit.ts";
import { checkAtStart } from "./check-at-start.ts";
import { checkConfig } from "./check-config.ts";
import { attempt } from "./fields.ts";

test("an empty configuration is durable, closed and bounded", () => {
  expect(checkConfig({})).toMatchObject({
    data: "./posthorn-data",
    listen: [],
    limits: { messageSize: 128_000_000, memory: defaultMemoryLimit(), minFreeDisk: 256_000_000 },
    compressLargeBodies: false,
    allowAnonymous: false,
  });
});

test("sizes may be text or bytes, and a listener is on loopback unless it says otherwise", () => {
  expect(checkConfig({ limits: { messageSize: 4096, memory: "2 GiB" }, listen: [{ port: 0 }] })).toMatchObject({
    limits: { messageSize: 4096, memory: 2 ** 31 },
    listen: [{ host: "127.0.0.1", port: 0 }],
  });
});

test.each([
  [{ lisen: [] }, 'The configuration has no setting "lisen". Did you mean "listen"?'],
  [{ limits: { messagesize: 1 } }, 'The setting limits has no setting "messagesize". Did you mean "messageSize"?'],
  [{ listen: [{ port: 1, colour: 1 }] }, 'listen[0] has no setting "colour". The choices are: host, port, protocols,'],
  [{ listen: [{ port: 70_000 }] }, "The setting listen[0].port must be a whole number from 0 to 65535."],
  [{ listen: [{}] }, "The setting listen[0].port must be a whole number from 0 to 65535."],
  [{ listen: { port: 1 } }, "The setting listen must be a list."],
  [{ listen: [{ port: 1, protocols: ["stmop"] }] }, 'protocols[0] cannot be "stmop". Did you mean "stomp"?'],
  [{ listen: [{ port: 1, protocols: [] }] }, "protocols must name a protocol"],
  [{ limits: { memory: "lots" } }, 'The setting limits.memory must be a size from 1KB to 1TiB, not "lots".'],
  [{ limits: { messageSize: "2TB" } }, "limits.messageSize must be a size from 1KB to 1TiB"],
  [{ allowAnonymous: "false" }, "allowAnonymous must be true or false."],
  [{ data: "" }, "data must not be empty."],
  [null, "The configuration must be a set of named settings."],
])("%j is refused with its cause", (config, message) => {
  const refusal = { code: "INVALID_CONFIG", message: expect.stringContaining(message) };
  expect(() => checkConfig(config)).toThrow(expect.objectContaining(refusal));
});

test("a password in a store's URL is not repeated in the refusal", () => {
  expect(() => checkConfig({ store: "mysql://me:secret@db/x" })).toThrow(/^The setting store must be "memory"[^@]*$/);
});

test.each([
  {},
  null,
  { rotues: {} },
  { queues: { orders: { maxDeliveries: 3 } } },
  { routes: null, bridges: null, network: null },
  { vhosts: { test: { routes: { copy: { from: "in", steps: [{ to: "out" }] } } } } },
])("the quicker check at the start comes to the same for %j", async (config) => {
  expect(await checkAtStart(config).catch((error) => error)).toEqual(attempt(() => checkConfig(config)));
});
