// The exchange types that go by the routing key alone.
import { ANY_LEVELS, type Level, ONE_LEVEL } from "../../message/destination.ts";
import { PatternTree } from "../../message/pattern-tree.ts";
import type { Link, Matcher } from "./exchange.ts";

export class FanoutMatcher implements Matcher {
  readonly readsMessages = false;
  readonly #links = new Set<Link>();

  add(link: Link): void {
    this.#links.add(link);
  }

  delete(link: Link): void {
    this.#links.delete(link);
  }

  match(): Iterable<Link> {
    return this.#links;
  }
}

export class DirectMatcher implements Matcher {
  readonly readsMessages = false;
  readonly #byKey = new Map<string, Set<Link>>();

  add(link: Link): void {
    this.#byKey.set(link.key, (this.#byKey.get(link.key) ?? new Set<Link>()).add(link));
  }

  delete(link: Link): void {
    const links = this.#byKey.get(link.key);
    if (links?.delete(link) && links.size === 0) this.#byKey.delete(link.key);
  }

  match(key: string): Iterable<Link> {
    return this.#byKey.get(key) ?? [];
  }
}

export class TopicMatcher implements Matcher {
  readonly readsMessages = false;
  readonly #tree = new PatternTree<Link>();

  add(link: Link): void {
    this.#tree.add(patternOf(link.key), link);
  }

  delete(link: Link): void {
    this.#tree.delete(patternOf(link.key), link);
  }

  match(key: string): Iterable<Link> {
    return this.matchLevels(wordsOf(key));
  }

  matchLevels(levels: readonly Level[]): Iterable<Link> {
    return this.#tree.match(levels);
  }
}

/** An empty key has no words, so `*` does not match it. */
function wordsOf(key: string): string[] {
  return key === "" ? [] : key.split(".");
}

export function patternOf(key: string): Level[] {
  return wordsOf(key).map((word) => {
    if (word === "*") return ONE_LEVEL;
    return word === "#" ? ANY_LEVELS : word;
  });
}
