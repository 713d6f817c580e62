import type { Scheduler, Timer } from "../core/api/index.ts";
import type { Logger } from "../core/logger.ts";
import type { QueueConsumer } from "../core/session/consumer.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { MessageFormat } from "../message/content.ts";
import { announceFeeds } from "./announce-feeds.ts";
import { Audiences } from "./audiences.ts";
import { Branches } from "./branches.ts";
import { Demands } from "./demands.ts";
import type { FilterSettings } from "./filter.ts";
import { Forwarders } from "./forwarders.ts";
import { type Control, type ControlOf, type Identity, LINK_VERSION, violation } from "./frames.ts";
import { Keepers } from "./keepers.ts";
import { GRACE_MS, PING_MS } from "./limits.ts";
import type { Hello, Link } from "./link.ts";
import { allNoticesOf, type Member, Members, type Posted } from "./members.ts";
import { Memory } from "./memory.ts";
import { Mirrors } from "./mirrors.ts";
import { Neighbours } from "./neighbours.ts";
import type { NoticeOf } from "./notices.ts";
import { OwnNotices } from "./own-notices.ts";
import { Paths } from "./paths.ts";
import { PostOffice } from "./post-office.ts";
import { type Answerer, Questions } from "./questions.ts";
import { Routing } from "./routing.ts";

export interface MembershipParts {
  readonly host: VirtualHost;
  readonly self: Identity;
  /** Different each time that a broker starts. */
  readonly run: string;
  readonly realTime: Scheduler;
  readonly logger: Logger;
  readonly formats: readonly MessageFormat[];
  readonly commonFormat: MessageFormat;
  readonly answer: Answerer;
  filtersFor(neighbour: string): readonly FilterSettings[];
}

/** One virtual host's place in a network. It puts the parts together, and passes what the links hear to each. */
export class Membership {
  readonly neighbours: Neighbours;
  readonly members: Members;
  readonly routing: Routing;
  readonly questions: Questions;
  readonly notices: OwnNotices;
  /** By member: where clients reach it. */
  readonly addresses = new Map<string, string>();
  readonly #parts: MembershipParts;
  readonly #paths: Paths;
  readonly #audiences: Audiences;
  readonly #branches: Branches;
  readonly #demands: Demands;
  readonly #forwarders: Forwarders;
  readonly #mirrors: Mirrors;
  readonly #firstId: number;
  readonly #graces = new Map<Member, Timer>();
  #havePathsChanged = false;
  #isReviewDeferred = false;
  #overtaking: Timer | undefined = undefined;
  #isStopped = false;

  constructor(parts: MembershipParts, consumers: Iterable<QueueConsumer>) {
    const { host, self, realTime, commonFormat } = parts;
    const { context } = host;
    const memory = new Memory(context.store, context.vhost);
    const notices = new OwnNotices(context, self, (frame) => this.#broadcast(frame));
    this.#parts = parts;
    this.#firstId = context.store.nextId();
    this.notices = notices;
    this.#paths = new Paths(self.name);
    this.members = new Members(context.store, memory, (posted, holds) => this.#noticeChanged(posted, holds));
    this.neighbours = new Neighbours({
      ...parts,
      memory,
      postOffice: () => postOffice,
      hello: () => this.#hello(),
      announce: (notice) => this.#announceLink(notice),
      introduce: (link) => this.#introduce(link),
      heard: (link, frame) => this.#heard(link, frame),
      beforeSending: notices.flush,
      changed: () => this.#reviewPaths(),
    });
    const routing = new Routing(self.name, this.#paths, this.neighbours.byName, notices.flush);
    const isKnown = (name: string) => this.members.byName.has(name);
    const onFound = (home: string) => this.#forwarders.review(home);
    const branches = new Branches({ host, self, routing, notices, commonFormat, isKnown, onFound });
    this.routing = routing;
    this.questions = new Questions(routing, realTime, parts.answer);
    this.#branches = branches;
    this.#audiences = new Audiences(host, routing);
    this.#mirrors = new Mirrors(host, routing);
    this.#demands = new Demands(host, routing, notices, branches);
    const keepers = new Keepers(host, this.#demands);
    this.#forwarders = new Forwarders({ host, routing, branches, keepers, mirrorOwner: this.#mirrors.ownerId });
    const postOffice = new PostOffice(host, routing, branches, this.#demands);
    this.#start(consumers);
  }

  stop(): void {
    this.#isStopped = true;
    this.#forwarders.stop();
    this.neighbours.stop();
  }

  #start(consumers: Iterable<QueueConsumer>): void {
    const { host } = this.#parts;
    host.context.abroad = {
      postingsFor: (message, takenBy, publisher) => this.#audiences.postingsFor(message, takenBy, publisher),
      wants: (queue) => this.#forwarders.wants(queue),
      vacate: (destination) => this.#mirrors.vacate(destination),
      consumerOpened: (consumer) => this.#demands.add(consumer),
      homeFor: (definition) => this.#branches.homeFor(definition),
      subscriptionChanged: (subscription, change) =>
        change === "created" ? this.#branches.add(subscription) : this.#branches.remove(subscription),
    };
    announceFeeds(host, this.notices);
    this.#mirrors.announceOwn(this.notices);
    for (const subscription of host.subscriptions.all()) this.#branches.add(subscription);
    for (const consumer of consumers) this.#demands.add(consumer);
    this.members.recover();
    this.neighbours.recover();
    this.#reviewPaths();
  }

  #hello(): Hello {
    const { self, run } = this.#parts;
    const reaches = this.routing.inReach.map((name) => ({ name, id: this.members.byName.get(name)?.id ?? "" }));
    return { type: "hello", version: LINK_VERSION, ...self, run, firstId: this.#firstId, reaches };
  }

  #announceLink(notice: NoticeOf<"link">): () => void {
    const retract = this.notices.post(notice);
    this.#linkChanged(this.#parts.self.name, notice, true);
    return () => {
      retract();
      this.#linkChanged(this.#parts.self.name, notice, false);
    };
  }

  #introduce(link: Link): void {
    link.send(this.notices.all());
    for (const member of this.members.byName.values()) link.send(allNoticesOf(member));
  }

  #broadcast(frame: Control, except?: Link): void {
    for (const link of this.neighbours.up()) if (link !== except) link.send(frame);
  }

  #heard(link: Link, frame: Control): void {
    if (frame.type === "notices") this.#learn(link, frame);
    else if (!("to" in frame)) throw violation(`${frame.type} on a link that was agreed already`);
    else if (frame.to !== this.#parts.self.name) this.routing.passOn(frame);
    else if (frame.type === "credit") this.#forwarders.credit(frame);
    else if (frame.type === "refused") this.#demands.refused(frame.round, frame.destination);
    else this.questions.heard(link, frame);
  }

  #learn(link: Link, frame: ControlOf<"notices">): void {
    if (frame.name === this.#parts.self.name) {
      this.#reclaimName(frame);
    } else if (this.members.learn(frame)) {
      this.#broadcast(frame, link);
      this.#havePathsChanged ||= frame.since === undefined;
      this.#reviewPaths();
    }
  }

