import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { expectLinked, linksOf } from "../../test/support/linked.ts";
import { PROGRAM } from "../../test/support/program.ts";
import { scratchDirectory } from "../../test/support/scratch-directory.ts";
import { startLan } from "./lan.ts";

const PATIENTLY = { timeout: 30_000, interval: 50 };
const LOGIN = { user: "link", password: "link-password" };

test("brokers with one secret find each other and carry a message, and a stranger is never dialled", async () => {
  using scratch = scratchDirectory();
  const lan = startLan();
  const start = async (name: string, secret: string) => {
    const machine = await lan.addMachine(name);
    const file = join(scratch.path, `${name}.yaml`);
    const config = {
      store: "memory",
      listen: [{ host: "0.0.0.0", port: 5672 }],
      users: { link: { password: LOGIN.password } },
      permissions: [{ user: "link", allow: "manage", on: "#" }],
      network: { ...LOGIN, discovery: { mdns: { secret }, interval: 100 } },
    };
    writeFileSync(file, JSON.stringify(config));
    const running = machine.node(PROGRAM, "start", "--config", file);
    const logs = (text: string) => vi.waitFor(() => expect(running.output).toContain(text), PATIENTLY);
    await logs("is ready");
    return { url: `amqp://link:${LOGIN.password}@${machine.address}`, address: machine.address, logs };
  };
  const [paris, lyon, stranger] = await Promise.all([
    start("paris", "the secret of the shop"),
    start("lyon", "the secret of the shop"),
    start("stranger", "somebody else's secret"),
  ]);

  // The stranger would accept the login, so only its announcement's signature keeps it out.
  await paris.logs(stranger.address);
  await stranger.logs("announces with another secret");
  await expectLinked(paris.url, lyon.url, "lyon");
  await using client = await connect(stranger.url);
  expect(await linksOf(client)).toEqual([]);
});
