import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { connectMqtt } from "../mqtt/clients.ts";
import { makeAuthority, writePems } from "../support/certificates.ts";
import { spawnBroker } from "../support/program.ts";
import { startIssuer } from "./issuer.ts";
import { httpAs, login, USERS } from "./support.ts";
import { authority, brokerPair, ca, dialTls, startWithTls, tlsFiles, tunnelTo } from "./tls-support.ts";

const successor = await makeAuthority("Next CA");
const renewed = { ...(await successor.issueForLoopback("renewed")), ca: successor.ca };
const before = { ca, ...(await authority.issue("CN=carol")) };
const after = { ca: successor.ca, ...(await successor.issue("CN=carol")) };
const EVERYONE = [{ allow: "manage", on: "#" }];

test("SIGHUP puts new certificates and authorities in force, unless a file is unusable", {
  timeout: 60_000,
}, async () => {
  const files = tlsFiles();
  const config = join(dirname(files.ca), "posthorn.yaml");
  const tls = "{ cert: cert.pem, key: key.pem, ca: ca.pem, clientCertificates: required }";
  writeFileSync(config, `listen: [{ port: 0, tls: ${tls} }]`);
  await using broker = await spawnBroker({ args: ["--config", config] });
  await using old = await connect(broker.url, { tls: before });
  const reload = async (outcome) => {
    const seen = broker.stderr().length;
    process.kill(broker.pid, "SIGHUP");
    await vi.waitFor(() => expect(broker.stderr().slice(seen)).toMatch(outcome), { timeout: 20_000 });
  };

  writePems(dirname(config), renewed);
  rmSync(files.key);
  await reload(/tls.key .* no such file/);
  await (await connect(broker.url, { tls: before })).close();
  await expect(connect(broker.url, { tls: after })).rejects.toThrow("not signed by a trusted authority");

  writePems(dirname(config), renewed);
  await reload(/has been reloaded/);
  await expect(connect(broker.url, { tls: { ...before, ca: successor.ca } })).rejects.toThrow("does not trust");
  await using fresh = await connect(broker.url, { tls: after });
  await old.queue("q").send("from before");
  expect((await fresh.queue("q").receive({ timeout: "5s" })).body).toBe("from before");
});

test.each(["TLSv1.2", "TLSv1.3"])(
  "a %s session cannot be resumed past the removal of its authority",
  async (maxVersion) => {
    const broker = await startWithTls({}, { authentication: { certificate: {} }, permissions: EVERYONE });
    let session;
    const visit = async (options) => {
      const socket = await dialTls(broker, { maxVersion, ...options }, (ticket) => {
        session ??= ticket;
      });
      const resumed = socket.isSessionReused();
      socket.write("GET /api/v1/queues HTTP/1.1\r\nHost: localhost\r\n\r\n");
      return { resumed, status: String(await once(socket, "data")).split(" ")[1] };
    };
    await visit(before);
    expect(await visit({ session })).toEqual({ resumed: true, status: "200" });

    writePems(dirname(broker.files.ca), { ...brokerPair, ca: successor.ca });
    await broker.reload();

    expect(await visit({ ...before, session })).toEqual({ resumed: false, status: "401" });
  },
);

test("a change to what a source vouches for ends its logins, and no others", async () => {
  const issuer = await startIssuer();
  const config = (jwt, certificate) => ({
    users: USERS,
    permissions: EVERYONE,
    authentication: { jwt: { ...issuer.settings, ...jwt }, certificate },
  });
  const broker = await startWithTls({}, config({}, {}));
  const change = (...sources) =>
    broker.reconfigure({ store: "memory", listen: [{ port: 0, tls: broker.files }], ...config(...sources) });
  const door = await tunnelTo(broker, before);
  const byToken = await connectMqtt(door, { username: "-", password: await issuer.token() });
  const byCertificate = await connectMqtt(door);
  const byPassword = await connectMqtt(door, { username: "bob", password: "bob-secret" });
  const [tokenEnded, certificateEnded] = [byToken, byCertificate].map((client) => once(client, "close"));

  expect((await change({}, {})).connections).toEqual([]);
  await byToken.publishAsync("t", "", { qos: 1 });
  expect((await change({ audience: "billing" }, {})).connections).toMatchObject([{ user: "alice" }]);
  await tokenEnded;
  await byCertificate.publishAsync("t", "", { qos: 1 });
  await change({ audience: "billing" }, { userFrom: "subject" });
  await certificateEnded;
  await byPassword.publishAsync("t", "", { qos: 1 });
});

test("the configuration in force shows none of the secrets", async () => {
  const jwt = { issuer: "shop", audience: "posthorn", secret: "hunter2".repeat(5) };
  const ldap = { url: "ldap://127.0.0.1:1", userBase: "dc=example", bindDn: "cn=searcher", bindPassword: "hunter2" };
  const config = { users: USERS, permissions: EVERYONE, authentication: { jwt, ldap } };
  const broker = await startWithTls({ passphrase: "hunter2" }, config);

  const shown = JSON.stringify((await httpAs(await tunnelTo(broker), login("root"), "GET config")).body);

  expect(shown).toContain("cn=searcher");
  expect(shown).not.toMatch(/hunter2|root-secret/);
});
