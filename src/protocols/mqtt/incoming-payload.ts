import type { LargeBodyWriter } from "../../core/api/index.ts";
import type { LargeBody } from "../../message/large-body.ts";
import { isPlainText } from "../../message/plain-body.ts";
import { Utf8Check } from "../../transport/utf8-check.ts";
import { findProperty, type Properties } from "./codec/properties.ts";
import { declaredKind } from "./format/format.ts";
import type { Link } from "./link.ts";

/** The large payload of the PUBLISH that is arriving, on its way to the store. */
export class IncomingPayload {
  /** The store is behind, and the client is to wait for it. */
  isBackedUp = false;
  readonly #writer: LargeBodyWriter;
  readonly #utf8 = new Utf8Check();

  constructor(link: Link) {
    this.#writer = link.core.beginLargeBody(() => {
      this.isBackedUp = false;
      link.adjustReading();
    });
  }

  write(piece: Uint8Array): void {
    this.#utf8.add(piece);
    if (!this.#writer.write(piece)) this.isBackedUp = true;
  }

  finish(properties: Properties): LargeBody {
    // NULs matter only to a guess, and MQTT's payloads are never guessed at.
    const traits = { isUtf8: () => this.#utf8.isUtf8, hasNul: () => false };
    const isText = isPlainText(traits, findProperty(properties, "contentType"), declaredKind(properties));
    return this.#writer.finish(isText ? "text" : "bytes");
  }

  abandon(): void {
    this.#writer.abandon();
  }
}
