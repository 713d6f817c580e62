import type { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import { findProperty } from "./codec/properties.ts";
import type { Publish } from "./codec/publish.ts";
import { MqttError, protocolError, REASON } from "./codec/reasons.ts";
import { MAX_TOPIC_ALIASES } from "./limits.ts";
import type { TopicCache } from "./topic-cache.ts";

/** Where one connection's PUBLISH packets go. Its aliases end with it [MQTT-3.3.2-7]. */
export class IncomingTopics {
  readonly #cache: TopicCache;
  #aliases: Map<number, Destination | BrokerError> | undefined = undefined;
  #lastSpelling = "";
  #last: Destination | undefined = undefined;

  constructor(cache: TopicCache) {
    this.#cache = cache;
  }

  /** Throws as `parseTopic` does. */
  destinationOf(publish: Publish): Destination {
    const alias = findProperty(publish.properties, "topicAlias");
    if (alias !== undefined) return this.#byAlias(alias, publish);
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

  #byAlias(alias: number, publish: Publish): Destination {
    if (alias === 0 || alias > MAX_TOPIC_ALIASES) {
      // [MQTT-3.3.2-8] [MQTT-3.3.2-9]
      throw new MqttError(REASON.topicAliasInvalid, `The topic alias ${alias} is not from 1 to ${MAX_TOPIC_ALIASES}.`);
    }
    this.#aliases ??= new Map();
    if (publish.topicEnd > publish.topicStart) this.#aliases.set(alias, this.#meaningOf(publish)); // [MQTT-3.3.2-12]
    const meaning = this.#aliases.get(alias);
    if (meaning === undefined) throw protocolError(`The topic alias ${alias} has not been set on this connection.`);
    if (meaning instanceof BrokerError) throw meaning;
    return meaning;
  }

  /** A name that is refused still replaces the alias's last, or later messages would go to the wrong topic. */
  #meaningOf(publish: Publish): Destination | BrokerError {
    try {
      return this.#cache.destinationOf(spellingOf(publish));
    } catch (error) {
      if (error instanceof BrokerError) return error;
      throw error;
    }
  }
}

function spellingOf({ bytes, topicStart, topicEnd }: Publish): string {
  const buffer = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return buffer.toString("latin1", topicStart, topicEnd);
}
