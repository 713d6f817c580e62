import { execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { vi } from "vitest";
import { scratchDirectory } from "../../test/support/scratch-directory.ts";

const LONGEST_RUN_MS = 3_600_000;
export const PATIENTLY = { timeout: 40_000, interval: 50 };

// PostgreSQL refuses to run as root.
const idOfNobody = (flag) => Number(execFileSync("id", [flag, "nobody"]));
const owner = process.getuid() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined;
const program = (name) => join(process.env.POSTGRES_BIN, name);
const run = (name, ...args) => promisify(execFile)(program(name), args, { ...owner, cwd: "/", timeout: 60_000 });

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export const urlOf = (port, user = "postgres", database = "postgres") =>
  `postgres://${user}@127.0.0.1:${port}/${database}`;

export async function query(url, text) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** A server of its own: a new one, or a standby of `primary`. */
export async function startPostgres(primary?) {
  const scratch = scratchDirectory();
  if (owner) chownSync(scratch.path, owner.uid, owner.gid);
  const data = join(scratch.path, "data");
  if (primary) await run("pg_basebackup", "-D", data, "-d", primary.url, "-R", "--no-sync", "--checkpoint=fast");
  else await run("initdb", "-D", data, "-U", "postgres", "--auth=trust", "--no-sync");

  const port = await freePort();
  const url = urlOf(port);
  const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "shared_buffers=32MB"];
  const args = ["-D", data, "-p", String(port), ...settings.flatMap((setting) => ["-c", setting])];
  let child;
  let exited;
  const kill = () => child.kill("SIGQUIT");
  process.once("exit", kill);

  const server = {
    port,
    url,
    query: (text) => query(url, text),
    async newDatabase() {
      const name = `test_${randomBytes(4).toString("hex")}`;
      await server.query(`CREATE DATABASE ${name}`);
      return urlOf(port, "postgres", name);
    },
    async start() {
      const limit = { timeout: LONGEST_RUN_MS, killSignal: "SIGQUIT" };
      child = spawn(program("postgres"), args, { ...owner, ...limit, cwd: "/", stdio: "ignore" });
      exited = once(child, "exit");
      await vi.waitFor(() => server.query("SELECT"), PATIENTLY);
    },
    /** With no checkpoint, so that the next start has to recover. */
    async crash() {
      kill();
      await exited;
    },
    async addSynchronousStandby() {
      await server.query("ALTER SYSTEM SET synchronous_standby_names = '*'");
      await server.query("SELECT pg_reload_conf()");
      const standby = await startPostgres(server);
      const streaming = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'";
      await vi.waitUntil(async () => (await server.query(streaming)).length > 0, PATIENTLY);
      return standby;
    },
    async [Symbol.asyncDispose]() {
      await server.crash();
      process.off("exit", kill);
      scratch[Symbol.dispose]();
    },
  };
  await server.start();
  return server;
}

/** Stands for the address that follows the primary. It can cut a connection in place of the answer to an insert. */
export async function startRelay(targetPort) {
  const sockets = new Set();
  const server = createServer((near) => {
    const far = connect(relay.targetPort, "127.0.0.1");
    for (const socket of [near, far]) {
      sockets.add(socket.setNoDelay());
      socket.on("error", () => {});
      socket.on("close", () => {
        sockets.delete(socket);
        near.destroy();
        far.destroy();
      });
    }
    near.pipe(far);
    far.on("data", (answer) => {
      if (relay.answersToLose === 0 || !answer.includes("INSERT 0 1")) return near.write(answer);
      relay.answersToLose--;
      near.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = {
    targetPort,
    answersToLose: 0,
    url: urlOf(server.address().port),
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    [Symbol.dispose]() {
      server.close();
      relay.cut();
    },
  };
  return relay;
}
