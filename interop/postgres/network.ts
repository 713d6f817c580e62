import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { scratchDirectory } from "../../test/support/scratch-directory.ts";
import { member, startGroup } from "./group.ts";
import { freePort, PATIENTLY, startRelay } from "./server.ts";

const portOf = (url) => Number(new URL(url).port);

/** Real brokers: a and c on files, and b a pair on `store`. `a>b` means that a dials b, over wires that can be cut. */
export async function startNetwork(links, store) {
  const scratch = scratchDirectory();
  const wires = {};
  for (const link of links) {
    wires[link] = [await startRelay(0)];
    if (link.endsWith("b")) wires[link].push(await startRelay(0));
  }
  const argsOf = (name) => {
    const dialled = links.filter((link) => link.startsWith(name));
    const peers = dialled.map((link) => ({ url: wires[link].map(({ url }) => `amqp://127.0.0.1:${portOf(url)}`) }));
    const file = join(scratch.path, `${name}.json`);
    writeFileSync(file, JSON.stringify({ name, network: { peers } }));
    return ["--config", file];
  };
  const onFiles = async (name) => member([...argsOf(name), "--data", join(scratch.path, name)], await freePort());
  const singles = { a: await onFiles("a"), c: await onFiles("c") };
  const group = await startGroup(store, argsOf("b"));
  const urls = { a: [singles.a.url], b: group.urls, c: [singles.c.url] };
  for (const link of links) {
    for (const [index, wire] of wires[link].entries()) wire.targetPort = portOf(urls[link.at(-1)][index]);
  }

  const get = async (name, path) => {
    const { url } = singles[name] ?? (await group.active());
    return (await fetch(`http://127.0.0.1:${portOf(url)}/api/v1/${path}`)).json();
  };
  const until = (isSo) => vi.waitUntil(() => isSo().catch(() => false), PATIENTLY);
  const allLinks = async () =>
    (await Promise.all([..."abc"].map((name) => get(name, "links")))).flatMap(({ items }) => items);
  return {
    singles,
    group,
    urls,
    get,
    cut(link) {
      for (const wire of wires[link]) wire.cut();
    },
    allUp: () =>
      until(async () => (await allLinks()).filter(({ state }) => state === "up").length === 2 * links.length),
    drained: () => until(async () => (await allLinks()).every(({ waiting }) => waiting === 0)),
    log: () => [singles.a, group, singles.c].map(({ log }) => log()).join("\n\n"),
    async [Symbol.asyncDispose]() {
      await Promise.all([singles.a.end("SIGKILL"), singles.c.end("SIGKILL"), group[Symbol.asyncDispose]()]);
      for (const wire of Object.values(wires).flat()) wire[Symbol.dispose]();
      scratch[Symbol.dispose]();
    },
  };
}
