import type { Destination } from "../../message/destination.ts";
import { FieldReader } from "./codec/fields.ts";
import { destinationOf } from "./format/addresses.ts";

const REMEMBERED_ROUTES = 256;

export interface Route {
  /** The exchange and the routing key, as a frame and the stored format have them. */
  readonly address: Uint8Array;
  readonly exchange: string;
  readonly destination: Destination;
}

/** Remembers where a connection has published, so that most publishes decode no name. */
export class Routes {
  readonly #byHash = new Map<number, Route>();

  find(bytes: Uint8Array, start: number, end: number): Route {
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + (bytes[at] as number)) & 0x3fffffff;
    const remembered = this.#byHash.get(hash);
    if (remembered !== undefined && spells(remembered.address, bytes, start, end)) return remembered;

    const address = new Uint8Array(bytes.subarray(start, end));
    const reader = new FieldReader(bytes, start, end);
    const exchange = reader.shortText();
    const route = { address, exchange, destination: destinationOf(exchange, reader.shortText()) };
    if (this.#byHash.size === REMEMBERED_ROUTES) this.#byHash.clear();
    this.#byHash.set(hash, route);
    return route;
  }
}

function spells(address: Uint8Array, bytes: Uint8Array, start: number, end: number): boolean {
  if (address.length !== end - start) return false;
  for (let index = 0; index < address.length; index++) if (address[index] !== bytes[start + index]) return false;
  return true;
}
