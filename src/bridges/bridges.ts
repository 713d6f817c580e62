import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../config/schema.ts";
import type { Diallers } from "../transport/dialler.ts";
import type { Bridge, BridgeContext } from "./bridge.ts";
import type { BridgeStatus } from "./status.ts";

/** The bridges that the configuration has now. A broker without any loads nothing but this. */
export class Bridges {
  readonly #context: BridgeContext;
  readonly #diallers: Diallers;
  readonly #running = new Map<string, Bridge>();
  /** A bridge's successor waits for it, since both have one name at the other broker. */
  readonly #stopping = new Map<string, Promise<void>>();

  constructor(context: BridgeContext, diallers: Diallers) {
    this.#context = context;
    this.#diallers = diallers;
  }

  statuses(vhost: string): BridgeStatus[] {
    return [...this.#running.values()].map((bridge) => bridge.status).filter((status) => status.vhost === vhost);
  }

  async prepare({ bridges = {} }: Pick<Settings, "bridges">): Promise<() => void> {
    const wanted = new Map<string, Bridge>();
    for (const [name, settings] of Object.entries(bridges)) {
      const [{ Bridge }, { planBridge }] = await Promise.all([import("./bridge.ts"), import("./plan.ts")]);
      wanted.set(name, new Bridge(await planBridge(name, settings, this.#diallers), this.#context));
    }
    return () => this.#switchTo(wanted);
  }

  async stop(): Promise<void> {
    for (const [name, bridge] of this.#running) this.#stop(name, bridge.stop(true));
    await Promise.all(this.#stopping.values());
  }

  #switchTo(wanted: ReadonlyMap<string, Bridge>): void {
    for (const [name, bridge] of this.#running) {
      const next = wanted.get(name)?.plan;
      // Certificates may have been renewed under the same names.
      if (next && isDeepStrictEqual(next.settings, bridge.plan.settings)) bridge.plan = next;
      else this.#stop(name, bridge.stop(bridge.sharesSourceWith(next)));
    }
    for (const [name, bridge] of wanted) {
      if (this.#running.has(name)) continue;
      this.#running.set(name, bridge);
      bridge.start(this.#stopping.get(name));
    }
  }

  #stop(name: string, stopped: Promise<void>): void {
    this.#running.delete(name);
    this.#stopping.set(name, stopped);
    void stopped.then(() => this.#stopping.get(name) === stopped && this.#stopping.delete(name));
  }
}
