import { expect, test } from "vitest";
import { get, post } from "../admin/support.ts";
import { makeAuthority, writePems } from "../support/certificates.ts";
import { FakeClock, scratchDirectory } from "../support/index.ts";
import {
  bodiesOf,
  eventually,
  numbers,
  PROTOCOLS,
  proxyTo,
  QUICK,
  reaches,
  start,
  statusOf,
  urlOf,
} from "./support.ts";

test("each protocol logs in over TLS, and says why it could not without showing the password", async () => {
  using directory = scratchDirectory();
  const authority = await makeAuthority();
  const { ca, cert, key } = writePems(directory.path, { ca: authority.ca, ...(await authority.issueForLoopback()) });
  const there = await start({
    listen: [{ port: 0, tls: { cert, key } }],
    users: { alice: { password: "r1ght/pw" } },
    permissions: [{ user: "alice", allow: ["send", "create"], on: "queue:#" }],
  });
  const bridges = {};
  for (const protocol of PROTOCOLS) {
    const url = (login) => `${protocol}s://${login}127.0.0.1:${there.port}`;
    const out = { direction: "out", from: protocol, retry: { delay: "1h" } };
    bridges[protocol] = { ...out, url: url("alice:r1ght%2Fpw@"), tls: { ca } };
    bridges[`${protocol}-wrong`] = { ...out, url: url(""), user: "alice", password: "wr0ng-pw", tls: { ca } };
    bridges[`${protocol}-untrusted`] = { ...out, url: url("alice:r1ght%2Fpw@") };
  }
  const here = await start({ bridges });

  for (const protocol of PROTOCOLS) {
    await here.client.queue(protocol).send("x");
    await reaches(here, { forwarded: 1, url: `${protocol}s://127.0.0.1:${there.port}` }, protocol);
    await reaches(here, { state: "waiting", lastError: expect.stringMatching(/login|password/i) }, `${protocol}-wrong`);
    await reaches(
      here,
      { state: "waiting", lastError: expect.stringContaining("certificate") },
      `${protocol}-untrusted`,
    );
  }
  const shown = JSON.stringify([
    await get(here, "bridges"),
    await get(here, "config"),
    await get(here, "connections"),
    here.logged,
  ]);
  expect(shown).toContain("(hidden)");
  expect(shown).not.toMatch(/r1ght|wr0ng/);
});

test("a bridge moves along its list of addresses", async () => {
  const [first, second] = [await start(), await start()];
  const here = await start({
    bridges: { b: { direction: "out", url: [urlOf("amqp", first), urlOf("amqp", second)], from: "q" } },
  });
  await reaches(here, { state: "connected", url: urlOf("amqp", first) });

  await first.close();
  await here.client.queue("q").send("x");

  expect(await bodiesOf(second, "q", 1)).toEqual(["x"]);
  await reaches(here, { state: "connected", url: urlOf("amqp", second), connections: 2 });
});

test("a connection that has fallen silent is given up", async () => {
  const clock = new FakeClock();
  const proxy = await proxyTo(await start());
  const bridges = PROTOCOLS.map((protocol) => [
    protocol,
    { direction: "out", url: urlOf(protocol, proxy), from: "q", heartbeat: "2s" },
  ]);
  const here = await start({ clock, bridges: Object.fromEntries(bridges) });
  for (const protocol of PROTOCOLS) await reaches(here, { state: "connected" }, protocol);

  proxy.isMute = true;

  await eventually(async () => {
    await clock.advance(1000);
    for (const { lastError } of (await get(here, "bridges")).items) expect(lastError).toContain("heartbeats stopped");
  });
});

test("the virtual hosts at both ends are the ones named", async () => {
  const there = await start({ vhosts: { far: {} } });
  const bridge = (protocol) => ({
    direction: "out",
    url: `${urlOf(protocol, there)}/far`,
    vhost: "near",
    from: protocol,
    to: "q",
  });
  const protocols = ["amqp", "amqp091", "stomp"];
  const here = await start({
    vhosts: { near: {} },
    bridges: Object.fromEntries(protocols.map((name) => [name, bridge(name)])),
  });

  for (const name of protocols) await post(here, `queues/${name}/messages?vhost=near`);

  await eventually(async () => expect(await get(there, "queues/q?vhost=far")).toMatchObject({ ready: 3 }));
  expect((await get(here, "bridges")).items).toEqual([]);
});

test("a reload adds, changes and removes a bridge, and leaves alone one that is the same", async () => {
  const there = await start();
  const here = await start();
  const bridge = { direction: "out", url: urlOf("stomp", there), from: "topic:t", to: "one", retry: QUICK };
  const reload = (bridges) => here.reconfigure({ store: "memory", listen: [{ port: 0 }], bridges });
  await reload({ b: bridge });
  await reaches(here, { state: "connected" });
  await here.client.topic("t").publish("0");
  await reaches(here, { forwarded: 1 });
  await reload({ b: bridge });
  expect(await statusOf(here)).toMatchObject({ forwarded: 1, connections: 1 });

  const { changes } = await reload({ b: { ...bridge, to: "two" } });
  for (const body of numbers(3)) await here.client.topic("t").publish(body);
  expect(changes).toEqual([{ setting: "bridges.b.to", from: "one", to: "two", takesEffect: "now" }]);
  expect(await bodiesOf(there, "two", 3)).toEqual(numbers(3));

  await reload({});
  expect(await statusOf(here)).toBeUndefined();
  await eventually(async () => expect((await get(here, "subscriptions")).items).toEqual([]));
});

test("a bridge that is removed leaves its subscription if messages wait in it", async () => {
  const there = await start();
  const here = await start({ bridges: { b: { direction: "out", url: urlOf("amqp", there), from: "topic:t" } } });
  await there.close();
  await here.client.topic("t").publish("waiting");

  await here.reconfigure({ store: "memory" });

  await eventually(() => expect(here.logged.map(({ message }) => message).join()).toContain("subscription is kept"));
  expect((await get(here, "subscriptions")).items).toMatchObject([{ clientId: "bridge:b", ready: 1 }]);
});
