// The broker that was dialled says hello; the other answers with its own; the first says welcome. Either may refuse.
import { BrokerError, quote } from "../message/errors.ts";
import { type Identity, LINK_VERSION } from "./frames.ts";
import type { Hello, Link } from "./link.ts";

/** It is no fault: two brokers that both name the other, or one that finds itself. */
export class NeedlessLink extends BrokerError {
  constructor(cause: string) {
    super("IN_USE", cause);
  }
}

export function checkHello(ours: Hello, theirs: Hello): void {
  if (theirs.run === ours.run) throw new NeedlessLink("That address is this broker's own.");
  if (theirs.version < LINK_VERSION) {
    throw new BrokerError("PROTOCOL_ERROR", `Version ${theirs.version} of the link protocol is not known.`);
  }
}

/** Throws unless the networks behind the two brokers can be joined. */
export function checkNames(ours: Hello, theirs: Hello): void {
  const ids = new Map([ours, ...ours.reaches].map(({ name, id }) => [name, id]));
  const isTaken = ({ name, id }: Identity): boolean => (ids.get(name) ?? id) !== id;
  const twin = theirs.name === ours.name ? theirs : [theirs, ...theirs.reaches].find(isTaken);
  if (twin === undefined) return;
  const cause = `Two brokers are named ${quote(twin.name)}, so they cannot be in one network.`;
  throw new BrokerError("DEFINITION_CONFLICT", `${cause} Give each its own, with name or --name.`);
}

export function goneBack(name: string, self: string): BrokerError {
  const cause = `The store of ${quote(name)} is older than one that has sent messages to ${quote(self)} under that name.`;
  const remedy = `Stop any other copy of it. Then run posthorn links delete on ${quote(self)}.`;
  return new BrokerError("DEFINITION_CONFLICT", `${cause} ${remedy}`);
}

/**
 * Throws if the two brokers have another link that is to stay. Of two that cross, it is the one that the broker with
 * the lower name has dialled. One that the same broker dials again takes the place of its last.
 */
export function checkNeeded(self: Identity, link: Link, others: Iterable<Link>): void {
  for (const other of others) {
    if (other === link || other.hello?.run !== link.peer.run) continue;
    const staysAnyway = link.isDialled && (other.isDialled || other.traffic !== undefined);
    const winsTheTie = !link.isDialled && other.isDialled && self.name < link.peer.name;
    if (staysAnyway || winsTheTie) throw new NeedlessLink(`There is a link to ${quote(link.peer.name)} already.`);
  }
}
