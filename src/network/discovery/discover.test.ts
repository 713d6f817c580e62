import { expect, test, vi } from "vitest";
import { a, srv, startDnsServer } from "../../../test/support/dns-server.ts";
import { discoverySchema } from "../../config/discovery-schema.ts";
import { readAnnouncement, writeAnnouncement } from "./announcement.ts";
import { discover } from "./discover.ts";

const SOON = { timeout: 10_000, interval: 10 };

function watch(server, dns, requiresTls = false) {
  const settings = discoverySchema.parse({ dns, dnsServers: [server.address], interval: "100ms" });
  const sets = [];
  const warnings = [];
  const logger = { warn: (_message, { reason }) => warnings.push(reason) };
  const stop = discover(settings, { group: { name: "here" }, logger, requiresTls }, (peers) => sets.push(peers));
  const finds = (...peers) => vi.waitFor(() => expect(sets.at(-1)).toEqual(peers.map((urls) => ({ urls }))), SOON);
  return { sets, warnings, finds, [Symbol.dispose]: stop };
}

test("SRV records are followed as they come and go, and a failed lookup keeps the last answer", async () => {
  const lyon = [srv("_amqp._tcp.shop.test", "lyon.shop.test", 1), a("lyon.shop.test"), a("lyon.shop.test", "::1")];
  using server = await startDnsServer(lyon);
  using seen = watch(server, "amqp+srv://shop.test");
  await seen.finds(["amqp://127.0.0.1:1", "amqp://[::1]:1"]);

  server.isFailing = true;
  const { questions } = server;
  await vi.waitUntil(() => seen.warnings.length > 0 && server.questions > questions + 4, SOON);
  expect(seen.sets.length).toBe(1);
  expect(seen.warnings).toEqual([expect.stringContaining("shop.test")]);

  server.records = [srv("_amqp._tcp.shop.test", "nice.shop.test", 2), a("nice.shop.test")];
  server.isFailing = false;
  await seen.finds(["amqp://127.0.0.1:2"]);
  server.records = [];
  await seen.finds();
});

test("each address of a name is a broker, and several names make one set", async () => {
  using server = await startDnsServer([a("one.test", "127.0.0.3"), a("one.test", "127.0.0.2"), a("two.test", "::1")]);
  using seen = watch(server, ["amqp://one.test:7", "amqps://two.test"]);
  await seen.finds(["amqp://127.0.0.2:7"], ["amqp://127.0.0.3:7"], ["amqps://[::1]:5671"]);
});

test("with TLS, neither a host of another domain nor an address without TLS is offered", async () => {
  using server = await startDnsServer([
    srv("_amqps._tcp.shop.test", "lyon.shop.test", 1),
    srv("_amqps._tcp.forged.test", "notforged.test", 2),
    a("plain.test"),
  ]);
  using seen = watch(server, ["amqps+srv://shop.test", "amqps+srv://forged.test", "amqp://plain.test"], true);
  await vi.waitUntil(() => seen.warnings.length === 2, SOON);
  await seen.finds(["amqps://lyon.shop.test:1"]);
  expect(seen.warnings.sort()).toEqual([
    "amqp://127.0.0.1:5672 has no TLS, and network.tls is set",
    "an SRV record names notforged.test, and for TLS each must name a host within forged.test",
  ]);
});

test("an announcement counts only whole, and with the same secret", () => {
  const announcement = { name: "lyon=é", url: "amqp://lyon:5672", addresses: ["127.0.0.2", "127.0.0.3"] };
  const record = writeAnnouncement(announcement, "ours");
  expect(readAnnouncement(record, "ours")).toEqual(announcement);
  expect(readAnnouncement(record, "theirs")).toBeUndefined();
  expect(readAnnouncement([], "ours")).toBeUndefined();
  for (const index of record.keys()) {
    expect(readAnnouncement(record.with(index, `${record[index]}1`), "ours")).toBeUndefined();
  }
});

test.each([
  [{ dns: "shop.test" }, "must be a URL that starts with amqp+srv://"],
  [{ dns: "amqp://me:secret@shop.test" }, "must have no user or password"],
  [{ dns: "amqp+srv://shop.test:5672" }, "must have no port"],
  [{ dnsServers: ["dns.test"] }, "must be an IP address"],
  [{ dnsServers: ["127.0.0.1:0"] }, "must be an IP address"],
  [{ mdns: { secret: "short" } }, "at least 16"],
])("%j is refused", (written, complaint) => {
  expect(discoverySchema.safeParse(written).error.message).toContain(complaint);
});
