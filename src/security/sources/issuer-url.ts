import { isLoopback } from "../exposure.ts";

/** Whoever can change the keys on their way here can log in as anybody. The complaint follows the address's name. */
export function faultInIssuerUrl(written: string): string | undefined {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (url?.username || url?.password) return "must not hold a login";
  if (url?.protocol === "https:") return undefined;
  const isLocal = url?.hostname === "localhost" || isLoopback(url?.hostname.replace(/^\[(.*)\]$/, "$1"));
  return url?.protocol === "http:" && isLocal ? undefined : "must be an https:// address, or http:// on loopback";
}
