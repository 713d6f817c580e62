import { BrokerError } from "../../message/errors.ts";
import { encodeText } from "../../message/text.ts";
import { isTagged, type Value } from "../../message/value.ts";
import type { ProtocolContext } from "../../transport/protocol.ts";
import type { Draft, Structure } from "./codec/layouts.ts";
import { decodeMap, encodeMap } from "./codec/primitives.ts";
import type { JmsPackage } from "./exceptions.ts";
import { COMMAND_BYTES, NEWEST_VERSION, OLDEST_VERSION } from "./limits.ts";

export const MAGIC = encodeText("ActiveMQ");

const MIN_INACTIVITY_MS = 100;
const MAX_INACTIVITY_MS = 1e9;

/** What follows from a client's WireFormatInfo. */
export interface Terms {
  readonly version: number;
  /** 0 for no keep-alive. */
  readonly inactivityMs: number;
  /** The client sends no keep-alives at first. */
  readonly initialDelayMs: number;
  readonly jmsPackage: JmsPackage;
  /** The host in the client's address, or its `wireFormat.host`. */
  readonly host: string | undefined;
}

export function readTerms(info: Structure<"WireFormatInfo">): Terms {
  if (info.version < OLDEST_VERSION) {
    const cause = `The client speaks OpenWire ${info.version}, and this broker ${OLDEST_VERSION} to ${NEWEST_VERSION}.`;
    throw new BrokerError("PROTOCOL_ERROR", `${cause} Use ActiveMQ's client 5.6 or later.`);
  }
  const options = decodeMap(info.options);
  const inactivityMs = milliseconds(options.get("MaxInactivityDuration"));
  const release = options.get("ProviderVersion");
  const host = options.get("Host");
  return {
    version: Math.min(info.version, NEWEST_VERSION),
    inactivityMs: inactivityMs === 0 ? 0 : Math.max(inactivityMs, MIN_INACTIVITY_MS),
    initialDelayMs: milliseconds(options.get("MaxInactivityDurationInitalDelay")),
    jmsPackage: typeof release === "string" && Number.parseInt(release, 10) >= 6 ? "jakarta.jms" : "javax.jms",
    host: typeof host === "string" ? host : undefined,
  };
}

export function maxFrameBytes({ maxMessageBytes }: ProtocolContext): number {
  return Math.min(maxMessageBytes + COMMAND_BYTES, 2 ** 31 - 1);
}

/** An option holds only if both sides ask for it, so this leaves the loose encoding, with no cache or stack traces. */
export function offer(terms: Terms, context: ProtocolContext): Draft<"WireFormatInfo"> {
  const long = (value: number): Value => ({ type: "long", value: BigInt(value) });
  const options: Record<string, Value> = {
    TightEncodingEnabled: false,
    CacheEnabled: false,
    StackTraceEnabled: false,
    SizePrefixDisabled: false,
    TcpNoDelayEnabled: true,
    CacheSize: { type: "int", value: 0 },
    MaxInactivityDuration: long(terms.inactivityMs),
    MaxInactivityDurationInitalDelay: long(terms.initialDelayMs),
    MaxFrameSize: long(maxFrameBytes(context)),
    ProviderName: "Posthorn",
    ProviderVersion: context.version,
  };
  return { kind: "WireFormatInfo", magic: MAGIC, version: terms.version, options: encodeMap(Object.entries(options)) };
}

function milliseconds(option: Value | undefined): number {
  if (!isTagged(option) || (option.type !== "long" && option.type !== "int")) return 0;
  return Math.min(Math.max(Number(option.value), 0), MAX_INACTIVITY_MS);
}
