// The addresses that a broker gives out: its own, and those of others that a client may use.
import { Socket } from "node:net";
import { hostname } from "node:os";
import type { Duplex } from "node:stream";
import { isLoopback } from "../security/exposure.ts";
import { hostOf, type ListenAddress, type Peer, urlOf } from "./peer.ts";

const WILDCARDS = ["0.0.0.0", "::"];

export interface OpenListener extends ListenAddress {
  readonly protocols?: readonly string[] | undefined;
}

/** `advertise`, or else the first listener for AMQP 1.0 that other machines can reach, or else the first of all. */
export function advertisedUrl(advertise: string | undefined, listeners: readonly OpenListener[]): string | undefined {
  if (advertise !== undefined) return urlOf(placeIn(advertise));
  const serving = listeners.filter(({ protocols }) => protocols?.includes("amqp") ?? true);
  const chosen = serving.find(({ host }) => !isLoopback(host)) ?? serving[0];
  return chosen && urlOf({ ...chosen, host: WILDCARDS.includes(chosen.host) ? hostname() : chosen.host });
}

export function placeIn(url: string): ListenAddress {
  const { protocol, hostname: host, port } = new URL(url);
  const isSecure = protocol === "amqps:";
  const usualPort = isSecure ? 5671 : 5672;
  return { host: host.replace(/^\[(.*)\]$/, "$1"), port: Number(port || usualPort), ...(isSecure && { secure: true }) };
}

/**
 * Some clients replace their own list with what they are told, so each is told only what it can reach in the way that
 * it came: with TLS or without, not by WebSocket, and on loopback only if it is there itself.
 */
export function usableBy(peer: Peer, stream: Duplex, urls: readonly string[]): ListenAddress[] {
  if (!(stream instanceof Socket)) return [];
  const usesTls = "encrypted" in stream;
  const isReachable = (host: string) => !(isLoopback(host) || host === "localhost") || isLoopback(hostOf(peer));
  return urls
    .filter((url) => /^amqps?:/.test(url) && URL.canParse(url))
    .map(placeIn)
    .filter(({ host, secure = false }) => secure === usesTls && isReachable(host));
}
