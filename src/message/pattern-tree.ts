import { ANY_LEVELS, type Level, ONE_LEVEL } from "./destination.ts";

/** Most have children or values, and not both, so each is there only while it holds something. */
class Node<T> {
  children: Map<Level, Node<T>> | undefined = undefined;
  values: Set<T> | undefined = undefined;
}

/** Values filed under patterns. Finding those that match a name takes no longer for all the unrelated ones. */
export class PatternTree<T> {
  readonly #root = new Node<T>();

  get isEmpty(): boolean {
    return this.#root.children === undefined;
  }

  add(pattern: readonly Level[], value: T): void {
    let node = this.#root;
    for (const level of pattern) {
      node.children ??= new Map();
      const child = node.children.get(level) ?? new Node<T>();
      node.children.set(level, child);
      node = child;
    }
    node.values ??= new Set();
    node.values.add(value);
  }

  delete(pattern: readonly Level[], value: T): void {
    deleteFrom(this.#root, pattern, 0, value);
  }

  /** The values whose patterns match the name, each once. A wildcard in the name matches whatever it could stand for. */
  match(name: readonly Level[]): Set<T> {
    const found = new Set<T>();
    // Remembering where each node has been tried keeps patterns like `#.#.#` from taking exponential time.
    const tried: Set<Node<T>>[] = [];

    // Until a `#` has been passed there is only one way to each node, and nothing to remember.
    const visit = (node: Node<T> | undefined, index: number, hasManyWays: boolean): void => {
      if (node === undefined) return;
      if (hasManyWays) {
        if (tried[index]?.has(node)) return;
        tried[index] ??= new Set();
        tried[index].add(node);
      }

      const anyLevels = node.children?.get(ANY_LEVELS);
      for (let after = index; anyLevels && after <= name.length; after++) visit(anyLevels, after, true);

      const level = name[index];
      if (level === undefined) {
        for (const value of node.values ?? []) found.add(value);
      } else if (typeof level === "string") {
        visit(node.children?.get(level), index + 1, hasManyWays);
        visit(node.children?.get(ONE_LEVEL), index + 1, hasManyWays);
      } else {
        if (level === ANY_LEVELS) visit(node, index + 1, true);
        for (const child of node.children?.values() ?? []) visit(child, level === ANY_LEVELS ? index : index + 1, true);
      }
    };

    visit(this.#root, 0, false);
    return found;
  }
}

function deleteFrom<T>(node: Node<T>, pattern: readonly Level[], index: number, value: T): void {
  const level = pattern[index];
  if (level === undefined) {
    node.values?.delete(value);
    if (node.values?.size === 0) node.values = undefined;
    return;
  }
  const child = node.children?.get(level);
  if (child === undefined) return;
  deleteFrom(child, pattern, index + 1, value);
  if (child.values === undefined && child.children === undefined) node.children?.delete(level);
  if (node.children?.size === 0) node.children = undefined;
}

/** Tells which names a single pattern matches. */
export function matcherFor(pattern: readonly Level[]): (name: readonly Level[]) => boolean {
  const tree = new PatternTree<true>();
  tree.add(pattern, true);
  return (name) => tree.match(name).size > 0;
}
