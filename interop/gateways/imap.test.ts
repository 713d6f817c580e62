import { randomBytes, randomUUID } from "node:crypto";
import { ImapFlow } from "imapflow";
import MailComposer from "nodemailer/lib/mail-composer";
import { expect, onTestFinished, test } from "vitest";
import { bodies } from "../../test/client/support.ts";
import { lastErrorOf, startFrom } from "../../test/routes/gateways/support.ts";
import { startRoutes } from "../../test/routes/support.ts";
import { onceAfter, onceAt, startRelay } from "./relay.ts";
import { PASSWORD, startDovecot } from "./servers.ts";

const server = await startDovecot();
const CSV = "sku,count\r\né,2\r\n";
const SCAN = randomBytes(2_500_000);
const ORDER = {
  from: "Zoë <zoe@example.com>",
  to: "orders@example.com",
  subject: "Commande n° 7",
  messageId: "<7@example.com>",
  text: "Voilà.\nMerci",
  html: '<p>Voilà.</p><img src="cid:logo">',
  attachments: [
    { filename: "logo.png", cid: "logo", content: Buffer.of(137, 80) },
    { filename: "été.CSV", contentType: "application/vnd.ms-excel", content: CSV },
    { filename: "scan.pdf", content: SCAN },
  ],
};

/** A new mailbox, as its owner's mail program sees it, and the settings with which a route reads it. */
async function newMailbox() {
  const user = randomUUID();
  const auth = { user, pass: PASSWORD };
  const owner = new ImapFlow({ host: "127.0.0.1", port: server.port, doSTARTTLS: false, auth, logger: false });
  await owner.connect();
  onTestFinished(() => owner.close());
  return {
    imap: { url: server.url, user, password: PASSWORD, tls: { ca: server.pems.ca }, every: "20ms" },
    async add(mail, flags = []) {
      await owner.append("INBOX", Buffer.isBuffer(mail) ? mail : await new MailComposer(mail).compile().build(), flags);
    },
    async counts(mailbox = "INBOX") {
      const { messages, unseen } = await owner.status(mailbox, { messages: true, unseen: true });
      return { messages, unseen };
    },
  };
}

test("an unread mail becomes JSON, and is marked as read", async () => {
  const { imap, add, counts } = await newMailbox();
  await add({ subject: "Old", text: "read already" }, ["\\Seen"]);
  await add(ORDER);

  const [{ body, properties }] = await (await startFrom({ imap })).take(1);

  expect(body).toMatchObject({
    from: { name: "Zoë", address: "zoe@example.com" },
    to: [{ address: "orders@example.com" }],
    subject: ORDER.subject,
    date: expect.stringMatching(/^\d{4}-.*Z$/),
    text: ORDER.text,
    html: ORDER.html,
    attachments: [
      { name: "été.CSV", contentType: "text/csv", text: CSV },
      { name: "scan.pdf", contentType: "application/pdf", size: SCAN.length },
    ],
  });
  expect(SCAN.equals(Buffer.from(body.attachments[1].base64, "base64"))).toBe(true);
  expect(properties).toMatchObject({ "x-mail-from": "zoe@example.com", "x-mail-id": "<7@example.com>" });
  await expect.poll(counts).toEqual({ messages: 2, unseen: 0 });
});

test("each attachment becomes a message, and the mail is moved", async () => {
  const { imap, add, counts } = await newMailbox();
  await add({ subject: "No files", text: "hello" });
  await add(ORDER, ["\\Seen"]);

  const rig = await startFrom({ imap: { ...imap, url: server.secureUrl, as: "attachments", moveTo: "Traité" } });

  const [csv, scan, ...others] = await rig.take(2);
  expect(csv).toMatchObject({ body: CSV, contentType: "text/csv", properties: { "x-file-name": "été.CSV" } });
  expect([SCAN.equals(scan.body), others]).toEqual([true, []]);
  await expect.poll(counts).toMatchObject({ messages: 0 });
  expect(await counts("Traité")).toMatchObject({ messages: 2 });
});

test("split and JSONata reach the attachments that match", async () => {
  const { imap, add } = await newMailbox();
  await add(ORDER);
  const steps = [{ split: "attachments" }, { transform: "text" }, { to: "queue:out" }];

  const rig = await startRoutes({ r: { from: { imap: { ...imap, match: "*.csv" } }, steps } });

  expect(bodies(await rig.take(1))).toEqual([CSV]);
});

