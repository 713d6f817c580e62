import { expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { a, srv, startDnsServer } from "../support/dns-server.ts";
import { startTestBroker } from "../support/index.ts";
import { expectLinked, linksOf } from "../support/linked.ts";

const SOON = { timeout: 10_000, interval: 20 };
const recordOf = ({ port }) => srv("_amqp._tcp.shop.test", "host.shop.test", port);
const discoveryBy = (dns) => ({ dns: "amqp+srv://shop.test", dnsServers: [dns.address], interval: 100 });

test("brokers that find each other and themselves by DNS make one link, which carries a message", async () => {
  using dns = await startDnsServer([a("host.shop.test")]);
  await using paris = await startTestBroker({ name: "paris", network: { discovery: discoveryBy(dns) } });
  await using lyon = await startTestBroker({ name: "lyon", network: { discovery: discoveryBy(dns) } });
  dns.records.push(recordOf(paris), recordOf(lyon));
  await expectLinked(paris, lyon, "lyon");
});

test("a broker that was discovered still asks for the login", async () => {
  using dns = await startDnsServer([a("host.shop.test")]);
  await using lyon = await startTestBroker({ name: "lyon", users: { link: { password: "the-right-one" } } });
  dns.records.push(recordOf(lyon));
  const network = { user: "link", password: "a-wrong-one", discovery: discoveryBy(dns) };
  await using paris = await startTestBroker({ name: "paris", network });
  await using client = await connect(paris);
  await vi.waitFor(async () => {
    expect((await client.admin.links.list()).items).toMatchObject([
      { lastError: expect.stringMatching(/password|login/) },
    ]);
  }, SOON);
});

test("discovery by PostgreSQL on another store is warned of", async () => {
  await using broker = await startTestBroker({ network: { discovery: { postgres: true } } });
  await vi.waitFor(() => expect(JSON.stringify(broker.logged)).toContain("store is not PostgreSQL"), SOON);
});

test("a client that is given one member spreads over the network if asked to, and moves on when its broker goes", async () => {
  await using lyon = await startTestBroker({ name: "lyon" });
  await using paris = await startTestBroker({ name: "paris", network: { peers: [lyon.url] } });
  await using plain = await connect(paris.url);
  await vi.waitFor(async () => expect(await linksOf(plain)).toEqual(["lyon up"]), SOON);
  const nameOf = async (client) => (await client.admin.group.show()).name;

  const clients = new Map();
  await vi.waitUntil(async () => {
    const client = await connect(paris.url, { spread: true, reconnect: { moveAfter: 0 } });
    const name = await nameOf(client);
    await clients.get(name)?.close();
    return clients.set(name, client).size === 2;
  }, SOON);
  await using stayed = clients.get("paris");
  await using moved = clients.get("lyon");

  const reconnected = new Promise((resolve) => moved.on("reconnected", resolve));
  await lyon.close();
  await reconnected;
  expect([await nameOf(stayed), await nameOf(moved)]).toEqual(["paris", "paris"]);
});
