import { Exchange } from "../core/exchanges/exchange.ts";
import { checkNotReserved, predeclaredExchanges } from "../core/exchanges/exchanges.ts";
import type { BindingSettings, ExchangeSettings, HostSettings } from "../core/settings.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { parseName } from "../message/parse-destination.ts";
import { attempt } from "./fields.ts";
import { type Mistake, mistakeIn, type Path } from "./mistake.ts";
import { exchangeName } from "./topology-schema.ts";

/** Gives a virtual host's exchanges and bindings the checks that a client's would get, so that applying them cannot fail. */
export function* checkTopology(host: HostSettings, hostPath: Path): Iterable<Mistake> {
  const exchanges = predeclaredExchanges();
  for (const [name, settings] of Object.entries(host.exchanges ?? {})) {
    const exchange = tryExchange(name, settings);
    if (typeof exchange === "string") yield mistakeIn([...hostPath, "exchanges", name], exchange);
    else exchanges.set(name, exchange);
  }
  if (host.bindings === undefined) return;
  const queues = new Set(Object.keys(host.queues ?? {}).flatMap((name) => queueKeyOf(name) ?? []));
  for (const [index, binding] of host.bindings.entries()) {
    const fault = faultInBinding(binding, exchanges, queues);
    if (fault !== undefined) yield mistakeIn([...hostPath, "bindings", index], fault);
  }
}

/** The exchange, or a complaint. */
export function tryExchange(name: string, settings: ExchangeSettings): Exchange | string {
  if (!exchangeName.safeParse(name).success) return "needs a name of 1 to 255 bytes";
  const exchange = attempt(() => {
    checkNotReserved(name);
    return new Exchange(name, { ...settings, durable: true });
  });
  return exchange instanceof BrokerError ? `is not usable. ${exchange.message}` : exchange;
}

export function faultInBinding(
  { exchange, queue, toExchange, key, arguments: plain }: BindingSettings,
  exchanges: ReadonlyMap<string, Exchange>,
  queueKeys: ReadonlySet<string>,
): string | undefined {
  if ((queue === undefined) === (toExchange === undefined)) return "needs either queue or toExchange";
  const source = exchanges.get(exchange);
  if (source === undefined) return `names the exchange ${quote(exchange)}, which is not under exchanges`;
  if (toExchange !== undefined && !exchanges.has(toExchange)) {
    return `leads to the exchange ${quote(toExchange)}, which is not under exchanges`;
  }
  if (queue !== undefined && !queueKeys.has(queueKeyOf(queue) ?? "")) {
    return `leads to the queue ${quote(queue)}, which is not declared under queues`;
  }
  // Only the key and the arguments are being checked, so any target will do.
  const refusal = attempt(() => source.matcher.add({ id: "", source, target: source, key, arguments: plain }));
  return refusal instanceof BrokerError ? `is not usable. ${refusal.message}` : undefined;
}

function queueKeyOf(name: string): string | undefined {
  const queue = attempt(() => parseName("queue", name));
  return queue instanceof BrokerError || queue.isPattern ? undefined : queue.key;
}