  // Two brokers of one name that joined at the same moment would otherwise outbid each other as fast as they can.
  #reclaimName(frame: ControlOf<"notices">): void {
    const { realTime, logger, self } = this.#parts;
    if (!this.notices.isOutdatedBy(frame)) return;
    if (this.#overtaking !== undefined) {
      logger.error("Another broker in the network has this one's name", { name: self.name });
      return;
    }
    this.#overtaking = realTime.after(PING_MS, () => (this.#overtaking = undefined));
    this.notices.overtake(frame);
  }

  #noticeChanged({ member, text, notice }: Posted, holds: boolean): void {
    if (notice.kind === "link") this.#linkChanged(member.name, notice, holds);
    else if (notice.kind === "feed") this.#audiences.change({ member, text, notice }, holds);
    else if (notice.kind === "subscription") this.#branches.change({ member, text, notice }, holds);
    else if (notice.kind === "temporary") this.#mirrors.change(member.name, notice.destination, holds);
    else if (notice.kind === "demand") {
      if (notice.queue !== undefined) this.#mirrors.change(member.name, notice.queue, holds);
      this.#forwarders.change({ member, text, notice }, holds);
    } else if (holds) this.addresses.set(member.name, notice.url);
    else if (this.addresses.get(member.name) === notice.url) this.addresses.delete(member.name);
  }

  #linkChanged(from: string, notice: NoticeOf<"link">, holds: boolean): void {
    this.#paths.change(from, notice, holds);
    this.#audiences.forget();
    this.#havePathsChanged = true;
  }

  #reviewPaths(): void {
    if (!this.#havePathsChanged || this.#isStopped) return;
    this.#havePathsChanged = false;
    for (const member of this.members.byName.values()) this.#reviewReach(member);
    if (this.#isReviewDeferred) return;
    this.#isReviewDeferred = true;
    this.#parts.host.context.scheduler.defer(() => {
      this.#isReviewDeferred = false;
      if (this.#isStopped) return;
      this.#forwarders.review();
      this.#demands.pathsChanged();
    });
  }

  #reviewReach(member: Member): void {
    const grace = this.#graces.get(member);
    if (this.#paths.all.get(member.name)?.isOpen) {
      grace?.cancel();
      this.#graces.delete(member);
      this.members.setAway(member, false);
    } else if (grace === undefined) {
      this.#graces.set(
        member,
        this.#parts.host.context.scheduler.after(GRACE_MS, () => this.#giveUpOn(member)),
      );
    }
  }

  #giveUpOn(member: Member): void {
    this.#graces.delete(member);
    this.members.setAway(member, true);
    if (!this.#paths.all.has(member.name)) this.members.forget(member);
  }
}
