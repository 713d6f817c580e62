import type { Duplex } from "node:stream";
import type { Peer } from "./peer.ts";
import type { Entrance, Service } from "./recognise.ts";

/** Clients that give up and try again leave their old connections here, unread. */
const MAX_HELD = 4096;

/** Keeps a service's connections waiting while the broker recovers, and turns them away while it is a standby. */
export class HeldService implements Service {
  readonly name: string;
  readonly #service: Service;
  #held: Map<Duplex, () => void> | undefined = new Map();
  #room = MAX_HELD;

  constructor(service: Service) {
    this.name = service.name;
    this.#service = service;
  }

  recognises(firstBytes: Uint8Array): boolean | undefined {
    return this.#service.recognises(firstBytes);
  }

  serve(stream: Duplex, peer: Peer, entrance: Entrance): void {
    const serve = (): void => this.#service.serve(stream, peer, entrance);
    if (this.#held === undefined) serve();
    else if (this.#held.size < this.#room) this.#held.set(stream, serve);
    else stream.destroy();
  }

  /** Until it is released, so that clients go on to their next address. */
  turnAway(): void {
    this.#room = 0;
    for (const stream of this.#held?.keys() ?? []) stream.destroy();
    this.#held?.clear();
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const [stream, serve] of held) {
      if (stream.destroyed || stream.readableEnded) stream.destroy();
      else serve();
    }
  }

  hangUp(): void {
    for (const stream of this.#held?.keys() ?? []) stream.destroy();
    this.#service.hangUp();
  }
}
