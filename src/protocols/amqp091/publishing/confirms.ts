import type { ChannelOutput } from "../channel-output.ts";

/** Answers each publish exactly once, in the channel's own numbering. */
export class Confirms {
  readonly #output: ChannelOutput;
  /** How many sends came before `confirm.select`. */
  readonly #offset: number;
  readonly #refused = new Set<number>();
  #answered: number;

  constructor(output: ChannelOutput, sentBefore: number) {
    this.#output = output;
    this.#offset = sentBefore;
    this.#answered = sentBefore;
  }

  refuse(sendNumber: number): void {
    if (sendNumber <= this.#offset) return;
    this.#refused.add(sendNumber);
    this.#output.method("basic.nack", { deliveryTag: sendNumber - this.#offset });
  }

  confirm(through: number): void {
    // An ack must name a publish that is still unanswered, or clients lose count.
    let last = through;
    while (this.#refused.has(last)) last--;
    if (last > this.#answered) {
      this.#output.method("basic.ack", { deliveryTag: last - this.#offset, multiple: last > this.#answered + 1 });
    }
    this.#answered = Math.max(this.#answered, through);
    for (const number of this.#refused) if (number <= through) this.#refused.delete(number);
  }
}
