import { posix } from "node:path";
import type { ReadingSettings } from "../../../config/routes/folder-schema.ts";
import { quote } from "../../../message/errors.ts";
import type { SourceContext } from "../endpoint.ts";
import { Doorbell } from "../polling/doorbell.ts";
import { Ledger } from "../polling/ledger.ts";
import { Setbacks } from "../polling/setbacks.ts";
import { causeOf } from "../server-address.ts";
import { contentTypeFor, isPlainName, isTemporary, matcherFor, tagged } from "./file-names.ts";
import type { FileFacts, Folder, Place } from "./folder.ts";

/** However busy a watched folder is, it is listed no more often than this. */
const SHORTEST_GAP_MS = 50;
const RECONNECT_MS = 30_000;

/** Makes a message of each finished file in a folder, and then clears the file away. */
export class FolderReader {
  readonly #place: Place;
  readonly #settings: ReadingSettings;
  readonly #context: SourceContext;
  readonly #matches: (name: string) => boolean;
  readonly #ledger: Ledger;
  readonly #setbacks: Setbacks;
  /** By our own clock, since a file's time may be a server's, or kept from a copy. */
  readonly #sightings = new Map<string, { readonly version: string; readonly since: number }>();
  #nextLookAt = 0;

  constructor(place: Place, settings: ReadingSettings, context: SourceContext) {
    this.#place = place;
    this.#settings = settings;
    this.#context = context;
    this.#matches = matcherFor(settings.match);
    this.#ledger = new Ledger(context);
    this.#setbacks = new Setbacks(context, settings.every);
  }

  async run(): Promise<void> {
    const { signal, scheduler, pause } = this.#context;
    const doorbell = new Doorbell(this.#context);
    while (!signal.aborted) {
      this.#nextLookAt = Number.POSITIVE_INFINITY;
      let stopWatching: (() => void) | undefined;
      let folder: Folder | undefined;
      try {
        folder = await this.#place.open(signal);
        stopWatching = this.#place.watch?.(doorbell.ring);
        await this.#lookThrough(folder);
        this.#setbacks.show();
      } catch (error) {
        this.#setbacks.show(`The folder ${this.#place.label} cannot be read: ${causeOf(error)}.`);
        this.#nextLookAt = scheduler.now() + RECONNECT_MS;
      } finally {
        folder?.close();
      }
      await doorbell.wait(Math.max(0, Math.min(this.#settings.every, this.#nextLookAt - scheduler.now())));
      stopWatching?.();
      await pause(Math.min(SHORTEST_GAP_MS, this.#settings.every));
    }
  }

  async #lookThrough(folder: Folder): Promise<void> {
    const present = new Set((await folder.names()).sort());
    await this.#ledger.forgetAllBut(present);
    this.#setbacks.clearAllBut(present);
    for (const name of this.#sightings.keys()) if (!present.has(name)) this.#sightings.delete(name);

    for (const name of present) {
      if (this.#context.signal.aborted) return;
      if (!this.#isWanted(name) || this.#setbacks.isWaiting(name)) continue;
      try {
        await this.#take(folder, name, present);
        this.#setbacks.clear(name);
      } catch (error) {
        this.#setbacks.add(name, `The file ${quote(name)} stays in ${this.#place.label}: ${causeOf(error)}.`);
        if (!folder.isLost) continue;
        this.#nextLookAt = 0;
        return;
      }
    }
  }

  #isWanted(name: string): boolean {
    const { marker } = this.#settings;
    return !isTemporary(name) && !(marker !== undefined && name.endsWith(marker)) && this.#matches(name);
  }

  async #take(folder: Folder, name: string, present: ReadonlySet<string>): Promise<void> {
    if (!isPlainName(name)) throw new Error("Its name has a slash, a drive or a control character in it");
    const facts = await folder.look(name);
    if (facts === undefined && name.includes("\uFFFD")) throw new Error("Its name is not in UTF-8");
    if (facts === undefined) throw new Error("It is listed, but cannot be found");
    const version = versionOf(facts);
    const { marker } = this.#settings;
    const isMarked = marker !== undefined && present.has(name + marker);

    if (!this.#ledger.has(name, version)) {
      if (!(marker === undefined ? this.#hasSettled(name, version) : isMarked)) return;
      await this.#store(folder, name, facts);
    }
    try {
      // Storing may have taken long, and a newer file of that name must not go unread.
      if (versionOf(await folder.look(name)) !== version) return;
      // First, for a marker that was left behind would vouch for the next file of that name.
      if (isMarked) await folder.remove(name + marker);
      await this.#clearAway(folder, name);
    } catch (error) {
      throw new Error(`Its message is stored, but it cannot be cleared away: ${causeOf(error)}`);
    }
    this.#sightings.delete(name);
    await this.#ledger.forget(name);
  }

  #hasSettled(name: string, version: string): boolean {
    const now = this.#context.scheduler.now();
    const last = this.#sightings.get(name);
    const since = last?.version === version ? Math.min(last.since, now) : now;
    this.#sightings.set(name, { version, since });
    const settlesAt = since + this.#settings.unchangedFor;
    if (settlesAt > now) this.#nextLookAt = Math.min(this.#nextLookAt, settlesAt);
    return settlesAt <= now;
  }

  async #store(folder: Folder, name: string, facts: FileFacts): Promise<void> {
    const { sizeBytes, modifiedMs } = facts;
    const { maxMessageBytes } = this.#context;
    if (sizeBytes > maxMessageBytes) {
      throw new Error(`It has ${sizeBytes} bytes, and limits.messageSize allows ${maxMessageBytes}`);
    }
    const properties = {
      "x-file-name": name,
      "x-file-modified": modifiedMs ? new Date(modifiedMs).toISOString() : undefined,
    };
    const body = readWhole(folder, name, facts);
    const contentType = contentTypeFor(name) ?? "application/octet-stream";
    try {
      await this.#ledger.store(name, versionOf(facts), [{ body, contentType, properties }]);
    } finally {
      await body.return(undefined);
    }
  }

  async #clearAway(folder: Folder, name: string): Promise<void> {
    if (this.#settings.delete) return folder.remove(name);
    const { moveTo = "done" } = this.#settings;
    await folder.makeFolder(moveTo);
    const time = new Date(this.#context.scheduler.now()).toISOString().replace(/[-:]|\.\d+/g, "");
    let free = name;
    for (let copy = 1; await folder.look(posix.join(moveTo, free)); copy++) {
      free = tagged(name, copy === 1 ? time : `${time}-${copy}`);
    }
    await folder.rename(name, posix.join(moveTo, free));
  }
}

/** Fails at its end if the file has changed meanwhile, so that nothing of it is stored. */
async function* readWhole(folder: Folder, name: string, facts: FileFacts): AsyncGenerator<Uint8Array> {
  let sizeBytes = 0;
  for await (const piece of folder.read(name)) {
    sizeBytes += piece.length;
    yield piece;
  }
  const isSame = sizeBytes === facts.sizeBytes && versionOf(await folder.look(name)) === versionOf(facts);
  if (!isSame) throw new Error("It changed while it was being read");
}

function versionOf(facts: FileFacts | undefined): string {
  return facts === undefined ? "gone" : `${facts.sizeBytes}@${facts.modifiedMs ?? ""}`;
}
