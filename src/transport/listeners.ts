import type { TlsSettings } from "../config/tls-schema.ts";
import type { Logger } from "../core/api/index.ts";
import { describeError } from "../system/describe-error.ts";
import type { ListenAddress } from "./peer.ts";
import { listenerId } from "./tls/listener-tls.ts";
import type { Transport } from "./transport.ts";

export interface Listener extends ListenAddress {
  readonly protocols?: readonly string[];
  readonly tls?: TlsSettings;
}

/**
 * Opens what it can before recovery, so that health checks are answered during it. `finish` tries the
 * rest again afterwards, and only that complains: a port is most often taken by a broker that has our data directory
 * too, and the store's refusal says more.
 */
export async function listenEarly(transport: Transport, listeners: readonly Listener[]) {
  (await transport.prepare(listeners))();
  const open = (listener: Listener) => transport.listen(listener, listener.protocols, listenerId(listener, listeners));
  const opened: (ListenAddress | undefined)[] = [];
  for (const listener of listeners) opened.push(await open(listener).catch(() => undefined));

  const finish = async (optionalPorts: readonly number[], logger: Logger): Promise<ListenAddress[]> => {
    const addresses: ListenAddress[] = [];
    for (const [index, listener] of listeners.entries()) {
      try {
        opened[index] ??= await open(listener);
        addresses.push(opened[index]);
      } catch (error) {
        if (!optionalPorts.includes(listener.port)) throw error;
        logger.warn("A customary port is not being served", { port: listener.port, reason: describeError(error) });
      }
    }
    return addresses;
  };
  const openNow = () =>
    listeners.flatMap(({ protocols }, index) => (opened[index] ? { ...opened[index], protocols } : []));
  return { finish, openNow };
}
