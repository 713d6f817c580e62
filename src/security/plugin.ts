// The public types of plug-ins.
import type { X509Certificate } from "node:crypto";
import type { PropertyValue } from "../message/js-values.ts";

/** Every method is optional. All but `setup` and `authenticate` run for each message, so they cannot wait for anything. */
export interface Plugin {
  /** Once, before any client is let in. */
  setup?(broker: PluginHost): void | Promise<void>;
  /** The user lets the client in, `false` refuses it, and `undefined` leaves it to the next source of logins. */
  authenticate?(login: PluginLogin): PluginVerdict | Promise<PluginVerdict>;
  /** `true` allows it, `false` refuses it, and `undefined` leaves it to the next plug-in and then to `permissions`. */
  authorize?(request: PluginRequest): boolean | undefined;
  /** Before the message is routed. Throwing refuses it, with the error's message. */
  onSend?(message: PluginMessage, client: PluginClient): void;
  /** For this consumer's copy. Throwing counts as a failed delivery, and closes the consumer. */
  onDeliver?(message: PluginMessage, client: PluginClient): void;
}

export interface PluginHost {
  /** Has `authorize` asked again about every consumer, and closes those that it now refuses. */
  recheck(): void;
}

export interface PluginLogin {
  readonly protocol: string;
  readonly user: string | undefined;
  readonly password: string | undefined;
  readonly remoteAddress: string;
  /** One that a trusted authority has signed. */
  readonly certificate: X509Certificate | undefined;
}

export type PluginVerdict =
  | {
      readonly user: string;
      readonly groups?: readonly string[];
      /** In milliseconds since 1970. The connection is closed then. */
      readonly expiresAt?: number;
    }
  | false
  | undefined;

export interface PluginClient {
  /** Absent for an anonymous client. */
  readonly user: string | undefined;
  readonly groups: readonly string[];
  readonly vhost: string;
  readonly clientId: string | undefined;
  readonly protocol: string;
  readonly remoteAddress: string;
}

export interface PluginRequest extends PluginClient {
  readonly action: "send" | "receive" | "browse" | "create" | "manage";
  /** Such as `queue:orders`, `exchange:logs` or the pattern `topic:prices.#`; `#` for the whole virtual host. */
  readonly destination: string;
}

/** Valid only during the call. */
export interface PluginMessage {
  readonly id: string;
  readonly destination: string;
  readonly contentType: string | undefined;
  readonly correlationId: string | undefined;
  readonly replyTo: string | undefined;
  readonly properties: Readonly<Record<string, unknown>>;
  /** Text, bytes, or what a map or list holds. A body that is kept in a file of its own is `undefined`. */
  readonly body: unknown;
  /** `undefined` removes it. */
  setProperty(name: string, value: PropertyValue | undefined): void;
}
