import { vi } from "vitest";
import { launch } from "../../test/support/program.ts";
import { freePort, PATIENTLY } from "./server.ts";

/** Two real brokers on one store, each on a port that it keeps. */
export async function startGroup(store, args = []) {
  const members = [];
  for (let count = 0; count < 2; count++) members.push(member(["--store", store, ...args], await freePort()));

  /** Waits until one of these is ready and the others say that they are standbys. */
  const active = (among = members) =>
    vi.waitUntil(async () => {
      const states = await Promise.all(among.map(({ state }) => state()));
      const isSettled = states.filter((state) => state !== "standby").join() === "ready";
      return isSettled && among[states.indexOf("ready")];
    }, PATIENTLY);
  return {
    urls: members.map(({ url }) => url),
    active,
    otherThan: (one) => members.find((other) => other !== one),
    log: () => members.map(({ log }) => log()).join("\n\n"),
    [Symbol.asyncDispose]: () => Promise.all(members.map(({ end }) => end("SIGKILL"))),
  };
}

/** A real broker, which can be started again on its port. */
export function member(args, port) {
  const logs = [];
  let running;
  const start = () => {
    running = launch(["start", ...args, "--port", String(port)], { limitMs: 3_600_000 });
    logs.push(running.output);
  };
  start();
  return {
    url: `amqp://127.0.0.1:${port}`,
    start,
    log: () => logs.map(({ stderr }) => stderr).join(""),
    signal: (signal) => running.child.kill(signal),
    end(signal) {
      running.child.kill(signal);
      return running.exited;
    },
    async state() {
      const response = await fetch(`http://127.0.0.1:${port}/health/ready`).catch(() => undefined);
      const text = await response?.text().catch(() => "");
      if (response?.ok) return "ready";
      return text?.includes("standby") ? "standby" : "starting";
    },
  };
}
