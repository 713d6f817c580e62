import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT } from "../../run/tools.ts";
import type { Workspace } from "../../run/workspace.ts";
import type { Client, Place, Verdict } from "./client.ts";

interface Listener {
  readonly onBreak: (cause: unknown) => void;
  readonly take?: (body: Buffer) => Verdict;
  /** A connection's commands are answered in order. */
  readonly waiting: ((answer: string) => void)[];
}

const JAVA = ["java", "-Xmx128M", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"];

/** ActiveMQ's Java client, in one process that Clients.java steers by lines of text. */
export function openWire(workspace: Workspace, classPath: string): Client {
  const command = [...JAVA, "-cp", classPath, join(ROOT, "bench/soak/clients/Clients.java")];
  const { stdin, stdout } = workspace.spawn(workspace.cores.generator, command, ["pipe", "pipe", "inherit"]);
  if (!stdin || !stdout) throw new Error("Java was started without pipes");
  const tell = (...words: unknown[]) => stdin.write(`${words.join(" ")}\n`);
  const listeners = new Map<string, Listener>();
  let connections = 0;

  createInterface(stdout).on("line", (line) => {
    const [id = "", event, ...rest] = line.split(" ");
    const listener = listeners.get(id);
    const detail = rest.join(" ");
    if (event === "done") listener?.waiting.shift()?.(detail);
    else if (event === "message") tell(id, listener?.take?.(Buffer.from(detail, "base64")) ?? "leave");
    else listener?.onBreak(detail);
  });

  async function open(place: Place, subscription: string, take?: Listener["take"]) {
    const id = String(++connections);
    const listener: Listener = { onBreak: place.onBreak, take, waiting: [] };
    listeners.set(id, listener);
    const ask = (...words: unknown[]) =>
      new Promise<string>((resolve) => {
        listener.waiting.push(resolve);
        tell(id, ...words);
      });
    place.onSocket(() => {
      tell(id, "drop");
      listeners.delete(id);
    });
    const { port, kind, name, persistent, transacted } = place;
    const given = await ask(take ? "consume" : "produce", port, kind, name, persistent, transacted, subscription);
    return {
      ask,
      temporaryName: `$temp.${given}`,
      async close() {
        await ask("close");
        listeners.delete(id);
      },
    };
  }

  return {
    async produce(place) {
      const { ask, close } = await open(place, "-");
      return {
        send: async (body) => void (await ask("send", body.toString("base64"))),
        transact: async (bodies, end) => void (await ask(end, ...bodies.map((body) => body.toString("base64")))),
        close,
      };
    },
    consume: (source, take) => open(source, source.subscription, take),
  };
}
