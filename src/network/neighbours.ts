import type { Scheduler } from "../core/api/index.ts";
import type { Logger } from "../core/logger.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { MessageFormat } from "../message/content.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { Filter, type FilterSettings } from "./filter.ts";
import { type Control, violation } from "./frames.ts";
import { checkHello, checkNames, checkNeeded, goneBack, NeedlessLink } from "./handshake.ts";
import { Inbound } from "./inbound.ts";
import { type Hello, Link, type LinkOwner, type LinkSetup } from "./link.ts";
import type { Memory } from "./memory.ts";
import { Neighbour } from "./neighbour.ts";
import type { NoticeOf } from "./notices.ts";
import { Outbound } from "./outbound.ts";
import type { PostOffice } from "./post-office.ts";
import { readOutbox } from "./stand-in.ts";

export interface NeighboursParts {
  readonly host: VirtualHost;
  readonly memory: Memory;
  readonly realTime: Scheduler;
  readonly logger: Logger;
  readonly formats: readonly MessageFormat[];
  postOffice(): PostOffice;
  hello(): Hello;
  filtersFor(neighbour: string): readonly FilterSettings[];
  /** Tells the network of a link, until the result is called. */
  announce(notice: NoticeOf<"link">): () => void;
  /** Comes before anything else is sent on a link. */
  introduce(link: Link): void;
  heard(link: Link, frame: Control): void;
  beforeSending(): void;
  changed(): void;
}

/** A virtual host's links: which there are, and the one connection that each may have. */
export class Neighbours implements LinkOwner {
  readonly byName = new Map<string, Neighbour>();
  readonly realTime: Scheduler;
  readonly logger: Logger;
  readonly beforeSending: () => void;
  readonly #parts: NeighboursParts;
  readonly #links = new Set<Link>();
  readonly #announced = new Map<Neighbour, { readonly notice: NoticeOf<"link">; retract(): void }>();

  constructor(parts: NeighboursParts) {
    this.#parts = parts;
    this.realTime = parts.realTime;
    this.logger = parts.logger;
    this.beforeSending = parts.beforeSending;
  }

