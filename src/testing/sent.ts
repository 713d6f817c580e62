import { parseBody } from "../message/js-values.ts";
import { destinationFromKey, parseDestination } from "../message/parse-destination.ts";
import { matcherFor } from "../message/pattern-tree.ts";
import type { Plugin, PluginClient, PluginMessage } from "../security/plugin.ts";

const MAX_KEPT = 100_000;

export interface SentMessage
  extends Omit<PluginMessage, "setProperty">,
    Pick<PluginClient, "user" | "protocol" | "vhost"> {}

/** Notes each send as the broker gets it. */
export class SentLog implements Plugin {
  #messages: SentMessage[] = [];

  readonly onSend = (message: PluginMessage, { user, protocol, vhost }: PluginClient): void => {
    const { id, destination, contentType, correlationId, replyTo, properties } = message;
    // Binary values are borrowed from the socket's buffer.
    const content = { body: parseBody(message.body, contentType), properties };
    const copied = copyOf(content);
    this.#messages.push({ id, destination, contentType, correlationId, replyTo, ...copied, user, protocol, vhost });
    if (this.#messages.length === 2 * MAX_KEPT) this.#messages = this.#messages.slice(MAX_KEPT);
  };

  to(pattern: string | undefined): SentMessage[] {
    const kept = this.#messages.slice(-MAX_KEPT);
    if (pattern === undefined) return kept;
    const { kind, levels } = parseDestination(pattern);
    const matches = matcherFor(levels);
    return kept.filter(
      ({ destination }) => destination.startsWith(kind) && matches(destinationFromKey(destination).levels),
    );
  }
}

function copyOf<Value>(value: Value): Value {
  if (value instanceof Uint8Array) return Uint8Array.from(value) as Value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, copyOf(inner)])) as Value;
}
