import type { Logger } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Listener } from "../listeners.ts";
import { formatAddress } from "../peer.ts";
import type { TlsTerminator } from "./terminator.ts";

/** What tells a listener from the others across configurations: its address, and for `port: 0` its turn among those. */
export function listenerId(listener: Listener, all: readonly Listener[]): string {
  const { host, port } = listener;
  const alike = all.filter((other) => other.host === host && other.port === port);
  return `${formatAddress(host, port)} ${alike.indexOf(listener)}`;
}

/** The TLS that is in force on each listener. */
export class ListenerTls {
  readonly #logger: Logger;
  /** A plain listener is here too, with none. */
  readonly #terminators = new Map<string, TlsTerminator | undefined>();

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  of(id: string): TlsTerminator | undefined {
    return this.#terminators.get(id);
  }

  /** A listener that is left out keeps what it has, since it goes on listening. */
  async prepare(listeners: readonly Listener[]): Promise<() => void> {
    const loaded = new Map<string, TlsTerminator | undefined>();
    for (const [index, listener] of listeners.entries()) {
      const id = listenerId(listener, listeners);
      const setting = `listen[${index}].tls`;
      if (this.#terminators.has(id) && (this.of(id) === undefined) !== (listener.tls === undefined)) {
        throw new BrokerError("INVALID_CONFIG", `Adding or removing the setting ${setting} needs a restart.`);
      }
      const { tls } = listener;
      loaded.set(id, tls && (await (await import("./terminator.ts")).TlsTerminator.load(tls, setting, this.#logger)));
    }
    return () => {
      for (const [id, terminator] of loaded) this.#terminators.set(id, terminator);
    };
  }
}
