import type { Store } from "../core/store.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { type ControlOf, violation } from "./frames.ts";
import { MAX_MEMBERS, MAX_NOTICES_PER_MEMBER } from "./limits.ts";
import type { Memory } from "./memory.ts";
import { isLasting, type Notice, readNotice } from "./notices.ts";

/** Another broker of the network, as it last described itself. */
export interface Member {
  readonly name: string;
  id: string;
  version: number;
  /** By their text. */
  readonly notices: Map<string, Notice | undefined>;
  /** It has been out of reach for so long that only its lasting notices hold. */
  isAway: boolean;
}

export interface Posted<Which extends Notice = Notice> {
  readonly member: Member;
  readonly text: string;
  readonly notice: Which;
}

/** Hears when a notice comes to hold, and when it ceases to. */
export type NoticeListener = (posted: Posted, holds: boolean) => void;

/** What is known of the other brokers. Their lasting notices are stored, so that a restart does not make it deaf. */
export class Members {
  readonly byName = new Map<string, Member>();
  readonly #store: Store;
  readonly #memory: Memory;
  readonly #listener: NoticeListener;

  constructor(store: Store, memory: Memory, listener: NoticeListener) {
    this.#store = store;
    this.#memory = memory;
    this.#listener = listener;
  }

  recover(): void {
    for (const [[name = ""], { id, version }] of this.#memory.all("member")) {
      // Half a version older, since the same version from a neighbour also has the notices that were not stored.
      this.byName.set(name, { name, id, version: Math.ceil(version) - 0.5, notices: new Map(), isAway: true });
    }
    for (const [[name = "", text = ""]] of this.#memory.all("notice")) {
      const member = this.byName.get(name);
      const notice = readNotice(text);
      member?.notices.set(text, notice);
      if (member && notice) this.#listener({ member, text, notice }, true);
    }
  }

  /** Returns whether that was news, and so is to be passed on. */
  learn({ name, id, version, since, added, removed }: ControlOf<"notices">): boolean {
    const known = this.byName.get(name);
    if (known !== undefined && version <= known.version) return false;
    if (since !== undefined && since !== known?.version) throw violation(`changes to what ${quote(name)} never said`);
    const count = since === undefined ? added.length : (known?.notices.size ?? 0) + added.length - removed.length;
    if (count > MAX_NOTICES_PER_MEMBER) throw tooMany(`${MAX_NOTICES_PER_MEMBER} notices from one broker`);
    if (known === undefined && this.byName.size + 1 >= MAX_MEMBERS) throw tooMany(`${MAX_MEMBERS} brokers`);

    const member = known ?? { name, id, version, notices: new Map(), isAway: true };
    const kept = new Set(added);
    const gone = since === undefined ? [...member.notices.keys()].filter((text) => !kept.has(text)) : removed;
    this.byName.set(name, Object.assign(member, { id, version }));
    this.#store.atomically(() => {
      // Additions come first, so that what one notice takes over from another is never let go of.
      const stored = [
        ...added.map((text) => this.#add(member, text)),
        ...gone.map((text) => this.#remove(member, text)),
      ];
      if (known === undefined || stored.includes(true)) this.#memory.put(["member", name], { id, version });
    });
    return true;
  }

  setAway(member: Member, isAway: boolean): void {
    if (member.isAway === isAway) return;
    member.isAway = isAway;
    for (const [text, notice] of member.notices) {
      if (notice !== undefined && !isLasting(notice)) this.#listener({ member, text, notice }, !isAway);
    }
  }

  forget(member: Member): void {
    this.byName.delete(member.name);
    this.#store.atomically(() => {
      for (const text of member.notices.keys()) this.#remove(member, text);
      this.#memory.delete("member", member.name);
    });
  }

  /** These two return whether the store has changed. */
  #add(member: Member, text: string): boolean {
    if (member.notices.has(text)) return false;
    const notice = readNotice(text);
    const lasts = isLasting(notice);
    member.notices.set(text, notice);
    if (lasts) this.#memory.put(["notice", member.name, text], true);
    if (notice !== undefined && (lasts || !member.isAway)) this.#listener({ member, text, notice }, true);
    return lasts;
  }

  #remove(member: Member, text: string): boolean {
    const notice = member.notices.get(text);
    const lasts = isLasting(notice);
    member.notices.delete(text);
    if (lasts) this.#memory.delete("notice", member.name, text);
    if (notice !== undefined && (lasts || !member.isAway)) this.#listener({ member, text, notice }, false);
    return lasts;
  }
}

export function allNoticesOf({ name, id, version, notices }: Member): ControlOf<"notices"> {
  return { type: "notices", name, id, version, added: [...notices.keys()], removed: [] };
}

function tooMany(limit: string): BrokerError {
  return new BrokerError("LIMIT_EXCEEDED", `A network may have ${limit}.`);
}
