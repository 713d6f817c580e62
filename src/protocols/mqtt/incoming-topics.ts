import type { Destination } from "../../message/destination.ts";
import { findProperty } from "./codec/properties.ts";
import type { Publish } from "./codec/publish.ts";
import { MqttError, protocolError, REASON } from "./codec/reasons.ts";
import { MAX_TOPIC_ALIASES } from "./limits.ts";
import type { TopicCache } from "./topic-cache.ts";

/** Where one connection's PUBLISH packets go. Its aliases end with it [MQTT-3.3.2-7]. */
export class IncomingTopics {
  readonly #cache: TopicCache;
  #aliases: Map<number, string> | undefined = undefined;
  #lastSpelling = "";
  #last: Destination | undefined = undefined;

  constructor(cache: TopicCache) {
    this.#cache = cache;
  }

  /** Throws as `parseTopic` does. */
  destinationOf(publish: Publish): Destination {
    const alias = findProperty(publish.properties, "topicAlias");
    if (alias !== undefined) return this.#cache.destinationOf(this.#spellingByAlias(alias, publish));
    if (this.#last === undefined || !this.#isLast(publish)) {
      const spelling = spellingOf(publish);
      this.#last = this.#cache.destinationOf(spelling);
      this.#lastSpelling = spelling;
    }
    return this.#last;
  }

  #isLast({ bytes, topicStart, topicEnd }: Publish): boolean {
    const spelling = this.#lastSpelling;
    if (topicEnd - topicStart !== spelling.length) return false;
    // From the end, where topics differ most.
    for (let index = spelling.length - 1; index >= 0; index--) {
      if (bytes[topicStart + index] !== spelling.charCodeAt(index)) return false;
    }
    return true;
  }

  #spellingByAlias(alias: number, publish: Publish): string {
    if (alias === 0 || alias > MAX_TOPIC_ALIASES) {
      // [MQTT-3.3.2-8] [MQTT-3.3.2-9]
      throw new MqttError(REASON.topicAliasInvalid, `The topic alias ${alias} is not from 1 to ${MAX_TOPIC_ALIASES}.`);
    }
    this.#aliases ??= new Map();
    if (publish.topicEnd > publish.topicStart) this.#aliases.set(alias, spellingOf(publish)); // [MQTT-3.3.2-12]
    const spelling = this.#aliases.get(alias);
    if (spelling === undefined) throw protocolError(`The topic alias ${alias} has not been set on this connection.`);
    return spelling;
  }
}

function spellingOf({ bytes, topicStart, topicEnd }: Publish): string {
  const buffer = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return buffer.toString("latin1", topicStart, topicEnd);
}
