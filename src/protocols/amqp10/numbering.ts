// For Posthorn's own client, which repeats what was unanswered when it reconnects.
import { MAX_KEY_LENGTH } from "../../message/controls.ts";
import type { Sequence } from "../../message/message.ts";
import type { Value } from "../../message/value.ts";
import { invalidField } from "./codec/amqp-error.ts";
import { COMMIT_NUMBER, COMMIT_SLOT, PRODUCER } from "./codec/extensions.ts";
import { integerOf, namedEntriesOf, textOf } from "./codec/field-types.ts";
import type { Attach } from "./codec/performatives.ts";
import type { Sections } from "./codec/sections.ts";

const ZERO = 0x30;
const HYPHEN = 0x2d;
const MAX_DIGITS = 15;

export function producerOf({ properties }: Attach): string | undefined {
  return nameIn(properties?.get(PRODUCER), PRODUCER);
}

/** The digits after the last hyphen of the message id that ends here, if that is how it ends. */
export function numberBefore(bytes: Uint8Array, idEnd: number): number | undefined {
  let number = 0;
  for (let digits = 0, worth = 1; digits <= MAX_DIGITS && digits < idEnd; digits++, worth *= 10) {
    const byte = bytes[idEnd - 1 - digits] as number;
    if (byte === HYPHEN) return number > 0 ? number : undefined;
    if (byte < ZERO || byte > ZERO + 9) break;
    number += (byte - ZERO) * worth;
  }
  return undefined;
}

export function commitMarkOf(sections: Sections): Sequence | undefined {
  const properties = namedEntriesOf(sections.get("application-properties"));
  const producer = nameIn(properties.get(COMMIT_SLOT), COMMIT_SLOT);
  if (producer === undefined) return undefined;
  const number = integerOf(properties.get(COMMIT_NUMBER)) ?? 0;
  if (number < 1 || number >= 10 ** MAX_DIGITS) throw invalidField(`${COMMIT_NUMBER} must be a whole number from 1.`);
  return { producer, number };
}

function nameIn(value: Value | undefined, field: string): string | undefined {
  const name = textOf(value);
  if (value === undefined || (name !== undefined && name.length <= MAX_KEY_LENGTH)) return name;
  throw invalidField(`${field} must be text of at most ${MAX_KEY_LENGTH} characters.`);
}
