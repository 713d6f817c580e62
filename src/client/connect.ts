import { toHex } from "../message/ids.ts";
import { parseDuration, parseSize } from "../message/units.ts";
import type { BrokerAddress, Client, ConnectOptions } from "./api/client.ts";
import { optionalText, wrongArgument } from "./arguments.ts";
import { ConnectedClient } from "./connected-client.ts";
import { Events } from "./events.ts";
import { type Backoff, Line } from "./line.ts";
import { parseWait } from "./time.ts";
import { findEndpoint } from "./transport/endpoint.ts";
import type { Dialler } from "./transport/transport.ts";

export async function connectWith(
  dialler: Dialler,
  broker: BrokerAddress | readonly BrokerAddress[],
  options: ConnectOptions,
): Promise<Client> {
  const { signal, reconnect = true, tls } = options;
  const targets: readonly BrokerAddress[] = Array.isArray(broker) ? broker : [broker];
  if (targets.length === 0) throw wrongArgument("A list of addresses", "at least 1 long", 0);
  const { buffer = "64MiB", ...timing } = typeof reconnect === "object" ? reconnect : {};
  const id = toHex(crypto.getRandomValues(new Uint8Array(10)));
  const settings = {
    containerId: `posthorn-client-${id}`,
    vhost: optionalText("vhost", options.vhost),
    timeoutMs: parseWait(options.timeout ?? "10s"),
    heartbeatMs: parseDuration(options.heartbeat ?? "30s"),
    backoff: reconnect ? backoffOf(timing) : undefined,
  };
  const bufferBytes = parseSize(buffer);
  const endpoints = await Promise.all(targets.map((target) => findEndpoint(dialler, target, tls)));
  const events = new Events();
  const line = await Line.open(endpoints, settings, events, signal);
  return new ConnectedClient(line, events, { id, timeoutMs: settings.timeoutMs, bufferBytes });
}

function backoffOf(timing: Exclude<ConnectOptions["reconnect"], boolean | undefined>): Backoff {
  const { delay = "100ms", maxDelay = "5s", giveUpAfter = Number.POSITIVE_INFINITY } = timing;
  return { delayMs: parseDuration(delay), maxDelayMs: parseDuration(maxDelay), giveUpAfterMs: parseWait(giveUpAfter) };
}
