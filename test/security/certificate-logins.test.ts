import amqplib from "amqplib";
import rhea from "rhea";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { connectRhea } from "../amqp10/support/rhea-client.ts";
import { makeAuthority } from "../support/certificates.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestBroker } from "../support/index.ts";
import { DOORS } from "./doors.ts";
import { audited, login, USERS } from "./support.ts";
import { authority, ca, startWithTls, tunnelTo } from "./tls-support.ts";

const carol = await authority.issue("CN=carol");
const forged = await (await makeAuthority("Other CA")).issue("CN=carol");
const permissions = [
  { allow: "send", on: "topic:from.{user}" },
  { user: "root", allow: "manage", on: "#" },
];

const start = (certificate = {}, config = {}) =>
  startWithTls({}, { authentication: { certificate }, users: USERS, permissions, ...config });

/** Whom the broker takes a client for. */
async function userOf(broker, tls, credentials = "") {
  await using client = await connect(broker.url.replace("//", `//${credentials}`), { tls: { ca, ...tls } });
  await client
    .queue("forbidden")
    .send("")
    .catch(() => {});
  return audited(broker).at(-1).user;
}

test.each(DOORS)("over $name a trusted certificate is a login, and no other is", async (door) => {
  const broker = await start();

  const client = await door.enter(await tunnelTo(broker, carol), {});
  await client.send("from.carol", "hello");

  await expect(door.enter(await tunnelTo(broker, forged), {})).rejects.toThrow();
  await expect(door.enter(await tunnelTo(broker), {})).rejects.toThrow();
});

test("both AMQPs offer EXTERNAL only where a certificate can be the login", async () => {
  const broker = await start();
  const withoutSource = await startWithTls({}, { users: USERS });
  const byAmqplib = async ({ url }, pair) =>
    (await amqplib.connect(url, { ca, ...pair, credentials: amqplib.credentials.external() })).close();
  const byRhea = async (target, pair) => {
    const sasl_mechanisms = rhea.sasl.client_mechanisms();
    sasl_mechanisms.enable_external();
    (await connectRhea(target, { transport: "tls", servername: "localhost", ca, ...pair, sasl_mechanisms })).drop();
  };

  for (const logIn of [byAmqplib, byRhea]) {
    await logIn(broker, carol);
    await expect(logIn(broker, {})).rejects.toThrow();
    await expect(logIn(withoutSource, carol)).rejects.toThrow();
  }
  // They never got as far as trying.
  expect([...audited(broker), ...audited(withoutSource)]).toEqual([]);
});

test.each([
  ["commonName", "Zoë, Sales"],
  ["subject", "CN=Zoë\\, Sales,O=Example,C=FR"],
  ["dns", "zoe.example"],
  ["email", "zoe@example.com"],
  ["uri", "spiffe://example/a, DNS:root"],
])("userFrom: %s", async (userFrom, user) => {
  const names = [
    { type: "url", value: "spiffe://example/a, DNS:root" },
    { type: "dns", value: "zoe.example" },
    { type: "email", value: "zoe@example.com" },
  ];
  const pair = await authority.issue([{ C: ["FR"] }, { O: ["Example"] }, { CN: ["Zoë, Sales"] }], { names });

  expect(await userOf(await start({ userFrom }), pair)).toBe(user);
});

test("a password beside the certificate decides, and a bare name must be the certificate's", async () => {
  const broker = await start();
  const { user, password } = login("bob");

  expect(await userOf(broker, carol, `${user}:${password}@`)).toBe("bob");
  expect(await userOf(broker, carol, "carol@")).toBe("carol");
  await expect(userOf(broker, carol, "root@")).rejects.toThrow("wrong");
  await expect(userOf(broker, await authority.issue("O=Nameless"))).rejects.toThrow("needs a login");
});

test("the login ends when the certificate does", async () => {
  const clock = new FakeClock();
  const broker = await start({}, { clock });
  const pair = await authority.issue("CN=carol", { notAfter: new Date(Date.now() + 20_000) });
  const client = await DOORS[0].enter(await tunnelTo(broker, pair), {});

  clock.advance(22_000);

  expect((await client.ended).message).toContain("expired");
});

test("it is a mistake to have no listener that asks for certificates", async () => {
  await expect(startTestBroker({ authentication: { certificate: null } })).rejects.toThrow("a listener with tls.ca");
});
