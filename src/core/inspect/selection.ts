import type { Message } from "../../message/message.ts";
import type { Selector } from "../../selector/index.ts";
import type { Entry } from "../entries/entry.ts";
import type { Queue } from "../queue/queue.ts";
import type { Slices } from "./slices.ts";

/** Decoding and storing a message costs far more than the step that a slice counts it as. */
const WEIGHT_PER_TURN = 2 * 2 ** 20;
const WEIGHT_OF_A_MESSAGE = 1024;

/** Which of a queue's messages are meant. All that is given must hold. */
export interface Selection {
  /** A set of states, with a bit for each. */
  readonly states: number;
  readonly from?: number | undefined;
  readonly end?: number | undefined;
  readonly ids?: ReadonlySet<number> | undefined;
  readonly selector?: Selector | undefined;
  readonly only?: ((message: Message) => boolean) | undefined;
}

/** After a promise, the same entry is visited again, if it is still there and still selected. */
export type Step = "next" | "stop" | Promise<unknown>;

export interface Visitor {
  /** Neither the entry nor the message may be kept. */
  visit(entry: Entry, message: Message): Step;
  /** Asked before each message is looked at. */
  hasHadEnough?(): boolean;
}

/** Visits the selected messages in the queue's order. Returns the position at which it stopped early, if it did. */
export async function visitSelected(queue: Queue, slices: Slices, selection: Selection, visitor: Visitor) {
  const { states, ids, selector, only, end = queue.table.nextPosition } = selection;
  let from = selection.from ?? 0;
  let weight = 0;
  let verdict: { position: number; matches: boolean } | undefined;

  const stepAt = (entry: Entry, message: Message): Step => {
    const { position } = entry;
    if (weight > WEIGHT_PER_TURN) {
      weight = 0;
      return slices.giveWay();
    }
    if (visitor.hasHadEnough?.()) return "stop";
    weight += WEIGHT_OF_A_MESSAGE + message.bytes.length;
    if (ids?.has(message.id) === false || only?.(message) === false) return "next";
    const answer = verdict?.position === position ? verdict.matches : selector?.test(message, entry.deliveryCount);
    if (typeof answer !== "object") return answer === false ? "next" : visitor.visit(entry, message);
    return answer.then((matches) => {
      verdict = { position, matches };
    });
  };

  for (;;) {
    let step = "next" as Step;
    await slices.entries(queue, { states, from, end, withMessages: true }, (entry, message) => {
      from = entry.position;
      if (message !== undefined) step = stepAt(entry, message);
      if (step === "next") slices.progress.examined++;
      return step === "next";
    });
    if (step === "next") return undefined;
    if (step === "stop") return from;
    await step;
  }
}
