import { checkOwnSettings } from "../../../config/check-own-settings.ts";
import { SETTINGS_SPACE_PREFIX, storedSettings } from "../../../core/live/own-settings.ts";
import { DEDUP_SPACE_PREFIX, storedKey } from "../../../core/routing/duplicates.ts";
import { ROUTE_SPACE_PREFIX } from "../../../core/routing/reserved.ts";
import { ASKED_PREFIX } from "../../../core/routing/retained.ts";
import { SEQUENCE_SPACE_PREFIX } from "../../../core/routing/sequences.ts";
import type { Json } from "../../../core/store.ts";
import { HEURISTIC_SPACE_PREFIX } from "../../../core/xa/branch-registry.ts";
import { parseXid, xidToText } from "../../../core/xa/xid.ts";
import type { Body } from "../../../message/content.ts";
import { BrokerError } from "../../../message/errors.ts";
import { LARGE_BODY_BYTES, type LargeBody } from "../../../message/large-body.ts";
import type { Message } from "../../../message/message.ts";
import { POSITION_PROPERTY } from "../../../message/replay-start.ts";
import { parseHash } from "../../../security/password-format.ts";
import { USER_SPACE } from "../../../security/users.ts";
import { compileSelector } from "../../../selector/index.ts";
import type { XPathEvaluator } from "../../../selector/xpath-terms.ts";
import type { Contents, Summary } from "../contents.ts";
import { ID_LEAP, type LogBuilder } from "../log-builder.ts";
import { bodyFromJson, bodyOf } from "./bodies.ts";
import { BodyInParts } from "./body-in-parts.ts";
import type { Line, MessageLine } from "./lines.ts";
import { type Formats, inField, messageFromLine, progressFromLine } from "./message-lines.ts";
import { type Owner, Owners } from "./owners.ts";
import { TopologyImporter } from "./topology-importer.ts";
import { badField, fromBase64 } from "./values.ts";

export interface ImportOptions extends Formats {
  readonly compress: boolean;
  readonly xpath: XPathEvaluator;
}

/** Turns lines into records. */
export class Importer {
  readonly #builder: LogBuilder;
  readonly #options: ImportOptions;
  readonly #owners: Owners;
  readonly #topology: TopologyImporter;
  readonly #now = Date.now();
  #nextId: number;
  /** A new store can take over the ids of the one that was exported: those below this. */
  #keepsIdsBelow = 0;
  #mayKeepIds: boolean;
  #awaitsEnd = false;
  #body: BodyInParts | undefined = undefined;
  #messages = 0;
  #largeBodies = 0;

  constructor(builder: LogBuilder, existing: Contents, isNewStore: boolean, options: ImportOptions) {
    this.#builder = builder;
    this.#options = options;
    this.#nextId = existing.nextId;
    this.#mayKeepIds = isNewStore;
    this.#owners = new Owners(builder, existing, () => this.#nextId++);
    this.#topology = new TopologyImporter(builder, existing, this.#owners);
  }

