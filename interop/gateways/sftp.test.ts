import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { AT_ONCE, folderSuite, put } from "../../test/routes/gateways/folder-suite.ts";
import { lastErrorOf, namesIn, startFrom, startTo } from "../../test/routes/gateways/support.ts";
import { onceAfter, startRelay } from "./relay.ts";
import { PASSWORD, startSshd } from "./servers.ts";

const server = await startSshd();
const SETTINGS = { url: server.url, ...server.login };
const OTHER_KEY = `SHA256:${"A".repeat(43)}`;

async function urlOf(listener) {
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());
  return `sftp://127.0.0.1:${listener.address().port}`;
}

describe("a folder on an SFTP server", () => {
  folderSuite("sftp", () => {
    const path = server.newFolder();
    return { path, settings: { ...SETTINGS, folder: path } };
  });
});

test("a file is replaced on a server that has only the basic protocol", async () => {
  const folder = server.newFolder();
  put(folder, "a.txt", "old");
  const rig = await startTo({
    sftp: { ...SETTINGS, url: server.basicUrl, folder, name: "a.txt", ifExists: "replace" },
  });

  await rig.send("new");

  await expect.poll(() => readFileSync(join(folder, "a.txt"), "utf8")).toBe("new");
});

test("a transfer that is cut off is made again, and leaves no part behind", async () => {
  const folder = server.newFolder();
  const bytes = randomBytes(3_000_000);
  const cuts = [onceAfter(2_000_000), onceAfter(2_000_000)];
  const [outUrl, inUrl] = await Promise.all(cuts.map((cut) => startRelay(server.url, cut)));

  await (await startTo({ sftp: { ...SETTINGS, url: outUrl, folder } })).send(bytes);
  const reader = await startFrom({ sftp: { ...SETTINGS, ...AT_ONCE, url: inUrl, folder, delete: true } });

  const [{ body }] = await reader.take(1);
  expect(bytes.equals(body)).toBe(true);
  await expect.poll(() => namesIn(folder)).toEqual([]);
  expect(cuts.map(({ hasCut }) => hasCut)).toEqual([true, true]);
});

// OpenSSH checks passwords only as root, so this server is the library's own.
test.each(["password", "keyboard-interactive"])("a password goes by %s, and only to the right key", async (method) => {
  const { Server } = createRequire(import.meta.url)("ssh2");
  const passwords = [];
  const listener = new Server({ hostKeys: [readFileSync(server.hostKeyFile)] }, (client) => {
    client
      .on("error", () => {})
      .on("authentication", (attempt) => {
        const note = (password) => passwords.push(password) && attempt.reject([]);
        if (attempt.method !== method) attempt.reject([method]);
        else if (method === "password") note(attempt.password);
        else attempt.prompt([{ prompt: "Password:", echo: false }], ([answer]) => note(answer));
      });
  });
  const sftp = { url: await urlOf(listener), user: "ann", password: PASSWORD };

  const misled = await startFrom({ sftp: { ...sftp, hostKey: OTHER_KEY } });
  await expect.poll(lastErrorOf(misled)).toContain(`key is ${server.login.hostKey}, which is not in hostKey`);
  expect(passwords).toEqual([]);

  const rig = await startFrom({ sftp: { ...sftp, hostKey: [OTHER_KEY, server.login.hostKey] } });
  await expect.poll(lastErrorOf(rig)).toContain("authentication methods failed");
  expect(passwords).toEqual([PASSWORD]);
});

test("a server that says nothing is given up", async () => {
  const url = await urlOf(createServer((socket) => socket.on("error", () => {}).resume()));

  const rig = await startFrom({ sftp: { ...SETTINGS, url, timeout: "100ms" } });

  await expect.poll(lastErrorOf(rig)).toContain("no answer in 100 ms");
});

test.each([
  [{ passphrase: "wrong" }, "passphrase"],
  [{ privateKey: `${server.login.privateKey}.pub` }, "that is the public key"],
])("a key with %j refuses the start", async (wrong, cause) => {
  await expect(startFrom({ sftp: { ...SETTINGS, ...wrong } })).rejects.toThrow(cause);
});
