import { quote } from "../../message/errors.ts";
import { decodeText, encodeText } from "../../message/text.ts";
import { isTagged, type Value } from "../../message/value.ts";
import type { Login, ProtocolContext } from "../../transport/protocol.ts";
import { FieldReader } from "./codec/fields.ts";
import type { ArgumentsOf } from "./codec/methods.ts";
import { ReplyError } from "./codec/reply.ts";
import { readTable } from "./codec/table-reader.ts";
import { CHANNEL_MAX, FRAME_MAX, HEARTBEAT_SECONDS, MIN_FRAME_MAX } from "./limits.ts";

const CAPABILITIES = [
  "publisher_confirms",
  "basic.nack",
  "exchange_exchange_bindings",
  "consumer_cancel_notify",
  "connection.blocked",
  "consumer_priorities",
  "authentication_failure_close",
  "per_consumer_qos",
  "direct_reply_to",
] as const;

type Capability = (typeof CAPABILITIES)[number];
type Credentials = Pick<Login, "user" | "password">;

/** What the client says in `connection.start-ok`. */
export interface Introduction {
  readonly credentials: Credentials;
  readonly capabilities: ReadonlySet<Capability>;
}

export interface Tuning {
  readonly channelMax: number;
  readonly frameMax: number;
  /** 0 for no heartbeats. */
  readonly heartbeatMs: number;
}

export interface Agreement extends Tuning {
  readonly user: string | undefined;
  readonly capabilities: ReadonlySet<Capability>;
}

export const PROPOSED_TUNING = { channelMax: CHANNEL_MAX, frameMax: FRAME_MAX, heartbeat: HEARTBEAT_SECONDS };

export function greeting({
  version,
  brokerName,
  certificateIsLogin,
}: ProtocolContext): ArgumentsOf<"connection.start"> {
  return {
    versionMajor: 0,
    versionMinor: 9,
    serverProperties: new Map<string, Value>([
      ["product", "Posthorn"],
      ["version", version],
      ["platform", "Node.js"],
      ["cluster_name", brokerName],
      ["capabilities", { type: "map", value: CAPABILITIES.map((name) => [name, true]) }],
    ]),
    mechanisms: encodeText(`PLAIN AMQPLAIN ANONYMOUS${certificateIsLogin ? " EXTERNAL" : ""}`),
    locales: encodeText("en_US"),
  };
}

export function readIntroduction(startOk: ArgumentsOf<"connection.start-ok">, context: ProtocolContext): Introduction {
  const table = startOk.clientProperties.get("capabilities");
  const claimed = new Map(isTagged(table) && table.type === "map" ? table.value : []);
  // Its response is ignored, as RabbitMQ does: clients put all sorts there.
  const isExternal = startOk.mechanism === "EXTERNAL" && context.certificateIsLogin;
  return {
    credentials: isExternal ? {} : readCredentials(startOk.mechanism, startOk.response),
    capabilities: new Set(CAPABILITIES.filter((name) => claimed.get(name) === true)),
  };
}

function readCredentials(mechanism: string, response: Uint8Array): Credentials {
  if (mechanism === "ANONYMOUS") return {};
  if (mechanism !== "PLAIN" && mechanism !== "AMQPLAIN") {
    throw new ReplyError("COMMAND_INVALID", `The login mechanism ${quote(mechanism)} was not offered. Use PLAIN.`);
  }
  const [user, password] = mechanism === "PLAIN" ? decodeText(response).split("\0").slice(1) : readAmqplain(response);
  if (typeof user === "string" && typeof password === "string") return { user: user || undefined, password };
  throw new ReplyError("SYNTAX_ERROR", `The ${mechanism} response does not hold a user and a password.`);
}

function readAmqplain(response: Uint8Array): (Value | undefined)[] {
  const table = readTable(new FieldReader(response));
  return [table.get("LOGIN"), table.get("PASSWORD")];
}

/** A client that sets no limit of its own gets ours. */
export function readTuning(tuneOk: ArgumentsOf<"connection.tune-ok">): Tuning {
  const channelMax = tuneOk.channelMax || CHANNEL_MAX;
  const frameMax = tuneOk.frameMax || FRAME_MAX;
  if (channelMax > CHANNEL_MAX) {
    throw new ReplyError("NOT_ALLOWED", `channel-max may be at most ${CHANNEL_MAX}, not ${channelMax}.`);
  }
  if (frameMax < MIN_FRAME_MAX || frameMax > FRAME_MAX) {
    throw new ReplyError("NOT_ALLOWED", `frame-max must be from ${MIN_FRAME_MAX} to ${FRAME_MAX}, not ${frameMax}.`);
  }
  return { channelMax, frameMax, heartbeatMs: tuneOk.heartbeat * 1000 };
}

/** A URL that ends in a slash names the empty virtual host, though its writer means the default one. */
export function loginFor({ credentials }: Introduction, virtualHost: string, context: ProtocolContext): Login {
  if (virtualHost !== "" && !context.hasVirtualHost(virtualHost)) {
    throw new ReplyError("NOT_ALLOWED", `There is no virtual host ${quote(virtualHost)}. Declare it under vhosts.`);
  }
  return { protocol: "amqp091", vhost: virtualHost || undefined, ...credentials };
}
