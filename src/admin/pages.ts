import type { Slices } from "../core/inspect/slices.ts";
import { cursorFor } from "./fields.ts";

export interface PageRequest<Thing, Key, Item> {
  readonly after: Key;
  readonly limit: number;
  keyOf(thing: Thing): Key;
  keeps?(thing: Thing): boolean;
  describe(thing: Thing): Item;
}

/** One page of things that come in no order. It takes one pass, and holds little more than the page. */
export async function pageBy<Thing, Key extends string | number, Item>(
  things: Iterable<Thing>,
  slices: Slices,
  { after, limit, keyOf, keeps, describe }: PageRequest<Thing, Key, Item>,
): Promise<{ items: Item[]; next: string | null }> {
  let kept: { key: Key; thing: Thing }[] = [];
  let cutOff: Key | undefined;
  const trim = (): void => {
    kept = kept.sort((a, b) => (a.key < b.key ? -1 : 1)).slice(0, limit + 1);
    cutOff = kept[limit]?.key;
  };
  await slices.each(things, (thing) => {
    const key = keyOf(thing);
    if (key <= after || (cutOff !== undefined && key >= cutOff) || keeps?.(thing) === false) return;
    if (kept.push({ key, thing }) > 2 * limit) trim();
  });
  trim();
  const items = kept.slice(0, limit).map(({ thing }) => describe(thing));
  return { items, next: cursorFor(kept[limit] && kept[limit - 1]?.key) };
}
