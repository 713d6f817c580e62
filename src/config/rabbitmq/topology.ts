import type { Exchange } from "../../core/exchanges/exchange.ts";
import { predeclaredExchanges } from "../../core/exchanges/exchanges.ts";
import { quote } from "../../message/errors.ts";
import { faultInBinding, tryExchange } from "../check-topology.ts";
import { argumentTable, routingKey } from "../topology-schema.ts";
import type { Definitions } from "./definitions.ts";
import type { Omissions } from "./omissions.ts";
import { queueNamed, type RabbitPolicy } from "./queues.ts";

const ALTERNATE = "alternate-exchange";

export function importExchanges(
  written: Definitions["exchanges"],
  policies: readonly RabbitPolicy[],
  omissions: Omissions,
) {
  const exchanges = predeclaredExchanges();
  const settings = new Map<string, object>();
  const forExchanges = policies.filter((policy) => ["all", "exchanges"].includes(policy["apply-to"]));
  for (const { name, definition } of forExchanges) {
    if (Object.keys(definition).length === 0) continue;
    omissions.note(
      `policy ${quote(name)}`,
      `Of a policy, only the exchanges in the file get anything, and only ${ALTERNATE}`,
    );
  }

  for (const { name, type, durable, internal, auto_delete: autoDelete, arguments: own } of written) {
    if (name === "" || exchanges.has(name)) continue;
    const note = (cause: string): void => omissions.note(`exchange ${quote(name)}`, cause);
    const alternate = forExchanges.find(({ expression }) => expression.matches(name))?.definition[ALTERNATE];
    const { data: plain } = argumentTable.safeParse(alternate === undefined ? own : { [ALTERNATE]: alternate, ...own });
    const exchange = plain
      ? tryExchange(name, { type, internal, autoDelete, arguments: plain })
      : "has too many arguments";
    if (!durable || ["__proto__", "<<"].includes(name)) {
      note("Left to its client to declare, since it is not durable or a configuration cannot have its name");
    } else if (typeof exchange === "string") {
      note(`Left out, since it ${exchange.replace(/\.$/, "")}`);
    } else {
      if (alternate !== undefined && !(ALTERNATE in own))
        note(`A client that declares it must now give its ${ALTERNATE}`);
      exchanges.set(name, exchange);
      const flags = { internal: internal || undefined, autoDelete: autoDelete || undefined };
      settings.set(name, { type, ...flags, arguments: unlessEmpty(plain) });
    }
  }
  return { exchanges, settings };
}

export function importBindings(
  written: Definitions["bindings"],
  ends: { readonly exchanges: ReadonlyMap<string, Exchange>; readonly queueKeys: ReadonlySet<string> },
  omissions: Omissions,
): object[] {
  // Every queue is bound to the default exchange without saying so.
  const explicit = written.filter(({ source }) => source !== "");
  return explicit.flatMap(({ source, destination, destination_type: kind, routing_key: key, arguments: own }) => {
    const target = kind === "queue" ? { queue: queueNamed(destination).name } : { toExchange: destination };
    const { data: plain } = argumentTable.safeParse(own);
    const binding = plain &&
      routingKey.safeParse(key).success && { exchange: source, ...target, key, arguments: plain };
    if (binding && faultInBinding(binding, ends.exchanges, ends.queueKeys) === undefined) {
      return { ...binding, key: key || undefined, arguments: unlessEmpty(plain) };
    }
    const subject = `binding of ${kind} ${quote(destination)} to ${quote(source)} with the key ${quote(key)}`;
    omissions.note(
      subject,
      "Left out, since one of its ends is missing, or its key or arguments do not suit the exchange",
    );
    return [];
  });
}

export function unlessEmpty<Value extends object>(value: Value | undefined): Value | undefined {
  return Object.keys(value ?? {}).length > 0 ? value : undefined;
}
