import { BlockList } from "node:net";
import { BrokerError } from "../message/errors.ts";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8, "ipv4");
LOOPBACK.addAddress("::1", "ipv6");

export function isLoopback(address = ""): boolean {
  // Not `isIPv6`, whose pattern takes a sixth of a broker's start to compile.
  return LOOPBACK.check(address, address.includes(":") ? "ipv6" : "ipv4");
}

/** Where any login is accepted, a listener that other machines can reach must have been asked for in so many words. */
export function checkExposure(address: string, given: { allowAnonymous: boolean; asksForLogins?: boolean }): void {
  if (given.allowAnonymous || given.asksForLogins || isLoopback(address)) return;
  throw new BrokerError(
    "INVALID_CONFIG",
    `Listening on ${address} would let anyone who can reach this machine send and receive messages. ` +
      "Add users to the configuration, listen on 127.0.0.1, or accept that with --allow-anonymous (allowAnonymous: true).",
  );
}
