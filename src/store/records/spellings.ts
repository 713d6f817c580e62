import type { Destination } from "../../message/destination.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import { encodeText } from "../../message/text.ts";

const MAX_REMEMBERED = 4096;

/** A destination, and its key as records have it. */
export interface Spelling {
  readonly destination: Destination;
  readonly bytes: Uint8Array;
}

/** The destinations in recent records, so that messages which alternate between them are not parsed or encoded anew. */
export class Spellings {
  /** Messages come in runs for one destination, so its users try this first. */
  last: Spelling | undefined = undefined;
  readonly #byKey = new Map<string, Spelling>();

  find(key: string, destination?: Destination): Spelling {
    this.last = this.#byKey.get(key) ?? this.#add(destination ?? destinationFromKey(key));
    return this.last;
  }

  #add(destination: Destination): Spelling {
    const spelling = { destination, bytes: encodeText(destination.key) };
    if (this.#byKey.size === MAX_REMEMBERED) this.#byKey.clear();
    this.#byKey.set(destination.key, spelling);
    return spelling;
  }
}
