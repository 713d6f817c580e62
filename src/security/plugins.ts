import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { isPath } from "../config/file/paths.ts";
import type { Interceptor, Logger } from "../core/api/index.ts";
import type { Destination } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { correlationIdToString } from "../message/ids.ts";
import { fromWireEntries, type PropertyValue, plainBody, toWireValue } from "../message/js-values.ts";
import type { Message } from "../message/message.ts";
import type { Value } from "../message/value.ts";
import { describeError } from "../system/describe-error.ts";
import { LoginRefused, type LoginSource } from "./login-source.ts";
import type { Plugin, PluginClient, PluginMessage, PluginRequest } from "./plugin.ts";

const HOOKS = ["setup", "authenticate", "authorize", "onSend", "onDeliver"] as const;

export async function loadPlugin(named: string | Plugin): Promise<Plugin> {
  const plugin = typeof named === "string" ? await importPlugin(named) : named;
  if (HOOKS.some((hook) => typeof plugin?.[hook] === "function")) return plugin as Plugin;
  const subject = typeof named === "string" ? `The default export of ${quote(named)}` : "A plug-in";
  throw new BrokerError("INVALID_CONFIG", `${subject} must be an object with one of: ${HOOKS.join(", ")}.`);
}

async function importPlugin(name: string): Promise<Plugin | undefined> {
  try {
    // A package is looked for from where the broker was started, not from where it is installed.
    const path = isPath(name) ? resolve(name) : createRequire(join(process.cwd(), "/")).resolve(name);
    return (await import(pathToFileURL(path).href)).default;
  } catch (cause) {
    const [reason] = String((cause as Error).message).split("\n");
    throw new BrokerError("INVALID_CONFIG", `The plug-in ${quote(name)} cannot be loaded: ${reason}`, { cause });
  }
}

export function pluginLogins(plugins: readonly Plugin[]): LoginSource | undefined {
  if (!plugins.some(({ authenticate }) => authenticate)) return undefined;
  return {
    async check({ protocol, user, password, peer: { address: remoteAddress, certificate } }) {
      for (const plugin of plugins) {
        const verdict = await plugin.authenticate?.({ protocol, user, password, remoteAddress, certificate });
        if (verdict === false) throw new LoginRefused("a plug-in refused it");
        if (!verdict) continue;
        if (typeof verdict.user !== "string") throw new TypeError("A plug-in's authenticate gave no user.");
        return { name: verdict.user, groups: [...(verdict.groups ?? [])], expiresAt: verdict.expiresAt };
      }
      return undefined;
    },
  };
}

/** One that fails, or answers with a promise, has not allowed it. */
export function askPlugins(plugins: readonly Plugin[], request: PluginRequest, logger: Logger): boolean | undefined {
  try {
    for (const plugin of plugins) {
      const answer = atOnce("authorize", plugin.authorize?.(request));
      if (answer !== undefined) return answer === true;
    }
    return undefined;
  } catch (error) {
    logger.error("A plug-in's authorize failed, so the request was refused", { error: describeError(error) });
    return false;
  }
}

export function interceptorOf(plugins: readonly Plugin[], client: PluginClient): Interceptor | undefined {
  if (!plugins.some(({ onSend, onDeliver }) => onSend ?? onDeliver)) return undefined;
  const show = (hook: "onSend" | "onDeliver", message: Message, destination: Destination): Message => {
    let shown = message;
    for (const plugin of plugins) {
      if (plugin[hook] === undefined) continue;
      const view = new MessageView(shown, destination);
      atOnce(hook, plugin[hook](view, client));
      if (view.changes.size > 0) shown = shown.annotated(view.changes);
    }
    return shown;
  };
  return {
    delivering: (message, source) => show("onDeliver", message, source),
    sending(message) {
      try {
        return show("onSend", message, message.destination);
      } catch (cause) {
        const reason = cause instanceof Error ? cause.message : String(cause);
        throw new BrokerError("INVALID_MESSAGE", `A plug-in refused the message: ${reason}`, { cause });
      }
    },
  };
}

function atOnce(hook: string, answer: unknown): unknown {
  if (!(answer instanceof Promise)) return answer;
  answer.catch(() => {});
  throw new TypeError(`Its ${hook} must not be async.`);
}

/** Decodes only what the plug-in reads. */
class MessageView implements PluginMessage {
  readonly destination: string;
  readonly changes = new Map<string, Value | undefined>();
  readonly #message: Message;

  constructor(message: Message, destination: Destination) {
    this.#message = message;
    this.destination = destination.key;
  }

  get id(): string {
    return String(this.#message.id);
  }

  get contentType(): string | undefined {
    return this.#message.headers.contentType;
  }

  get correlationId(): string | undefined {
    return correlationIdToString(this.#message.headers.correlationId);
  }

  get replyTo(): string | undefined {
    return this.#message.headers.replyTo?.key;
  }

  get properties(): Record<string, unknown> {
    return fromWireEntries(this.#message.headers.properties);
  }

  get body(): unknown {
    return this.#message.large === undefined ? plainBody(this.#message.body) : undefined;
  }

  setProperty(name: string, value: PropertyValue | undefined): void {
    this.changes.set(name, value === undefined ? undefined : toWireValue(name, value));
  }
}
