// Which view is shown. All of that is in the address, after the #.
import { Store, useStore } from "./store.ts";

export type Query = Record<string, string | number | null | undefined>;

export interface Place {
  readonly path: readonly string[];
  readonly query: Readonly<Record<string, string | undefined>>;
}

export const place = new Store(read());
addEventListener("hashchange", () => place.set(read()));

function read(): Place {
  const [path = "", ...query] = location.hash.slice(1).split("?");
  return {
    path: path.split("/").filter(Boolean).map(decode),
    query: Object.fromEntries([...new URLSearchParams(query.join("?"))].filter(([, value]) => value !== "")),
  };
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    // Typed by hand, with a % that is part of the name.
    return part;
  }
}

export function useQuery(): Place["query"] {
  return useStore(place).query;
}

/** It stays in the present virtual host, unless the query names another. */
export function href(path: readonly string[], query: Query = {}): string {
  const given = Object.entries({ vhost: place.value.query.vhost, ...query }).filter(
    ([, value]) => (value ?? "") !== "",
  );
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${path.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

export function hrefWith(changes: Query): string {
  return href(place.value.path, { ...place.value.query, ...changes });
}

/** For a destination written as `queue:orders`. */
export function hrefOf(destination: string): string {
  const [, kind = "queue", name = destination] = /^(queue|topic|exchange):(.*)$/s.exec(destination) ?? [];
  return href([`${kind}s`, name]);
}

export function go(target: string): void {
  location.hash = target;
}

/** Changes what a list shows, from its first page and with no entry in the browser's history. */
export function narrow(changes: Query): void {
  location.replace(hrefWith({ ...changes, cursor: undefined }));
}
