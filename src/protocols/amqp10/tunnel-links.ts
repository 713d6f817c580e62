// The two links on which another Posthorn broker speaks with this one. docs/network.md describes what they carry.
import { MAX_TUNNEL_PIECE_BYTES, NETWORK_ADDRESS, type TunnelEnd } from "../../core/api/index.ts";
import { Deque } from "../../message/deque.ts";
import { illegalState } from "./codec/amqp-error.ts";
import type { Attach, Flow } from "./codec/performatives.ts";
import { ACCEPTED } from "./codec/states.ts";
import { asDataSection, dataIn } from "./codec/tunnel.ts";
import { type Arrival, IncomingLink } from "./incoming-link.ts";
import { Link } from "./link.ts";
import type { Sender } from "./outgoing-transfers.ts";

const CREDIT = 4096;

export function isForTunnel({ role, source, target }: Attach): boolean {
  const terminus = role === "receiver" ? source : target;
  return terminus?.kind !== "coordinator" && terminus?.address === NETWORK_ADDRESS;
}

/** It is attached first, and the tunnel lasts as long as it does. The brokers themselves bound what is under way. */
export class TunnelOutLink extends Link implements Sender {
  readonly #waiting = new Deque<Uint8Array>();
  #deliveryCount = 0;
  #credit = 0;
  #isPaused = false;

  transfer(): void {
    throw illegalState(`A transfer came on handle ${this.handle}, whose link is for receiving.`);
  }

  flow({ deliveryCount = 0, linkCredit = 0 }: Flow): void {
    this.#credit = linkCredit - Math.max(0, (this.#deliveryCount - deliveryCount) | 0);
    this.#sendWaiting();
  }

  setPaused(paused: boolean): void {
    this.#isPaused = paused;
    this.#sendWaiting();
  }

  continueDrain(): void {}

  protected start(): void {
    const { peer, request } = this;
    if (peer.tunnel !== undefined) throw illegalState(`A connection can have one link from ${NETWORK_ADDRESS}.`);
    const ours: TunnelEnd = {
      take: (piece) => {
        this.#waiting.push(asDataSection(piece));
        this.#sendWaiting();
      },
      end: (cause) => this.live && peer.fail(cause ?? illegalState("The link between the brokers has ended.")),
    };
    peer.tunnel = peer.core.openTunnel(ours);
    this.answer({ source: request.source, target: request.target });
    this.channel.outgoing.add(this);
  }

  protected stop(): void {
    this.channel.outgoing.remove(this);
    this.peer.tunnel?.end();
  }

  #sendWaiting(): void {
    while (this.live && this.#credit > 0 && !this.#isPaused && this.#waiting.length > 0) {
      this.#credit--;
      this.#deliveryCount = (this.#deliveryCount + 1) >>> 0;
      this.channel.outgoing.send(this, true, this.#waiting.shift() as Uint8Array);
    }
  }
}

export class TunnelInLink extends IncomingLink {
  protected override readonly maxMessageBytes = 2 * MAX_TUNNEL_PIECE_BYTES;

  protected start(): void {
    const { source, target } = this.request;
    if (this.peer.tunnel === undefined) throw illegalState(`Only a linked broker can send to ${NETWORK_ADDRESS}.`);
    this.answer({ source, target });
    this.grant(CREDIT);
  }

  protected receive({ deliveryId, settled }: Arrival, bytes: Uint8Array): void {
    if (!settled) this.dispose(deliveryId, deliveryId, true, ACCEPTED);
    this.peer.tunnel?.take(dataIn(bytes));
  }

  protected topUp(): void {
    if (this.credit * 2 < CREDIT) this.grant(CREDIT);
  }
}
