import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readlinkSync } from "node:fs";
import { onTestFinished } from "vitest";

const LONGEST_RUN_S = 120;
const ip = (words: string) => execFileSync("ip", words.split(" "));

/** A switch in the namespace that `run` made. This process is on it as 192.0.2.1. */
export function startLan() {
  const outer = process.env.OUTER_NETWORK;
  if (!outer || outer === readlinkSync("/proc/self/ns/net")) throw new Error("Start this with interop/discovery/run.");
  ip("link add name lan type bridge mcast_snooping 0");
  ip("address add 192.0.2.1/24 dev lan");
  ip("link set lan up");
  onTestFinished(() => void ip("link delete lan"));
  let machines = 1;
  return { addMachine: (name: string) => addMachine(name, ++machines) };
}

/** It has a network and a host name of its own, which nobody can look up. */
async function addMachine(name: string, number: number) {
  const script = `hostname "$0"; echo ready; exec sleep ${LONGEST_RUN_S}`;
  const holder = spawn("unshare", ["--net", "--uts", "sh", "-c", script, name]);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");

  const address = `192.0.2.${number}`;
  const within = ["--target", String(holder.pid), "--net", "--uts"];
  ip(`link add name port${number} type veth peer name eth0 netns ${holder.pid}`);
  ip(`link set port${number} master lan up`);
  const steps = [
    "link set lo up",
    `address add ${address}/24 dev eth0`,
    "link set eth0 up",
    "route add default dev eth0",
  ];
  execFileSync("nsenter", [...within, "ip", "-batch", "-"], { input: steps.join("\n") });

  return {
    address,
    node(...args: string[]) {
      const child = spawn("nsenter", [...within, process.execPath, ...args], { timeout: LONGEST_RUN_S * 1000 });
      onTestFinished(() => void child.kill("SIGKILL"));
      const running = { child, output: "" };
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (running.output += text));
      return running;
    },
  };
}
