import type { Message } from "../../message/message.ts";
import { ArgumentReader, plainValue } from "../declared/arguments.ts";
import type { Link, Matcher } from "./exchange.ts";

const MODES = ["all", "any", "all-with-x", "any-with-x"] as const;
/** A binding's void asks only that the header be there. */
const ANY_VALUE = "null";

interface Condition {
  readonly needsAll: boolean;
  /** Names, with their values as JSON. */
  readonly wanted: readonly (readonly [string, string])[];
}

export class HeadersMatcher implements Matcher {
  readonly readsMessages = true;
  readonly #conditions = new Map<Link, Condition>();

  add(link: Link): void {
    const mode = new ArgumentReader(link.arguments, "the binding").choice("x-match", MODES) ?? "all";
    const counts = (name: string): boolean => name !== "x-match" && (mode.endsWith("-x") || !name.startsWith("x-"));
    const wanted = Object.entries(link.arguments)
      .filter(([name]) => counts(name))
      .map(([name, value]) => [name, JSON.stringify(value)] as const);
    this.#conditions.set(link, { needsAll: mode.startsWith("all"), wanted });
  }

  delete(link: Link): void {
    this.#conditions.delete(link);
  }

  *match(_key: string, { headers: { properties } }: Message): Iterable<Link> {
    const asJson = new Map<string, string>();
    const has = ([name, wanted]: readonly [string, string]): boolean => {
      const value = properties.get(name);
      if (value === undefined) return false;
      if (!asJson.has(name)) asJson.set(name, JSON.stringify(plainValue(value)));
      return wanted === ANY_VALUE || wanted === asJson.get(name);
    };
    for (const [link, { needsAll, wanted }] of this.#conditions) {
      if (needsAll ? wanted.every(has) : wanted.some(has)) yield link;
    }
  }
}
