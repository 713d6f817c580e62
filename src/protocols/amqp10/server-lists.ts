import type { Value } from "../../message/value.ts";
import type { Place } from "../../transport/protocol.ts";
import { FAILOVER_SERVERS, NETWORK_MEMBERS } from "./codec/extensions.ts";

/** More than the rest of an `open` takes, the broker's name aside. */
const OPEN_BYTES = 300;
/** More than an entry takes, its host aside. */
const ENTRY_BYTES = 70;

/** The properties of `open` that say where else to connect, cut short if the client takes only small frames. */
export function serverLists(group: readonly Place[], network: readonly Place[], roomBytes: number): [string, Value][] {
  let bytesLeft = roomBytes - OPEN_BYTES;
  const fits = ({ host }: Place): boolean => {
    bytesLeft -= ENTRY_BYTES + host.length;
    return bytesLeft >= 0;
  };
  return Object.entries({
    [FAILOVER_SERVERS]: group.filter(fits),
    [NETWORK_MEMBERS]: network.filter(fits),
  })
    .filter(([, places]) => places.length > 0)
    .map(([name, places]) => [name, { type: "list", value: places.map(entryOf) }]);
}

// With a `hostname` too, Qpid JMS would take that for its virtual host.
function entryOf({ host, port, secure }: Place): Value {
  const fields: [string, Value][] = [
    ["network-host", host],
    ["port", { type: "int", value: port }],
    ["scheme", secure ? "amqps" : "amqp"],
  ];
  return { type: "map", value: fields.map(([name, value]) => [{ type: "symbol", value: name }, value]) };
}
