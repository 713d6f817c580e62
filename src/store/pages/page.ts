import type { Entry } from "../../core/entries/entry.ts";
import { bisect } from "../../message/bisect.ts";
import type { StoredBody } from "../large-bodies.ts";
import { PLACE_BYTES } from "../records/message-record.ts";
import type { Block } from "../records/record.ts";

/** A run of records that is cached, read back and accounted for as one. */
export class Page {
  readonly start: number;
  length = 0;
  /** Its bytes, while they are in memory. */
  block: Block | undefined;
  damaged = false;
  liveEntries = 0;
  liveBytes = 0;

  constructor(start: number, block: Block | undefined) {
    this.start = start;
    this.block = block;
  }

  get end(): number {
    return this.start + this.length;
  }
}

/** The pages of one address space, in order, with how much of each is still needed. */
export class PageList {
  liveEntries = 0;
  liveBytes = 0;
  #pages: Page[] = [];
  #recent: Page | undefined = undefined;

  get all(): readonly Page[] {
    return this.#pages;
  }

  push(page: Page): void {
    this.#pages.push(page);
  }

  containing(address: number): Page {
    const recent = this.#recent;
    if (recent !== undefined && address >= recent.start && address < recent.end) return recent;
    this.#recent = this.#pages[this.#indexFor(address)];
    return this.#recent as Page;
  }

  after(page: Page): Page | undefined {
    return this.#pages[this.#indexFor(page.start) + 1];
  }

  /** Points the entries at the record that was just written for them. */
  place(entries: readonly Entry[], page: Page, start: number, recordBytes: number): void {
    const sharers = entries.length;
    for (let index = 0; index < sharers; index++) {
      const entry = entries[index] as Entry;
      entry.locate(page.start + start, sharers, recordBytes - sharers * PLACE_BYTES);
      this.retain(entry, page);
    }
  }

  /** Counts an entry as needing its record, and its large body. */
  retain(entry: Entry, page: Page = this.containing(entry.address)): void {
    (entry.large as StoredBody | undefined)?.hold();
    this.liveEntries++;
    const share = shareOfRecord(entry);
    page.liveEntries++;
    page.liveBytes += share;
    this.liveBytes += share;
  }

  /** Returns the page, which may now be empty. */
  release(entry: Entry): Page {
    const page = this.containing(entry.address);
    const share = shareOfRecord(entry);
    (entry.large as StoredBody | undefined)?.release();
    this.liveEntries--;
    page.liveEntries--;
    page.liveBytes -= share;
    this.liveBytes -= share;
    return page;
  }

  remove(page: Page): void {
    this.#pages.splice(this.#indexFor(page.start), 1);
  }

  removeBefore(address: number): void {
    this.#pages = this.#pages.filter((page) => page.start >= address);
  }

  #indexFor(address: number): number {
    return bisect(this.#pages.length, (index) => (this.#pages[index] as Page).start <= address) - 1;
  }
}

// Once some sharers are gone this understates what is live, which only makes compaction come sooner.
function shareOfRecord(entry: Entry): number {
  const { recordBytes, sharers } = entry;
  return (sharers === 1 ? recordBytes : Math.ceil(recordBytes / sharers)) + PLACE_BYTES;
}