  recover(): void {
    for (const name of this.#parts.host.outboxes.byNeighbour.keys()) this.#announce(this.#open(name), undefined);
  }

  connect(setup: LinkSetup): Link {
    const link = new Link(this, setup);
    this.#links.add(link);
    if (!link.isDialled) this.realTime.defer(() => link.send(this.#parts.hello()));
    return link;
  }

  *up(): Iterable<Link> {
    for (const { link } of this.byName.values()) if (link !== undefined) yield link;
  }

  heard(link: Link, frame: Control): void {
    if (link.traffic !== undefined) this.#parts.heard(link, frame);
    else if (frame.type === "hello" && link.hello === undefined) this.#greeted(link, frame);
    else if (frame.type === "welcome" && link.isDialled) this.#adopt(link);
    else throw violation(`${frame.type} before the link was agreed`);
  }

  ended(link: Link, cause: BrokerError | undefined): void {
    this.#links.delete(link);
    if (!link.isDialled && link.traffic === undefined && cause !== undefined && !(cause instanceof NeedlessLink)) {
      this.logger.warn("A link was refused", { address: link.setup.address, reason: cause.message });
    }
    const neighbour = link.hello && this.byName.get(link.hello.name);
    if (neighbour?.link !== link) return;
    neighbour.link = undefined;
    neighbour.since = this.#parts.host.context.scheduler.now();
    neighbour.lastError = cause?.message ?? "The connection has ended.";
    this.logger.info("A link is down", { broker: neighbour.name, reason: neighbour.lastError });
    this.#announce(neighbour, undefined);
    this.#parts.changed();
  }

  /** For when the settings have changed, or it has become known whom they are about. */
  reviewFilters(): void {
    for (const [neighbour, { notice }] of this.#announced) this.#announce(neighbour, notice.connection);
    this.#parts.changed();
  }

  /** What waited for it takes another way, or goes back to its queue. Returns how many messages that were. */
  async delete(neighbour: Neighbour): Promise<number> {
    const { host, memory, postOffice } = this.#parts;
    const { name } = neighbour;
    if (neighbour.link !== undefined || neighbour.isBeingDeleted) {
      throw new BrokerError("IN_USE", `The link to ${quote(name)} is in use. Take it out of the configuration first.`);
    }
    neighbour.isBeingDeleted = true;
    this.#announced.get(neighbour)?.retract();
    this.#announced.delete(neighbour);
    this.#parts.changed();
    const count = neighbour.outbox.table.size;
    const consumer = readOutbox(host.context, neighbour, {
      deliver: (parcel, delivery) => postOffice().reroute(parcel, delivery),
      closed: () => {},
    });
    await new Promise<void>((drained) => consumer.drain(drained));
    this.byName.delete(name);
    host.context.store.atomically(() => {
      host.outboxes.delete(name);
      memory.delete("filters", name);
      if (neighbour.wasBehind) memory.delete("mark", name);
    });
    return count;
  }

  stop(): void {
    for (const { outbox } of this.byName.values()) outbox.dispatcher.mark?.retract();
  }

  #greeted(link: Link, hello: Hello): void {
    const ours = this.#parts.hello();
    link.hello = hello;
    link.setup.onHello?.(hello);
    checkHello(ours, hello);
    checkNeeded(ours, link, this.#links);
    const known = this.byName.get(hello.name);
    if (known?.hasGoneBack(hello)) {
      known.wasBehind = true;
      throw goneBack(hello.name, ours.name);
    }
    if (link.isDialled) link.send(ours);
    else this.#adopt(link);
  }

  #adopt(link: Link): void {
    const { host, formats, postOffice } = this.#parts;
    const { context } = host;
    // Not at the first hello, so that the broker that was dialled learns of a clash too.
    checkNames(this.#parts.hello(), link.peer);
    const neighbour = this.#open(link.peer.name);
    neighbour.wasBehind = false;
    if (neighbour.isBeingDeleted) throw new BrokerError("IN_USE", "The last link to this broker is being deleted.");
    neighbour.link?.close(new NeedlessLink("A newer connection has taken its place."));
    this.#announce(neighbour, context.store.nextId(), link);
    if (!link.isDialled) link.send({ type: "welcome" });
    this.#parts.introduce(link);
    Object.assign(neighbour, { link, since: context.scheduler.now(), lastError: undefined });
    link.traffic = {
      inbound: new Inbound(context, link, neighbour, postOffice(), formats),
      outbound: new Outbound(context, link, neighbour, postOffice()),
    };
    this.logger.info("A link is up", { broker: neighbour.name, address: link.setup.address });
    this.#parts.changed();
  }

  #open(name: string): Neighbour {
    const { host, memory } = this.#parts;
    const { store, scheduler } = host.context;
    const neighbour =
      this.byName.get(name) ?? new Neighbour(store, memory, name, host.outboxes.open(name), scheduler.now());
    this.byName.set(name, neighbour);
    return neighbour;
  }

  #announce(neighbour: Neighbour, connection: number | undefined, link = neighbour.link): void {
    const { memory, filtersFor, announce } = this.#parts;
    const { name } = neighbour;
    const stored = memory.get("filters", name) as readonly FilterSettings[] | undefined;
    // Settings name addresses, and it takes a connection to learn whose they are.
    const filters = (link === undefined && stored) || filtersFor(name);
    if (JSON.stringify(filters) !== JSON.stringify(stored)) memory.put(["filters", name], filters);
    link?.setFilters(filters.map((settings) => new Filter(settings)));
    const notice = { kind: "link", to: name, connection, filters } as const;
    const last = this.#announced.get(neighbour);
    this.#announced.set(neighbour, { notice, retract: announce(notice) });
    last?.retract();
  }
}
