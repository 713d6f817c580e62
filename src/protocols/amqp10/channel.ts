import type { Departure } from "../../core/api/index.ts";
import { sliceOf } from "../../message/byte-reader.ts";
import { AmqpError, limitExceeded } from "./codec/amqp-error.ts";
import type { Attach, Begin, Detach, Disposition, End, Flow, Transfer } from "./codec/performatives.ts";
import type { Reader } from "./codec/reader.ts";
import { writeFlow } from "./codec/write-frame.ts";
import { ConsumerLink } from "./consumer-link.ts";
import { CoordinatorLink } from "./coordinator-link.ts";
import { MAX_LINKS, SESSION_WINDOW } from "./limits.ts";
import { departureOf, type Link } from "./link.ts";
import { OutgoingTransfers } from "./outgoing-transfers.ts";
import type { Peer } from "./peer.ts";
import { ProducerLink } from "./producer-link.ts";
import { isForTunnel, TunnelInLink, TunnelOutLink } from "./tunnel-links.ts";
import { Unsettled } from "./unsettled.ts";

export interface LinkState {
  readonly handle: number;
  readonly deliveryCount: number;
  readonly linkCredit: number;
  readonly drain: boolean;
}

/**
 * What AMQP calls a session, named for its channel because the core's `Session` is the whole connection.
 * The broker begins and attaches nothing itself, so its channel and handles are simply the client's.
 */
export class Channel {
  readonly peer: Peer;
  readonly number: number;
  readonly outgoing: OutgoingTransfers;
  readonly unsettled: Unsettled;
  readonly #links = new Map<number, Link>();
  #nextIncomingId: number;
  #transfersSinceFlow = 0;

  constructor(peer: Peer, number: number, begin: Begin) {
    this.peer = peer;
    this.number = number;
    this.outgoing = new OutgoingTransfers(this, begin.incomingWindow);
    this.unsettled = new Unsettled(peer, number);
    this.#nextIncomingId = begin.nextOutgoingId;
    peer.send(number, {
      kind: "begin",
      remoteChannel: number,
      nextOutgoingId: 0,
      incomingWindow: SESSION_WINDOW,
      outgoingWindow: SESSION_WINDOW,
    });
  }

  handle(frame: Attach | Flow | Transfer | Disposition | Detach | End, body: Reader): void {
    switch (frame.kind) {
      case "transfer":
        this.#nextIncomingId = (this.#nextIncomingId + 1) >>> 0;
        this.#link(frame.handle).transfer(frame, sliceOf(body.bytes, body.position, body.end));
        if (++this.#transfersSinceFlow >= SESSION_WINDOW / 4) this.sendFlow();
        break;
      case "disposition":
        // A sender's disposition only says that it has heard ours.
        if (frame.role === "receiver") this.unsettled.apply(frame);
        break;
      case "flow":
        this.outgoing.updateWindow(frame);
        if (frame.handle !== undefined) this.#link(frame.handle).flow(frame);
        else if (frame.echo) this.sendFlow();
        break;
      case "attach":
        this.#attach(frame);
        break;
      case "detach":
        this.#link(frame.handle).detached(frame);
        this.#links.delete(frame.handle);
        this.peer.linkCount--;
        break;
      case "end":
        this.release(departureOf(frame));
        this.peer.send(this.number, { kind: "end" });
    }
  }

  sendFlow(link?: LinkState): void {
    this.#transfersSinceFlow = 0;
    writeFlow(this.peer.wire.output(), this.number, {
      kind: "flow",
      nextIncomingId: this.#nextIncomingId,
      incomingWindow: SESSION_WINDOW,
      nextOutgoingId: this.outgoing.nextTransferId,
      outgoingWindow: SESSION_WINDOW,
      ...link,
    });
  }

  /** Gives up all that its links hold. */
  release(departure: Departure): void {
    this.outgoing.stop();
    this.unsettled.stop();
    for (const link of this.#links.values()) link.release(departure);
    this.peer.linkCount -= this.#links.size;
    this.#links.clear();
  }

  #attach(attach: Attach): void {
    if (this.#links.has(attach.handle)) {
      throw new AmqpError("amqp:session:handle-in-use", `Handle ${attach.handle} belongs to another link.`);
    }
    if (this.peer.linkCount >= MAX_LINKS) throw limitExceeded(`A connection may have at most ${MAX_LINKS} links.`);
    const link = this.#createLink(attach);
    this.#links.set(attach.handle, link);
    this.peer.linkCount++;
    link.open();
  }

  #createLink(attach: Attach): Link {
    if (isForTunnel(attach)) return new (attach.role === "receiver" ? TunnelOutLink : TunnelInLink)(this, attach);
    if (attach.role === "receiver") return new ConsumerLink(this, attach);
    return attach.target?.kind === "coordinator" ? new CoordinatorLink(this, attach) : new ProducerLink(this, attach);
  }

  #link(handle: number): Link {
    const link = this.#links.get(handle);
    if (link === undefined) throw new AmqpError("amqp:session:unattached-handle", `No link has handle ${handle}.`);
    return link;
  }
}
