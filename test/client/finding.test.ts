import { expect, onTestFinished, test } from "vitest";
import { shuffled } from "../../src/client/directory.ts";
import { connect } from "../../src/client/index.ts";
import { makeAuthority, writePems } from "../support/certificates.ts";
import { a, srv, startDnsServer } from "../support/dns-server.ts";
import { startTestBroker } from "../support/index.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";
import { range, refusal, startProxy, startRheaServer } from "./support.ts";

const SERVICE = "_amqp._tcp.shop.test";
const QUICKLY = { delay: 5, maxDelay: 10 };
/** One of two is missed once in 2^39 runs. */
const MAX_DRAWS = 40;

async function start(name, config = {}) {
  const broker = await startTestBroker({ name, ...config });
  onTestFinished(() => broker.close());
  return broker;
}

async function dnsFor(...records) {
  const server = await startDnsServer([...records, a("host.shop.test")]);
  onTestFinished(() => server[Symbol.dispose]());
  return { server, dnsServers: [server.address] };
}

const recordOf = ({ port }, rank?) => srv(SERVICE, "host.shop.test", port, rank);
const nameOf = async (client) => (await client.admin.group.show()).name;
const event = (client, name) => new Promise((resolve) => client.on(name, resolve));

/** The brokers that new clients land on, until there are two. */
async function landings(address, options, draws = MAX_DRAWS) {
  const names = new Set();
  for (let draw = 0; draw < draws && names.size < 2; draw++) {
    await using client = await connect(address, options);
    names.add(await nameOf(client));
  }
  return [...names].sort();
}

test("SRV records spread clients within the best priority, and the next is used when those are down", async () => {
  const [lyon, nice, spare] = await Promise.all(["lyon", "nice", "spare"].map((name) => start(name)));
  const { dnsServers } = await dnsFor(recordOf(spare, { priority: 2 }), recordOf(lyon), recordOf(nice));
  expect(await landings("amqp+srv://shop.test", { dnsServers })).toEqual(["lyon", "nice"]);
  await Promise.all([lyon.close(), nice.close()]);
  expect(await landings(`amqp+srv://${SERVICE}`, { dnsServers }, 1)).toEqual(["spare"]);
});

test("a weight is a share of first places", () => {
  const firsts = range(4000).filter(() => shuffled([1, 3], (weight) => weight)[0] === 3);
  expect(firsts.length / 4000).toBeCloseTo(0.75, 1);
});

test("a list is an order of preference, unless it is to be spread, as a name's addresses then are", async () => {
  const lyon = await start("lyon");
  const nice = await start("nice", { listen: [{ host: "127.0.0.2", port: lyon.port }] });
  expect(await landings([nice.url, lyon.url], {}, 10)).toEqual(["nice"]);
  expect(await landings([nice.url, lyon.url], { spread: true })).toEqual(["lyon", "nice"]);
  const { dnsServers } = await dnsFor(a("all.test"), a("all.test", "127.0.0.2"));
  expect(await landings(`amqp://all.test:${lyon.port}`, { dnsServers, spread: true })).toEqual(["lyon", "nice"]);
});

test("DNS is asked again after a loss, and a client takes another broker only after moveAfter", async () => {
  const [lyon, nice] = await Promise.all([start("lyon"), start("nice")]);
  const { server, dnsServers } = await dnsFor(recordOf(lyon));
  await using eager = await connect("amqp+srv://shop.test", { dnsServers, reconnect: { ...QUICKLY, moveAfter: 0 } });
  await using loyal = await connect("amqp+srv://shop.test", {
    dnsServers,
    reconnect: { ...QUICKLY, giveUpAfter: 200 },
  });
  const ended = event(loyal, "closed");
  const moved = event(eager, "reconnected");
  server.records.push(recordOf(nice));
  await lyon.close();

  await moved;
  expect(await nameOf(eager)).toBe("nice");
  expect(await ended).toMatchObject(refusal("CONNECTION_FAILED", "not of the group"));
});

test("a commit that a client can ask only another broker about is in doubt, and its records outlast DNS", async () => {
  const [lyon, nice] = await Promise.all([start("lyon"), start("nice")]);
  const proxy = await startProxy(lyon);
  const { server, dnsServers } = await dnsFor(recordOf(proxy), recordOf(nice, { priority: 1 }));
  await using client = await connect("amqp+srv://shop.test", { dnsServers, reconnect: { ...QUICKLY, moveAfter: 0 } });
  server.isFailing = true;
  let chunks = Number.POSITIVE_INFINITY;
  const commit = client.transaction(async (tx) => {
    await tx.queue("orders").send("one");
    proxy.frozen = true;
    chunks = proxy.chunksFromClient;
  });
  const outcome = commit.catch((error) => error);
  await expect.poll(() => proxy.chunksFromClient > chunks).toBe(true);
  await lyon.close();
  proxy.frozen = false;
  expect(await outcome).toMatchObject(refusal("CONNECTION_FAILED", "may or may not"));
  expect(await nameOf(client)).toBe("nice");
});

test("a listed address is used only with the same scheme, and only if it leads to a broker of the same name", async () => {
  const [stranger, twin, wrongScheme] = await Promise.all([start("nice"), start("lyon"), start("lyon")]);
  const entry = ({ port }, scheme) => ({ "network-host": "127.0.0.1", port: String(port), scheme });
  const list = ["nonsense", { port: 1 }, entry(wrongScheme, "amqps"), entry(stranger, "amqp"), entry(twin, "amqp")];
  const first = await startRheaServer({ container_id: "lyon", properties: { "failover-server-list": list } });
  await using client = await connect(first.url, { reconnect: QUICKLY });
  const moved = event(client, "reconnected");
  first.cut();
  await moved;
  expect((await client.admin.group.show()).url).toBe(twin.url);
});

test("with TLS, the certificate is checked against the record's target, which must be within the domain", async () => {
  using scratch = scratchDirectory();
  const { ca, issue } = await makeAuthority();
  const pems = await issue("CN=lyon", { names: [{ type: "dns", value: "host.shop.test" }] });
  const { port } = await start("lyon", { listen: [{ port: 0, tls: writePems(scratch.path, pems) }] });
  const { dnsServers } = await dnsFor(
    srv("_amqps._tcp.shop.test", "host.shop.test", port),
    srv("_amqps._tcp.forged.test", "host.shop.test", port),
    srv("_amqps._tcp.bank.test", "host.bank.test", port),
    a("host.bank.test"),
  );
  const options = { dnsServers, tls: { ca } };
  expect(await landings("amqps+srv://shop.test", options, 1)).toEqual(["lyon"]);
  await expect(connect("amqps+srv://forged.test", options)).rejects.toThrow("a host within forged.test");
  await expect(connect("amqps+srv://bank.test", options)).rejects.toThrow("its certificate is for another name");
});

test("a name with no records, a port beside +srv and a wrong DNS server are each named", async () => {
  const { dnsServers } = await dnsFor();
  await expect(connect("amqp+srv://shop.test", { dnsServers })).rejects.toMatchObject(
    refusal("CONNECTION_FAILED", "Could not connect to a broker of shop.test, because DNS has no records for it."),
  );
  await expect(connect("amqp+srv://shop.test:1", { dnsServers })).rejects.toThrow("must have no port");
  await expect(connect("amqp+srv://shop.test", { dnsServers: ["127.0.0.1:0"] })).rejects.toThrow("dnsServers must be");
});
