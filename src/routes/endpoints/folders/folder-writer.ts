import pLimit from "p-limit";
import type { WritingSettings } from "../../../config/routes/folder-schema.ts";
import type { Timer } from "../../../core/api/index.ts";
import { quote } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import { piecesOf } from "../../content.ts";
import { RouteFailure } from "../../failure.ts";
import { contentTypeOf } from "../content-type.ts";
import type { Handover, Sink, TargetContext } from "../endpoint.ts";
import { causeOf } from "../server-address.ts";
import { checkedName, endingFor, tagged } from "./file-names.ts";
import type { Folder, Place } from "./folder.ts";

const IDLE_MS = 2000;

/** Writes each message as a file, which has its name only once it is whole. */
export class FolderWriter implements Sink {
  readonly #place: Place;
  readonly #context: TargetContext;
  readonly #ifExists: WritingSettings["ifExists"];
  readonly #chooseName: ((message: Message) => Promise<unknown>) | undefined;
  /** They share a connection, and two that chose one name must not both find it free. */
  readonly #oneAtATime = pLimit(1);
  #folder: Folder | undefined;
  #idle: Timer | undefined;

  constructor(place: Place, { name, ifExists }: WritingSettings, context: TargetContext) {
    this.#place = place;
    this.#context = context;
    this.#ifExists = ifExists;
    this.#chooseName = name === undefined ? undefined : context.compileValue(name);
  }

  async deliver(message: Message, { id }: Handover): Promise<undefined> {
    const name = this.#chooseName
      ? checkedName(await this.#chooseName(message))
      : `${id}.${endingFor(contentTypeOf(message))}`;
    await this.#oneAtATime(async () => {
      this.#idle?.cancel();
      try {
        if (this.#folder?.isLost) this.#disconnect();
        this.#folder ??= await this.#place.open(this.#context.signal);
        await this.#write(this.#folder, message, name, id);
        this.#idle = this.#context.scheduler.after(IDLE_MS, () => this.#disconnect());
      } catch (error) {
        this.#disconnect();
        throw new RouteFailure(`${quote(name)} cannot be written in ${this.#place.label}: ${causeOf(error)}.`);
      }
    });
  }

  async #write(folder: Folder, message: Message, name: string, id: string): Promise<void> {
    // The same on every attempt, so the next one clears up after a crash.
    const temporary = `.${id}.tmp`;
    try {
      await folder.write(temporary, piecesOf(message));
      await folder.rename(temporary, await this.#finalName(folder, name, id));
    } catch (error) {
      await folder.remove(temporary).catch(() => {});
      throw error;
    }
  }

  // A name with the id in it can only be that of an earlier attempt at this message.
  async #finalName(folder: Folder, name: string, id: string): Promise<string> {
    const mayReplace = this.#chooseName === undefined || this.#ifExists === "replace";
    if (mayReplace || (await folder.look(name)) === undefined) return name;
    if (this.#ifExists === "fail") throw new Error("A file of that name is there already");
    return tagged(name, id);
  }

  #disconnect(): void {
    this.#folder?.close();
    this.#folder = undefined;
  }
}
