import type { CoreContext } from "../core/context.ts";
import type { ControlOf, Identity } from "./frames.ts";
import type { Notice } from "./notices.ts";

/** What this broker says of itself. The changes of one turn go out together. */
export class OwnNotices {
  readonly #context: CoreContext;
  readonly #self: Identity;
  readonly #broadcast: (frame: ControlOf<"notices">) => void;
  /** By text: how many things each stands for. */
  readonly #counts = new Map<string, number>();
  /** By text: whether it has come or gone. */
  readonly #changes = new Map<string, boolean>();
  #version: number;

  constructor(context: CoreContext, self: Identity, broadcast: (frame: ControlOf<"notices">) => void) {
    this.#context = context;
    this.#self = self;
    this.#broadcast = broadcast;
    this.#version = context.store.nextId();
  }

  /** The result takes it back. */
  post(notice: Notice): () => void {
    const text = JSON.stringify(notice);
    this.#count(text, 1);
    return () => this.#count(text, -1);
  }

  /** To be called before anything else is sent, so that no broker gets a reply-to or credit that it has not heard of. */
  readonly flush = (): void => {
    if (this.#changes.size === 0) return;
    const those = (hasCome: boolean) => [...this.#changes].filter((each) => each[1] === hasCome).map(([text]) => text);
    const changes = { since: this.#version, added: those(true), removed: those(false) };
    this.#changes.clear();
    this.#version = Math.max(this.#version + 1, this.#context.store.nextId());
    this.#broadcast({ type: "notices", ...this.#self, version: this.#version, ...changes });
  };

  all(): ControlOf<"notices"> {
    this.flush();
    return { type: "notices", ...this.#self, version: this.#version, added: [...this.#counts.keys()], removed: [] };
  }

  /** The network may remember a later version under this name: that of a broker which this one replaces. */
  isOutdatedBy({ id, version }: ControlOf<"notices">): boolean {
    return version > this.#version || (version === this.#version && id !== this.#self.id);
  }

  overtake({ version }: ControlOf<"notices">): void {
    this.flush();
    this.#version = Math.max(this.#version, Math.ceil(version)) + 1;
    this.#broadcast(this.all());
  }

  #count(text: string, change: 1 | -1): void {
    const before = this.#counts.get(text) ?? 0;
    if (before + change === 0) this.#counts.delete(text);
    else this.#counts.set(text, before + change);
    if (before !== 0 && before + change !== 0) return;
    if (this.#changes.size === 0) this.#context.scheduler.defer(this.flush);
    if (!this.#changes.delete(text)) this.#changes.set(text, change === 1);
  }
}
