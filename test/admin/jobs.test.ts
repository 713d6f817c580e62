import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { progressLine } from "../../src/cli/admin/follow-job.ts";
import { httpAs, login, startGuarded } from "../security/support.ts";
import { FakeClock, runProgram, startTestBroker } from "../support/index.ts";
import { PROGRAM } from "../support/program.ts";
import { act, bodiesIn, fill, get, http, until } from "./support.ts";

const SMALL_TARGET = { queues: { r: { maxMessages: 2 } } };

const blockedJob = (broker) =>
  until(async () => (await get(broker, "jobs")).items.find(({ waitingFor }) => waitingFor));

test("a job in the background keeps to its rate, and is asked about later", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  await fill(broker, "q", 3);

  const { status, body } = await http(broker, "POST queues/q/move?to=r&all=true&rate=2&background=true");
  const job = `jobs/${body.job.id}`;

  expect(status).toBe(202);
  clock.advance(499);
  expect(await get(broker, job)).toMatchObject({ state: "running", subject: "queue:q", total: 3, changed: 1 });
  clock.advance(1);
  expect(await get(broker, job)).toMatchObject({ state: "running", changed: 2 });
  clock.advance(500);
  expect(await get(broker, `${job}?wait=1m`)).toMatchObject({ state: "done", examined: 3, result: { count: 3 } });
});

test("a move waits for room, and when it is cancelled its caller hears what was done", async () => {
  await using broker = await startTestBroker(SMALL_TARGET);
  await fill(broker, "q", 5);
  const moving = act(broker, "queues/q/move", { to: "r", all: true });
  const job = await blockedJob(broker);
  expect(progressLine(job)).toMatch('40% of 5 looked at, 2 done, waiting for room in "queue:r"');

  await act(broker, "queues/r/purge");
  await blockedJob(broker);

  expect(await act(broker, `jobs/${job.id}/cancel`)).toMatchObject({ state: "cancelled", changed: 4 });
  expect(await moving).toMatchObject({ status: 409, code: "CANCELLED", detail: expect.stringContaining("4 messages") });
  expect([await bodiesIn(broker, "q"), await bodiesIn(broker, "r")]).toEqual([["4"], ["2", "3"]]);
  expect((await get(broker, "jobs")).items[0]).toMatchObject({ operation: "queues.purge", state: "done", changed: 2 });
});

test("a job is hidden from other users, and ends when its user loses the permission", async () => {
  const clock = new FakeClock();
  let isAllowed = true;
  const authorize = ({ user, destination }) => (user === "alice" && destination !== "#" ? isAllowed : undefined);
  const broker = await startGuarded([], { clock, plugins: [{ authorize }] });
  const as = async (user, line) => (await httpAs(broker, login(user), line)).body;
  await fill(broker, "q", 3);
  const { job } = await as("alice", "POST queues/q/delete-messages?all=true&rate=1&background=true");

  expect((await as("bob", "GET jobs")).items).toEqual([]);
  expect((await as("bob", `POST jobs/${job.id}/cancel`)).status).toBe(404);
  expect((await as("root", "GET jobs")).items).toMatchObject([{ user: "alice" }]);
  isAllowed = false;
  clock.advance(1000);

  const ended = await as("alice", `GET jobs/${job.id}?wait=1m`);
  expect(ended).toMatchObject({ state: "failed", changed: 1, error: { code: "UNAUTHORIZED" } });
});

test("Ctrl-C cancels a command's job, and says what was done", async () => {
  await using broker = await startTestBroker(SMALL_TARGET);
  await fill(broker, "q", 5);
  const args = ["messages", "move", "q", "--to", "r", "--all", "--url", broker.url];
  const command = spawn(process.execPath, [PROGRAM, ...args], { timeout: 50_000, killSignal: "SIGKILL" });
  const job = await blockedJob(broker);

  command.kill("SIGINT");

  const [stderr, [status]] = await Promise.all([text(command.stderr), once(command, "exit")]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/was cancelled\. 2 messages were dealt with/)]);
  expect((await get(broker, `jobs/${job.id}`)).state).toBe("cancelled");
}, 60_000);

test("the commands list, print and move messages", async () => {
  await using broker = await startTestBroker();
  await fill(broker, "q", 3);
  const posthorn = (...args) => runProgram(args, { env: { POSTHORN_URL: broker.url } });

  const [, id] = /\n(\d+) +ready .* 2\n$/.exec((await posthorn("messages", "list", "q", "--selector", "n = 2")).stdout);

  expect((await posthorn("messages", "body", "q", id)).stdout).toBe("2");
  const moved = await posthorn("messages", "move", "q", "--to", "r", "--ids", `${id},999999`);
  expect(moved.stderr).toBe("Moved 1 message. Not found: 999999.\n");
}, 60_000);