  async take(line: Line): Promise<void> {
    if (line.type === "part") return this.#takePart(fromBase64(line.base64, "base64"));
    this.#body?.assertWhole();
    if (line.type === "header") {
      this.#takeHeader(line.nextId);
    } else if (line.type === "end") {
      this.#awaitsEnd = false;
    } else if (line.type === "queue") {
      await this.#topology.queue(line);
    } else if (line.type === "exchange") {
      await this.#topology.exchange(line);
    } else if (line.type === "binding") {
      await this.#topology.binding(line);
    } else if (line.type === "settings") {
      const { destination, vhost } = line;
      if (destination.isPattern || destination.isTemporary) throw badField("destination", "must be a plain name");
      const settings = inField("settings", () => checkOwnSettings(destination, line.settings));
      await this.#builder.put(SETTINGS_SPACE_PREFIX + vhost, destination.key, storedSettings(settings));
    } else if (line.type === "inbox") {
      await this.#owners.makeInbox(line);
    } else if (line.type === "subscription") {
      inField("selector", () => compileSelector(line.selector ?? "", this.#options.xpath));
      await this.#owners.subscribe(line);
    } else if (line.type === "duplicate") {
      await this.#builder.put(DEDUP_SPACE_PREFIX + line.vhost, storedKey(line.destination, line.dedupId), line.until);
    } else if (line.type === "producer") {
      await this.#builder.put(SEQUENCE_SPACE_PREFIX + line.vhost, line.name, [line.highest, ...line.gaps.flat()]);
    } else if (line.type === "user") {
      const { name, password, groups, limits } = line;
      if (password !== undefined && !parseHash(password))
        throw badField("password", "must be a hash from posthorn hash-password");
      await this.#builder.put(USER_SPACE, name, { password, groups, limits });
    } else if (line.type === "route-state") {
      const { vhost, route, part, key, value } = line;
      await this.#builder.put(ROUTE_SPACE_PREFIX + vhost, JSON.stringify([route, part, key]), value as Json);
    } else if (line.type === "settled") {
      const xid = inField("xid", () => xidToText(parseXid(line.xid)));
      const { decision, at, owner } = line;
      await this.#builder.put(HEURISTIC_SPACE_PREFIX + line.vhost, xid, { decision, at, owner });
    } else {
      await this.#takeMessage(line);
    }
    this.#mayKeepIds = false;
  }

  async finish(): Promise<Summary> {
    this.#body?.assertWhole();
    this.#assertEnded();
    await this.#builder.setNextId(this.#nextId);
    const count = (type: string) => [...this.#owners.named].filter(({ definition }) => definition.type === type).length;
    const owners = { queues: count("queue"), subscriptions: count("subscription") + count("inbox") };
    return { ...owners, messages: this.#messages, largeBodies: this.#largeBodies };
  }

  #takeHeader(nextId: number | undefined): void {
    this.#assertEnded();
    this.#awaitsEnd = true;
    const keepsIds = this.#mayKeepIds && nextId !== undefined;
    this.#keepsIdsBelow = keepsIds ? nextId : 0;
    if (keepsIds) this.#nextId = nextId + ID_LEAP;
  }

  #assertEnded(): void {
    if (!this.#awaitsEnd) return;
    const cause = 'an export that has a "header" line has no "end" line, so it may be cut short';
    throw new BrokerError("INVALID_MESSAGE", `${cause}. If it is whole, add the line {"type":"end"}`);
  }

  async #takeMessage(line: MessageLine): Promise<void> {
    const { bodyType: kind = "bytes", bodyBytes } = line;
    if (bodyBytes !== undefined) {
      if (line.body !== undefined) throw badField("body", 'cannot stand together with "bodyBytes"');
      if (kind !== "text" && kind !== "bytes") throw badField("bodyType", "must be text or bytes for a body in parts");
      return bodyBytes > LARGE_BODY_BYTES
        ? this.#beginBody(line, kind, bodyBytes)
        : this.#gatherBody(line, kind, bodyBytes);
    }
    const body = bodyFromJson(line.body, line.bodyType);
    if (body.kind === "bytes" && body.bytes.length > LARGE_BODY_BYTES) {
      await this.#beginBody(line, "bytes", body.bytes.length);
      return this.#takePart(body.bytes);
    }
    if (body.kind === "text" && body.text !== null && Buffer.byteLength(body.text) > LARGE_BODY_BYTES) {
      await this.#beginBody(line, "text", Buffer.byteLength(body.text));
      return this.#takePart(Buffer.from(body.text));
    }
    return this.#add(line, body, undefined);
  }

  async #beginBody(line: MessageLine, kind: LargeBody["kind"], sizeBytes: number): Promise<void> {
    const { blobs } = this.#builder.log;
    const id = this.#nextId++;
    await this.#add(line, bodyOf(kind, new Uint8Array(0)), { id, kind, sizeBytes, open: () => blobs.open(id) });
    this.#body = new BodyInParts(blobs.create(id, { durable: true, compress: this.#options.compress }), sizeBytes);
    this.#largeBodies++;
  }

  /** For one that comes in parts, but is not large. */
  async #gatherBody(line: MessageLine, kind: LargeBody["kind"], sizeBytes: number): Promise<void> {
    // So that a mistake is reported with this line's number.
    await this.#owners.of(line);
    messageFromLine(line, { kind: "empty" }, this.#options, this.#now);
    const parts: Uint8Array[] = [];
    const append = async (part: Uint8Array) => void parts.push(part);
    const finish = () => this.#add(line, bodyOf(kind, Buffer.concat(parts)), undefined);
    this.#body = new BodyInParts({ append, finish }, sizeBytes);
  }

  async #takePart(bytes: Uint8Array): Promise<void> {
    if (this.#body === undefined) throw badField("type", 'is "part", but no message before it awaits more of its body');
    if (await this.#body.append(bytes)) this.#body = undefined;
  }

  async #add(line: MessageLine, body: Body, large: LargeBody | undefined): Promise<void> {
    const owner = await this.#owners.of(line);
    let message = messageFromLine(line, body, this.#options, this.#now);
    message.id = this.#keptOrNew(line.id);
    message.large = large;
    const { type } = owner.definition;
    if (type === "scheduled" || type === "retained") message.deliverAt ||= this.#now;
    if (type === "retained") message = this.#retained(message, line, owner);
    // An inbox's notes may name its messages by their positions.
    if (type === "inbox") owner.nextPosition = Math.max(owner.nextPosition, line.position ?? 0);

    const place = { table: owner, position: owner.nextPosition++ };
    await this.#builder.addMessage(message, place);
    const progress = progressFromLine(line, message);
    if (progress) await this.#builder.update({ ...place, ...progress });
    this.#messages++;
  }

  /** A retained message is filed under its topic, at a position that is an id, which a history's messages carry. */
  #retained(message: Message, { position, bySender }: MessageLine, owner: Owner): Message {
    owner.nextPosition = this.#keptOrNew(position && position >= owner.nextPosition ? position : undefined);
    message.lastValueKey = (bySender ? ASKED_PREFIX : "") + message.destination.key;
    message.group = undefined;
    if (!message.headers.properties.has(POSITION_PROPERTY)) return message;
    return message.annotated(new Map([[POSITION_PROPERTY, { type: "long", value: BigInt(owner.nextPosition) }]]));
  }

  #keptOrNew(id: number | undefined): number {
    return id !== undefined && id < this.#keepsIdsBelow ? id : this.#nextId++;
  }
}
