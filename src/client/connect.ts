import { toHex } from "../message/ids.ts";
import type { InProcessBroker } from "../message/in-process.ts";
import { parseDuration } from "../message/units.ts";
import { Connection } from "./amqp/connection.ts";
import type { Client, ConnectOptions } from "./api/client.ts";
import { optionalText } from "./arguments.ts";
import { ConnectedClient } from "./connected-client.ts";
import { after, parseWait } from "./time.ts";
import { findEndpoint } from "./transport/endpoint.ts";

/** Connects to `amqp://user:password@host:port`, the same with `amqps://`, or to a broker that runs in this process. */
export async function connect(broker: string | InProcessBroker, options: ConnectOptions = {}): Promise<Client> {
  const { signal } = options;
  const timeoutMs = parseWait(options.timeout ?? "10s");
  const heartbeatMs = parseDuration(options.heartbeat ?? "30s");
  const endpoint = await findEndpoint(broker, options.tls);
  signal?.throwIfAborted();

  const id = toHex(crypto.getRandomValues(new Uint8Array(10)));
  const connection = new Connection(endpoint, {
    containerId: `posthorn-client-${id}`,
    vhost: optionalText("vhost", options.vhost) ?? endpoint.vhost,
    heartbeatMs: endpoint.inProcess ? 0 : heartbeatMs,
  });
  const abort = (): void => connection.abandon("the attempt was aborted");
  const cancelTimer = after(timeoutMs, () => connection.abandon(`it did not answer within ${timeoutMs} ms`));
  signal?.addEventListener("abort", abort);
  try {
    await connection.opened;
    return new ConnectedClient(connection, id, timeoutMs);
  } catch (error) {
    throw signal?.aborted ? signal.reason : error;
  } finally {
    cancelTimer();
    signal?.removeEventListener("abort", abort);
  }
}
