// Bridges' settings that are wrong together.
import { ANY_LEVELS, type Destination } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { exchangeAddressOf, namesAnExchange } from "../message/exchange-address.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { compileSelector, type Selector } from "../selector/index.ts";
import type { BridgeSettings } from "./bridge-schema.ts";
import { type BridgeUrl, readBridgeUrl } from "./bridge-url.ts";
import { attempt, suggest } from "./fields.ts";
import { type Mistake, mistakeIn } from "./mistake.ts";
import type { Settings } from "./schema.ts";

const MAX_BRIDGES = 1000;
const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;

type Fault = readonly [setting: keyof BridgeSettings, complaint: string];

/** What the text in a bridge's checked settings stands for. */
export function readBridge({ url, from, to = from, direction }: BridgeSettings) {
  const [source, target] = [parseDestination(from), parseDestination(to)];
  const [local, remote] = direction === "in" ? [target, source] : [source, target];
  return { urls: url.map(readBridgeUrl) as [BridgeUrl, ...BridgeUrl[]], source, target, local, remote };
}

/** A bridge decides as each message arrives, and an XPATH term answers only later. */
export function compileBridgeSelector(text: string): Selector | undefined {
  const check = (): never => {
    throw new Error("a bridge's selector cannot have XPATH");
  };
  return compileSelector(text, { check, matches: check });
}

export function* checkBridges({ bridges = {}, vhosts = {} }: Settings): Iterable<Mistake> {
  const hosts = ["/", ...Object.keys(vhosts)];
  const all = Object.entries(bridges);
  if (all.length > MAX_BRIDGES) yield mistakeIn(["bridges"], `may have at most ${MAX_BRIDGES} bridges`);
  const byQueues = new Map<string, string>();
  for (const [name, bridge] of all) {
    const path = ["bridges", name];
    if (!NAME.test(name)) yield mistakeIn(path, "needs a name of up to 64 letters, digits, dots, - and _");
    if (!hosts.includes(bridge.vhost)) {
      yield mistakeIn([...path, "vhost"], `must be a virtual host of this broker. ${suggest(bridge.vhost, hosts)}`);
    }
    for (const [setting, complaint] of [
      ...faultsInLogin(bridge),
      ...faultsInEnds(bridge),
      ...faultsForProtocol(bridge),
    ]) {
      yield mistakeIn([...path, setting], complaint);
    }

    const { urls, local, remote } = readBridge(bridge);
    if (local.kind !== "queue" || remote.kind !== "queue" || bridge.selector !== undefined) continue;
    const queues = JSON.stringify([bridge.vhost, local.key, urls[0].host, urls[0].port, urls[0].vhost, remote.key]);
    const opposite = byQueues.get(`${bridge.direction === "in" ? "out" : "in"} ${queues}`);
    if (opposite !== undefined)
      yield mistakeIn(path, `would carry back every message of the bridge ${quote(opposite)}`);
    byQueues.set(`${bridge.direction} ${queues}`, name);
  }
}

function* faultsInLogin(bridge: BridgeSettings): Iterable<Fault> {
  const { urls } = readBridge(bridge);
  if (urls.some(({ protocol }) => protocol !== urls[0].protocol)) yield ["url", "must all be of one protocol"];
  if (bridge.tls !== undefined && urls.some(({ isSecure }) => !isSecure)) {
    yield ["tls", `needs every url to start with ${urls[0].protocol}s://`];
  }
  const lacksUser = bridge.user === undefined && urls.some(({ user }) => user === undefined);
  if (bridge.password !== undefined && lacksUser) yield ["password", "needs user beside it"];
}

function* faultsInEnds(bridge: BridgeSettings): Iterable<Fault> {
  const { source, target, remote } = readBridge(bridge);
  const wildcards = ({ levels }: Destination) =>
    levels.flatMap((level) => (typeof level === "string" ? [] : level.description));
  if (wildcards(source).filter((wildcard) => wildcard === "#").length > 1) yield ["from", "may have only one #"];
  if (target.isPattern && wildcards(target).join() !== wildcards(source).join()) {
    yield ["to", "must have no wildcard, or the same ones as from, in the same order"];
  }
  if (bridge.direction === "out" && namesAnExchange(source)) {
    yield ["from", "cannot be an exchange of this broker. Bind a queue to it, and name that"];
  }
  if (bridge.direction === "out" && bridge.dedupByMessageId) yield ["dedupByMessageId", "is only for direction in"];
  if (bridge.address !== undefined && bridge.direction === "out" && remote.isPattern) {
    yield ["address", "is one place, so to cannot have a wildcard"];
  }
  const selector = attempt(() => compileBridgeSelector(bridge.selector ?? ""));
  if (selector instanceof BrokerError) yield ["selector", `is not usable. ${selector.message}`];
}

function* faultsForProtocol(bridge: BridgeSettings): Iterable<Fault> {
  const { urls, remote } = readBridge(bridge);
  const { protocol } = urls[0];
  if (bridge.mqttVersion !== undefined && protocol !== "mqtt") yield ["mqttVersion", "is only for MQTT"];
  if (bridge.address !== undefined && (protocol === "mqtt" || protocol === "amqp091")) {
    yield ["address", "is only for AMQP 1.0 and STOMP"];
  }
  if (bridge.dedupByMessageId && protocol === "mqtt")
    yield ["dedupByMessageId", "cannot work: MQTT has no message ids"];
  if (bridge.direction === "out") return;

  if (protocol === "mqtt" && remote.kind === "queue") {
    yield ["from", `must be a topic for MQTT, as in ${quote(`topic:${remote.name.replaceAll("/", ".")}`)}`];
  }
  if (protocol === "mqtt" && remote.levels.slice(0, -1).includes(ANY_LEVELS)) {
    yield ["from", "may have # only as its last level for MQTT"];
  }
  if (protocol === "amqp091" && remote.kind === "queue") {
    if (remote.isPattern) yield ["from", "must name one queue for AMQP 0-9-1"];
    if (bridge.selector !== undefined) yield ["selector", "cannot apply to a queue that is read over AMQP 0-9-1"];
  }
  if (protocol === "amqp091" && Buffer.byteLength(exchangeAddressOf(remote).key) > 255) {
    yield ["from", "may be at most 255 bytes long for AMQP 0-9-1"];
  }
}
