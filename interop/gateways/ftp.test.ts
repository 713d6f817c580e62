import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bodies } from "../../test/client/support.ts";
import { AT_ONCE, folderSuite, put } from "../../test/routes/gateways/folder-suite.ts";
import { lastErrorOf, namesIn, startFrom, startTo } from "../../test/routes/gateways/support.ts";
import { onceAt, startRelay } from "./relay.ts";
import { PASSWORD, startVsftpd } from "./servers.ts";

const server = await startVsftpd();
const LOGIN = { user: "anonymous", password: PASSWORD };
const TRUSTING = { ...LOGIN, tls: { ca: server.pems.ca } };
const PLAIN = { url: server.plainUrl, ...LOGIN, startTls: false };

describe("a folder on an FTP server, with TLS", () => {
  folderSuite("ftp", () => {
    const path = server.newFolder();
    return { path, settings: { url: server.explicitUrl, ...TRUSTING, folder: path } };
  });
});

test.each([
  ["with no TLS", PLAIN],
  ["with TLS from the first byte", { url: server.implicitUrl, ...TRUSTING }],
])("a file goes out and comes in %s", async (_way, settings) => {
  const folder = server.newFolder();

  await (await startTo({ ftp: { ...settings, folder } })).send("a\r\nb\n");

  const reader = await startFrom({ ftp: { ...settings, folder, every: "20ms", unchangedFor: "50ms" } });
  expect(bodies(await reader.take(1))).toEqual(["a\r\nb\n"]);
});

test.each([
  ["an unknown authority", { url: server.explicitUrl, ...LOGIN }, "certificate"],
  ["an unknown authority from the first byte", { url: server.implicitUrl, ...LOGIN }, "certificate"],
  ["another name", { url: server.explicitUrl, ...LOGIN, tls: { ...TRUSTING.tls, serverName: "x.test" } }, "altnames"],
  ["no TLS for a password", { url: server.plainUrl, ...LOGIN }, "startTls"],
  ["a wrong password", { ...PLAIN, password: "hush-wrong" }, "530"],
  ["a missing folder", { ...PLAIN, folder: "missing" }, "550"],
])("%s is reported", async (_trouble, ftp, cause) => {
  const rig = await startFrom({ ftp });

  await expect.poll(lastErrorOf(rig)).toContain(cause);
  expect(JSON.stringify(rig.broker.logged)).not.toContain("hush");
});

test("a file that the server will not give is not taken for an empty one", async () => {
  const folder = server.newFolder();
  for (const name of ["a.txt", "b.txt"]) put(folder, name, name);
  chmodSync(join(folder, "a.txt"), 0);

  const rig = await startFrom({ ftp: { ...PLAIN, ...AT_ONCE, folder } });

  expect(bodies(await rig.take(1))).toEqual(["b.txt"]);
  expect(await lastErrorOf(rig)()).toMatch(/"a.txt" stays in .*550/);
  chmodSync(join(folder, "a.txt"), 0o644);
  expect(bodies(await rig.take(1))).toEqual(["a.txt"]);
});

test.each(["226 Transfer complete", "RNFR"])("a connection that is cut at %s makes no double", async (words) => {
  const [inbox, outbox] = [server.newFolder(), server.newFolder()];
  const cuts = [0, 1].map(() => onceAt((piece) => piece.includes(words)));
  const [inUrl, outUrl] = await Promise.all(cuts.map((cut) => startRelay(PLAIN.url, cut)));
  put(inbox, "a.txt", "in");

  const reader = await startFrom({ ftp: { ...PLAIN, ...AT_ONCE, url: inUrl, folder: inbox } });
  await (await startTo({ ftp: { ...PLAIN, url: outUrl, folder: outbox, name: "b.txt" } })).send("out");

  await expect
    .poll(() => [namesIn(inbox), namesIn(join(inbox, "done")), namesIn(outbox)])
    .toEqual([["done"], ["a.txt"], ["b.txt"]]);
  expect(bodies(await reader.take(1))).toEqual(["in"]);
  expect(readFileSync(join(outbox, "b.txt"), "utf8")).toBe("out");
  expect(cuts.map(({ hasCut }) => hasCut)).toEqual([true, true]);
});
