import { execFile } from "node:child_process";
import { Socket } from "node:net";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { OPERATIONS } from "../../src/admin/table.ts";
import { SESSION_ROUTES } from "../../src/http/session-routes.ts";
import { startBroker } from "../../src/index.ts";
import { MemoryLog } from "../../src/store/log/memory-log.ts";
import { scratchDirectory, startTestBroker } from "../support/index.ts";
import { RawClient } from "../support/raw-client.ts";
import { get, http, post } from "./support.ts";

test("during recovery the broker is live but not ready, and other clients wait", async () => {
  const borrowed = await startTestBroker();
  await borrowed.close();
  const { port } = borrowed;
  const log = new MemoryLog();
  const open = log.open.bind(log);
  const recovering = new Promise<() => void>((resolve) => {
    log.open = (visit) => new Promise((opened) => resolve(() => opened(open(visit))));
  });
  const starting = startTestBroker({ log, listen: [{ port }] });
  const finishRecovery = await recovering;
  using client = await RawClient.connect(port);
  const connected = client.ask("CONNECT\naccept-version:1.2\nhost:/\n\n\0", "\0");

  expect((await http({ port }, "GET /health/live")).status).toBe(200);
  expect(await get({ port }, "/health/ready")).toMatchObject({ status: 503, code: "NOT_READY" });
  expect((await http({ port }, "GET queues")).status).toBe(503);
  expect(await get({ port }, "/")).toContain("<title>Posthorn</title>");
  expect(client.received).toBe("");

  finishRecovery();
  await using broker = await starting;
  expect((await http(broker, "GET /health/ready")).status).toBe(200);
  expect(await connected).toMatch(/^CONNECTED/);
});

test("a second broker on the same directory and port hears of the directory", async () => {
  using folder = scratchDirectory();
  await using first = await startTestBroker({ data: folder.path });

  const second = startBroker({ data: folder.path, listen: [{ port: first.port }] });

  await expect(second).rejects.toMatchObject({ code: "STORE_LOCKED" });
});

test("Fastify is loaded by the first API request, and not by a health check", async () => {
  const program = `
    import { createRequire } from "node:module";
    import { startBroker } from "posthorn";
    const broker = await startBroker({ store: "memory", listen: [{ port: 0 }] });
    for (const path of ["/health/ready", "/api/v1/queues"]) {
      await (await fetch("http://127.0.0.1:" + broker.port + path)).text();
      console.log(Object.keys(createRequire(process.cwd() + "/").cache).some((file) => file.includes("fastify")));
    }
    await broker.close();`;

  const output = await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", program], {
    timeout: 20_000,
  });

  expect(output).toEqual({ stdout: "false\ntrue\n", stderr: "" });
}, 30_000);

test("web pages of other origins, and foreign host names, are refused on every route", async () => {
  await using broker = await startTestBroker();
  const foreign = [
    { origin: "https://shop.example" },
    { origin: "null" },
    { origin: "http://127.0.0.1:1" },
    { host: "shop.example" },
    { "sec-fetch-site": "cross-site" },
  ];
  const own = [{ origin: `http://127.0.0.1:${broker.port}` }, { host: "localhost:1" }, { host: "[::1]" }];

  for (const line of ["GET /", "GET /health/live", "GET queues", "POST queues/q/messages"]) {
    for (const headers of foreign) expect((await http(broker, line, { headers })).status).toBe(403);
    for (const headers of own) expect((await http(broker, line, { headers })).status).toBe(200);
  }
  expect((await get(broker, "queues/q")).ready).toBe(own.length);
});

test("a client from another machine may check health and send, but not manage", async () => {
  await using broker = await startTestBroker({ allowAnonymous: true });
  const elsewhere = vi.spyOn(Socket.prototype, "_getpeername").mockReturnValue({ address: "192.0.2.7", port: 1 });
  onTestFinished(() => elsewhere.mockRestore());

  expect((await http(broker, "GET /health/ready")).status).toBe(200);
  expect((await http(broker, "POST queues/orders/messages")).status).toBe(200);
  for (const { http: route } of OPERATIONS.filter(({ permission }) => permission !== "session")) {
    const line = `${route.method} /api/v1${route.path.replace(/\{\w+\}/g, "1")}`;
    expect((await http(broker, line)).body).toMatchObject({
      status: 403,
      detail: expect.stringContaining("anonymous"),
    });
  }
});

test.each([
  ["GET queues?limit=0", undefined, 400, "limit"],
  ["GET queues?limit=1&limit=2", undefined, 400, "limit"],
  ["GET queues?cursor=nonsense", undefined, 400, "cursor"],
  ["GET queues?colour=red", undefined, 400, "colour"],
  ["GET queues/a%5C", undefined, 400, "name"],
  ["GET queues/%zz", undefined, 400, undefined],
  ["DELETE scheduled/abc", undefined, 400, "id"],
  ["POST queues/q/purge", '{"selector":"a = 1"}', 400, "body"],
  ["POST queues/q/messages?delay=soon", "x", 400, "delay"],
  ["POST queues/a.*/messages", "x", 400, undefined],
  ["POST queues/q/messages", "x".repeat(2000), 413, undefined],
  ["POST queues/q", undefined, 405, undefined],
  ["TRACE queues", undefined, 405, undefined],
  ["GET nothing", undefined, 404, undefined],
])("%s gets a problem document", async (line, body, status, field) => {
  await using broker = await startTestBroker({ limits: { messageSize: "1KB" } });

  const answer = await http(broker, line, { body });

  expect(answer.headers["content-type"]).toMatch(/^application\/problem\+json/);
  expect([answer.status, answer.body.status, answer.body.field]).toEqual([status, status, field]);
  expect((await get(broker, "queues")).items).toEqual([]);
});

test("the OpenAPI document has every operation, with its fields", async () => {
  await using broker = await startTestBroker();

  const { paths } = await get(broker, "openapi.json");

  expect(Object.values(paths).flatMap(Object.values)).toHaveLength(OPERATIONS.length + SESSION_ROUTES.length);
  expect(paths["/api/v1/queues"].get.parameters.find(({ name }) => name === "limit")).toMatchObject({
    name: "limit",
    required: false,
    schema: { maximum: 1000 },
  });
  expect(paths["/api/v1/queues/{name}"].get.parameters[0]).toMatchObject({ name: "name", in: "path", required: true });
  expect(Object.keys(paths["/api/v1/session"])).toEqual(["get", "post", "delete"]);
});

test("closing the broker answers a send that waits for room, and closes idle connections", async () => {
  const broker = await startTestBroker({ queues: { q: { maxMessages: 1 } } });
  await post(broker, "queues/q/messages");
  using idle = await RawClient.connect(broker.port);
  await idle.ask("GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n", '"live"}');
  const waiting = http(broker, "POST queues/q/messages", { body: "x" });
  await get(broker, "queues");

  await broker.close();

  expect((await waiting).body).toMatchObject({ status: 503, code: "SHUTTING_DOWN" });
  expect(await idle.closed).toBe("");
});
