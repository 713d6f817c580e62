import { isHiddenFrom } from "../../core/routing/reserved.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { MAX_COMPOSITE_MEMBERS, parseDestination, parseDestinations } from "../../message/parse-destination.ts";
import { matcherFor } from "../../message/pattern-tree.ts";
import { unfit } from "../failure.ts";

/** Reads the destinations that a message names, and refuses it if any is outside the patterns. */
export function namedDestinations(allow: readonly string[]): (named: unknown) => Destination[] {
  const patterns = allow
    .map((written) => parseDestination(written))
    .map((pattern) => ({ pattern, matches: matcherFor(pattern.levels) }));
  const isAllowed = (destination: Destination): boolean =>
    !destination.isPattern &&
    patterns.some(
      ({ pattern, matches }) =>
        pattern.kind === destination.kind && !isHiddenFrom(pattern, destination) && matches(destination.levels),
    );

  return (named) => {
    const texts = [named ?? []].flat().filter((text) => text !== "");
    if (texts.length === 0) throw unfit("It names no destination.");
    if (texts.length > MAX_COMPOSITE_MEMBERS) throw unfit(`It names more than ${MAX_COMPOSITE_MEMBERS} destinations.`);
    const destinations = texts.flatMap(read);
    const refused = destinations.find((destination) => !isAllowed(destination));
    if (refused !== undefined) throw unfit(`It names ${quote(refused.key)}, which is not under allow.`);
    return destinations;
  };
}

function read(text: unknown): Destination[] {
  if (typeof text !== "string") throw unfit("It names a destination with something that is not text.");
  try {
    return parseDestinations(text);
  } catch (error) {
    throw error instanceof BrokerError ? unfit(error.message) : error;
  }
}
