import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { makeAuthority, writePems } from "../../support/certificates.ts";
import { scratchPath } from "../../support/scratch-directory.ts";
import { causeIn, DEAD, lastErrorOf, startTo } from "./support.ts";

const LETTER = { from: "broker@example.com", to: "sales@example.com", subject: "Order" };
const LOGIN = { user: "ann", password: "hush-hush" };
const authority = await makeAuthority();
const identity = await authority.issueForLoopback();
const trusting = () => ({ tls: writePems(scratchPath(), { ca: authority.ca }) });
const refusal = (responseCode) => responseCode && Object.assign(new Error("Not now or never"), { responseCode });

/** `refuse` has the codes with which to answer, in turn, for an address or for `data`. */
async function startServer({ refuse = {}, ...options } = {}) {
  const seen = { mails: [], attempts: [], logins: [] };
  const server = new SMTPServer({
    ...identity,
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth({ username, password }, { secure }, done) {
      seen.logins.push({ secure });
      done(password === LOGIN.password ? null : refusal(535), { user: username });
    },
    onRcptTo: ({ address }, _session, done) => done(refusal(refuse[address]?.shift())),
    async onData(stream, { envelope }, done) {
      const raw = await text(stream);
      const [head] = raw.split("\r\n\r\n");
      const mail = {
        raw,
        head,
        to: envelope.rcptTo.map(({ address }) => address),
        id: /^Message-ID:\s+(.*)/m.exec(head)[1],
      };
      const error = refusal(refuse.data?.shift());
      seen[error ? "attempts" : "mails"].push(mail);
      done(error);
    },
    ...options,
  }).on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  const url = `${options.secure ? "smtps" : "smtp"}://127.0.0.1:${server.server.address().port}`;
  return {
    ...seen,
    route: (settings = {}, route = {}) => startTo({ smtp: { url, ...LETTER, ...settings } }, route),
    received: (count) => expect.poll(() => seen.mails.length).toBe(count),
  };
}

test("the body is the text, and nothing of a message becomes a header line", async () => {
  const server = await startServer();
  const rig = await server.route({ subject: { property: "subject" }, bcc: "audit@example.com", fromName: "Shop" });

  await rig.send("Bcc: x@example.org\r\n.\r\nend", { properties: { subject: "Order 7\r\nBcc: y@example.org" } });

  await server.received(1);
  const [{ raw, head, to, id }] = server.mails;
  expect(to).toEqual(["sales@example.com", "audit@example.com"]);
  expect(head).toContain("From: Shop <broker@example.com>");
  expect(head).toContain("Subject: Order 7 Bcc: y@example.org");
  expect(head).not.toMatch(/^Bcc|audit/im);
  expect(id).toMatch(/^<[\w-]+@example.com>$/);
  expect(raw).toContain("\r\n\r\nBcc: x@example.org\r\n.\r\nend");
});

test("a body of any bytes is attached as it is, and is never sent as text", async () => {
  const server = await startServer();
  const bytes = randomBytes(1_500_000);
  const contentType = "a/b; name=other.exe";

  await (await server.route({ attachAs: "report.dat", text: "See the file." })).send(bytes, { contentType });
  const asText = await server.route();
  await asText.send(bytes);

  expect(causeIn((await asText.take(1, DEAD))[0])).toContain("Set attachAs");
  await server.received(1);
  const [{ raw }] = server.mails;
  const [, encoded] = /filename=report.dat\r\n\r\n([^-]*)/.exec(raw);
  expect(bytes.equals(Buffer.from(encoded, "base64"))).toBe(true);
  expect(raw).toContain("See the file.");
  expect(raw).not.toContain("other.exe");
});

test("attached text has the type of its name, and says its character set", async () => {
  const server = await startServer();

  await (await server.route({ attachAs: "a.csv" })).send("é");

  await server.received(1);
  expect(server.mails[0].raw).toContain("Content-Type: text/csv; charset=utf-8");
});

test("a message chooses recipients only among those that are allowed", async () => {
  const server = await startServer();
  const rig = await server.route({ to: { jsonata: "to" }, allow: ["*@example.com", "Boss@example.org"] });
  const refused = [
    "other@example.org",
    "a@example.com.example.org",
    "a@sub.example.com",
    ["a@example.com", "other@example.org"],
    "other%example.org@example.com",
    '"other@example.org"@example.com',
    "a@example.com\r\nBcc: b@example.com",
    { address: "a@example.com" },
    Array(101).fill("a@example.com"),
    undefined,
  ];

  for (const to of [...refused, "a@EXAMPLE.com; boss@example.org"]) await rig.send({ to });

  for (const dead of await rig.take(refused.length, DEAD)) expect(causeIn(dead)).toContain("recipient");
  await server.received(1);
  expect(server.mails[0].to.map((address) => address.toLowerCase())).toEqual(["a@example.com", "boss@example.org"]);
  await expect(server.route({ to: { jsonata: "to" } })).rejects.toThrow("needs allow");
});

test("4xx is tried again under the same Message-ID, and 5xx is final", async () => {
  const server = await startServer({ refuse: { data: [451, undefined, 554] } });
  const rig = await server.route();

  await rig.send("first");
  await server.received(1);
  await rig.send("second");

  expect(causeIn((await rig.take(1, DEAD))[0])).toContain("554 Not now or never");
  expect(server.attempts.map(({ id }) => id === server.mails[0].id)).toEqual([true, false]);
});

test("of several recipients, only those who were put off get it again", async () => {
  const server = await startServer({ refuse: { "later@example.com": [450], "never@example.com": [550, 550] } });
  const rig = await server.route({ to: ["now@example.com", "later@example.com", "never@example.com"] });

  await rig.send("hello");

  const [dead] = await rig.take(1, DEAD);
  expect(causeIn(dead)).toMatch(/never@example.com: 550 .* It went to now@example.com, later@example.com/);
  expect(server.mails.map(({ to }) => to)).toEqual([["now@example.com"], ["later@example.com"]]);
});

test.each([false, true])(
  "a password crosses only within TLS that is trusted (from the first byte: %s)",
  async (secure) => {
    const server = await startServer({ secure });
    const untrusting = await server.route(LOGIN, { maxDeliveries: 1 });

    await untrusting.send("no");
    await (await server.route({ ...LOGIN, ...trusting() })).send("yes");

    await expect.poll(lastErrorOf(untrusting)).toContain("certificate");
    await server.received(1);
    expect(server.logins).toEqual([{ secure: true }]);
  },
);

test("a server with no TLS gets a password only if the route says so", async () => {
  const server = await startServer({ disabledCommands: ["STARTTLS"] });
  const careful = await server.route(LOGIN, { maxDeliveries: 1 });

  await careful.send("no");
  await expect.poll(lastErrorOf(careful)).toContain("STARTTLS");
  expect(server.logins).toEqual([]);

  await (await server.route({ ...LOGIN, startTls: false })).send("yes");
  await server.received(1);
});

test("a refused login is tried again, though it is a 5xx, and the password is not shown", async () => {
  const server = await startServer();
  const rig = await server.route({ ...LOGIN, password: "hush-wrong", startTls: false }, { maxDeliveries: 2 });

  await rig.send("hello");

  const [dead] = await rig.take(1, DEAD);
  expect(causeIn(dead)).toContain("535");
  expect(server.logins).toHaveLength(2);
  expect(JSON.stringify([dead.properties, rig.broker.logged])).not.toContain("hush");
});
