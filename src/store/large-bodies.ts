import type { Logger } from "../core/logger.ts";
import { BrokerError } from "../message/errors.ts";
import type { BodyReader, LargeBody } from "../message/large-body.ts";
import type { Blobs } from "./log/blobs.ts";

/** A large body, which stays for as long as an entry, a reader or its sender holds it. */
export class StoredBody implements LargeBody {
  readonly id: number;
  kind: LargeBody["kind"] = "bytes";
  sizeBytes = 0;
  isDamaged = false;
  /** The offset of the last batch that named it in a replay. */
  namedAt = 0;
  readonly #bodies: LargeBodies;
  #holders = 0;
  #releases = 0;

  constructor(bodies: LargeBodies, id: number) {
    this.#bodies = bodies;
    this.id = id;
  }

  get isHeld(): boolean {
    return this.#holders > 0;
  }

  hold(): void {
    this.#holders++;
  }

  /** The file goes only once the change that let go of it is durable, since a crash could undo that change. */
  release(): void {
    const release = ++this.#releases;
    if (--this.#holders > 0) return;
    this.#bodies.afterSync(() => {
      if (release === this.#releases && !this.isHeld) this.#bodies.delete(this);
    });
  }

  open(): BodyReader {
    const reader = this.#bodies.blobs.open(this.id);
    let isOpen = true;
    this.hold();
    return {
      read: () => reader.read().catch((error: unknown) => this.#readFailed(error, isOpen)),
      close: () => {
        if (isOpen) reader.close().then(() => this.release());
        isOpen = false;
      },
    };
  }

  #readFailed(error: unknown, isWanted: boolean): never {
    if (isWanted && !this.isDamaged && error instanceof BrokerError && error.code === "STORE_DAMAGED") {
      this.isDamaged = true;
      this.#bodies.logger.error("A large body is damaged, and will not be delivered", { cause: error.message });
    }
    throw error;
  }
}

/** The large bodies that are kept, by id. */
export class LargeBodies {
  readonly logger: Logger;
  /** Of those that are finished. */
  totalBytes = 0;
  /** The offset of the batch that is being replayed. */
  replayedOffset = 0;
  /** Set once there is a journal to write to; nothing is released before. */
  afterSync: (callback: () => void) => void = () => {};
  readonly #log: { readonly blobs: Blobs };
  readonly #byId = new Map<number, StoredBody>();

  constructor(log: { readonly blobs: Blobs }, logger: Logger) {
    this.#log = log;
    this.logger = logger;
  }

  get blobs(): Blobs {
    return this.#log.blobs;
  }

  all(): Iterable<StoredBody> {
    return this.#byId.values();
  }

  /** The body that a record names. */
  get(id: number, kind: LargeBody["kind"], sizeBytes: number): StoredBody {
    const body = this.#byId.get(id) ?? this.add(new StoredBody(this, id), kind, sizeBytes);
    body.namedAt = this.replayedOffset;
    return body;
  }

  /** For a standby: a body that is still needed was named again before the log dropped its record. */
  forgetBefore(offset: number): void {
    for (const body of this.#byId.values()) if (body.namedAt < offset) this.#forget(body);
  }

  add(body: StoredBody, kind: LargeBody["kind"], sizeBytes: number): StoredBody {
    body.kind = kind;
    body.sizeBytes = sizeBytes;
    this.#byId.set(body.id, body);
    this.totalBytes += sizeBytes;
    return body;
  }

  delete(body: StoredBody): void {
    this.#forget(body);
    this.blobs.delete(body.id);
  }

  /** After recovery: deletes what no entry holds, such as half-received bodies and spilled pages. */
  async deleteOrphans(): Promise<void> {
    for (const body of this.#byId.values()) {
      if (!body.isHeld) this.#forget(body);
    }
    for (const id of await this.blobs.list()) {
      if (!this.#byId.has(id)) await this.blobs.delete(id);
    }
  }

  #forget(body: StoredBody): void {
    if (this.#byId.delete(body.id)) this.totalBytes -= body.sizeBytes;
  }
}
