import { toHex } from "../message/ids.ts";
import { parseDuration, parseSize } from "../message/units.ts";
import type { Connection } from "./amqp/connection.ts";
import type { BrokerAddress, Client, ConnectOptions } from "./api/client.ts";
import { optionalText, wrongArgument } from "./arguments.ts";
import { ConnectedClient } from "./connected-client.ts";
import { Directory, type Lookup } from "./directory.ts";
import { Events } from "./events.ts";
import { type Backoff, Line } from "./line.ts";
import { parseWait } from "./time.ts";
import { type Endpoint, isSrv } from "./transport/endpoint.ts";

/** All that differs between Node and a browser. */
export interface Finder {
  lookupOf(target: BrokerAddress, options: ConnectOptions): Promise<Lookup>;
  listedBy(connection: Connection, property: string, options: ConnectOptions): Promise<Endpoint[]>;
}

export async function connectWith(
  finder: Finder,
  broker: BrokerAddress | readonly BrokerAddress[],
  options: ConnectOptions,
): Promise<Client> {
  const { signal, reconnect = true, spread = false } = options;
  const targets: readonly BrokerAddress[] = Array.isArray(broker) ? broker : [broker];
  if (targets.length === 0) throw wrongArgument("A list of addresses", "at least 1 long", 0);
  const { buffer = "64MiB", moveAfter = "15s", ...timing } = typeof reconnect === "object" ? reconnect : {};
  const id = toHex(crypto.getRandomValues(new Uint8Array(10)));
  const settings = {
    containerId: `posthorn-client-${id}`,
    vhost: optionalText("vhost", options.vhost),
    timeoutMs: parseWait(options.timeout ?? "10s"),
    heartbeatMs: parseDuration(options.heartbeat ?? "30s"),
    backoff: reconnect ? backoffOf(timing) : undefined,
  };
  const bufferBytes = parseSize(buffer);
  const directory = new Directory({
    spread,
    roams: spread || targets.some(isSrv),
    moveAfterMs: parseWait(moveAfter),
    lookups: await Promise.all(targets.map((target) => finder.lookupOf(target, options))),
    listedBy: (connection, property) => finder.listedBy(connection, property, options),
  });
  const events = new Events();
  const line = await Line.open(directory, settings, events, signal);
  return new ConnectedClient(line, events, { id, timeoutMs: settings.timeoutMs, bufferBytes });
}

function backoffOf(timing: Exclude<ConnectOptions["reconnect"], boolean | undefined>): Backoff {
  const { delay = "100ms", maxDelay = "5s", giveUpAfter = Number.POSITIVE_INFINITY } = timing;
  return { delayMs: parseDuration(delay), maxDelayMs: parseDuration(maxDelay), giveUpAfterMs: parseWait(giveUpAfter) };
}
