import type { Change } from "../ledger/change.ts";
import type { Part } from "../stage.ts";

const REPEATED_NUMBERS = 3;

/** A producer that numbers its sends, and repeats some. A number is remembered exactly if its message was stored. */
export const sequences: Part = {
  prepare({ ledger, random }) {
    const place = ledger.queue("numbered");
    const originals = new Map<number, Change>();
    let newest = REPEATED_NUMBERS;

    return (client) => {
      if (!client.feelsLikeSending(place)) return client.reader(place).work();
      const number = random.oneIn(2) ? ++newest : newest - random.below(REPEATED_NUMBERS);
      const isRepeat = originals.get(number)?.isRuledOut === false;
      const envelope = { sequence: { producer: "numbering", number } };
      const { change } = client.send("numbered", isRepeat ? [] : [place], { envelope });
      if (!isRepeat) originals.set(number, change);
    };
  },
};
