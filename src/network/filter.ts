import { isHiddenFrom, isNamedByBroker, isReserved } from "../core/routing/reserved.ts";
import type { Destination } from "../message/destination.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { PatternTree } from "../message/pattern-tree.ts";

/** Patterns, as they are written in the configuration. */
export type FilterSettings = {
  readonly include?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
};

/** Replies go to these, and no pattern could name them. */
export function isForReplies(destination: Destination): boolean {
  return destination.isTemporary || isNamedByBroker(destination);
}

/** Events, tuple spaces and the like are each broker's own. */
export function canCross(destination: Destination): boolean {
  return destination.isTemporary || !isReserved(destination);
}

/** Which destinations' messages may cross a link. */
export class Filter {
  readonly #include: PatternTree<Destination> | undefined;
  readonly #exclude: PatternTree<Destination>;

  constructor({ include, exclude = [] }: FilterSettings) {
    this.#include = include && treeOf(include);
    this.#exclude = treeOf(exclude);
  }

  allows(destination: Destination): boolean {
    if (isForReplies(destination)) return true;
    return !matches(this.#exclude, destination) && (!this.#include || matches(this.#include, destination));
  }
}

function treeOf(patterns: readonly string[]): PatternTree<Destination> {
  const tree = new PatternTree<Destination>();
  for (const pattern of patterns.map((written) => parseDestination(written))) tree.add(pattern.levels, pattern);
  return tree;
}

function matches(tree: PatternTree<Destination>, destination: Destination): boolean {
  const found = [...tree.match(destination.levels)];
  return found.some((pattern) => pattern.kind === destination.kind && !isHiddenFrom(pattern, destination));
}