test("mail in an old character set, with no text, or that is only a file, is read rightly", async () => {
  const { imap, add } = await newMailbox();
  const mail = (type, body) =>
    Buffer.from(
      `Subject: =?iso-8859-1?Q?caf=E9?=\r\nMIME-Version: 1.0\r\nContent-Type: ${type}\r\n\r\n${body}`,
      "latin1",
    );
  await add(mail("text/plain; charset=iso-8859-1", "déjà"));
  await add(mail("text/plain", ""));
  await add(mail('text/csv; charset=iso-8859-1; name="a.csv"', "é"));

  expect(bodies(await (await startFrom({ imap })).take(3))).toMatchObject([
    { subject: "café", text: "déjà", attachments: [] },
    { text: "" },
    { attachments: [{ name: "a.csv", contentType: "text/csv; charset=iso-8859-1", base64: "6Q==" }] },
  ]);
});

test("new mail is announced, comes raw, and is deleted", async () => {
  const { imap, add, counts } = await newMailbox();
  const rig = await startFrom({ imap: { ...imap, every: "1d", as: "raw", delete: true } });

  for (const subject of ["one", "two"]) {
    const mail = Buffer.from(`Subject: ${subject}\r\n\r\ntext\r\n`);
    await add(mail);
    expect(Buffer.from((await rig.take(1))[0].body)).toEqual(mail);
    await expect.poll(counts).toMatchObject({ messages: 0 });
  }
});

test("a mail that is stored and not yet marked makes no double after a crash", async () => {
  const { imap, add, counts } = await newMailbox();
  let mayMark = false;
  const url = await startRelay(server.url, (piece) => !mayMark && piece.includes("UID STORE"));
  await add({ subject: "once", text: "x" });
  const rig = await startFrom({ imap: { ...imap, url, startTls: false } });
  await expect.poll(lastErrorOf(rig)).toContain("It is stored");

  await rig.crash();
  mayMark = true;
  await add({ subject: "next", text: "x" });

  await expect.poll(counts).toEqual({ messages: 2, unseen: 0 });
  expect(bodies(await rig.take(2)).map(({ subject }) => subject)).toEqual(["once", "next"]);
});

test("a download that is cut off stores nothing, and is made again", async () => {
  const { imap, add, counts } = await newMailbox();
  const cut = onceAfter(2_000_000);
  await add(ORDER);

  const rig = await startFrom({ imap: { ...imap, url: await startRelay(server.url, cut), as: "attachments" } });

  await expect.poll(counts).toMatchObject({ unseen: 0 });
  const [csv, scan, ...others] = await rig.take(2);
  expect([cut.hasCut, csv.body, SCAN.equals(scan.body), others]).toEqual([true, CSV, true, []]);
});

test("a mail that is too large stays unread, and holds up no other", async () => {
  const { imap, add, counts } = await newMailbox();
  await add(ORDER);
  await add({ subject: "small", text: "x" });

  const rig = await startFrom({ imap }, { limits: { messageSize: "1MB" } });

  expect(bodies(await rig.take(1))).toMatchObject([{ subject: "small" }]);
  expect(await lastErrorOf(rig)()).toMatch(/Commande n° 7.* limits.messageSize/);
  await expect.poll(counts).toEqual({ messages: 2, unseen: 1 });
});

test.each([
  ["an unknown authority", { tls: undefined }, "certificate"],
  ["a wrong password", { password: "hush-wrong" }, "Authentication failed"],
  ["a missing mailbox", { mailbox: "Missing" }, "doesn't exist"],
])("%s is reported, and no password crosses in the clear", async (_trouble, wrong, cause) => {
  const { imap } = await newMailbox();
  const atLogin = onceAt((piece) => /hush|AUTHENTICATE/.test(piece));

  const rig = await startFrom({ imap: { ...imap, url: await startRelay(server.url, atLogin), ...wrong } });

  await expect.poll(lastErrorOf(rig)).toContain(cause);
  expect(atLogin.hasCut).toBeUndefined();
  expect(JSON.stringify(rig.broker.logged)).not.toContain("hush");
});
