import type { Destination } from "../../message/destination.ts";
import { decodeString } from "./codec/fields.ts";
import { parseTopic, printTopic } from "./topics.ts";

const MAX_ENTRIES = 32_768;
const MAX_CACHED_LENGTH = 256;

/** Topics in both directions, for all of a broker's connections, so that a message costs no parsing or printing. */
export class TopicCache {
  readonly #destinations = new Map<string, Destination>();
  readonly #spellings = new Map<string, Uint8Array>();

  /** `spelling` has a character for each byte of the topic name. Throws as `parseTopic` does. */
  destinationOf(spelling: string): Destination {
    return (
      this.#destinations.get(spelling) ??
      remember(this.#destinations, spelling, parseTopic(decodeString(Buffer.from(spelling, "latin1"))))
    );
  }

  bytesOf(topic: Destination): Uint8Array {
    return this.#spellings.get(topic.key) ?? remember(this.#spellings, topic.key, Buffer.from(printTopic(topic)));
  }
}

function remember<T>(cache: Map<string, T>, key: string, value: T): T {
  if (cache.size === MAX_ENTRIES) cache.clear();
  if (key.length <= MAX_CACHED_LENGTH) cache.set(key, value);
  return value;
}
