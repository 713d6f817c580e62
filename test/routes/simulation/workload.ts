import { checkConfig } from "../../../src/config/check-config.ts";
import { Violation } from "../../../src/drill/ledger/change.ts";
import { Accounts } from "./accounts.ts";

export const OUTPUTS = ["parts", "wholes", "batches", "ordered", "hurried"];
const BATCH_SIZE = 3;
const KEYS = ["a", "b"];

/** Routes that split, aggregate and resequence, the messages for them, and what has to come out. */
export class Workload {
  readonly accounts = new Accounts();
  readonly settings;
  readonly #random;
  /** By key: how many numbers have been drawn, those of them that are still to be sent, and the last to come out. */
  readonly #sequences = new Map(KEYS.map((key) => [key, { drawn: 0, unsent: [], lastOut: 0 }]));
  #names = 0;

  constructor(random, loop) {
    this.#random = random;
    // It ends at some later step, out of turn, and now and then fails.
    const slowly = ({ body }) =>
      new Promise((resolve, reject) => loop.soon(() => (random.oneIn(12) ? reject(new Error("no")) : resolve(body))));
    const [key, by] = [{ property: "key" }, { property: "number" }];
    const retries = { maxDeliveries: "unlimited", redelivery: { delay: "20ms", max: "100ms" } };
    const route = (from, ...steps) => ({ from, steps, ...retries });
    const dedup = { window: "3650d" };
    const narrow = { maxMessages: 1 + random.below(8) };
    this.settings = checkConfig({
      queues: {
        "in.#": { dedup, maxDeliveries: "unlimited" },
        ...Object.fromEntries(OUTPUTS.filter(() => random.oneIn(2)).map((queue) => [queue, narrow])),
        "$routes.*.*.done": random.oneIn(2) ? narrow : {},
      },
      routes: {
        baskets: route(
          "in.baskets",
          { split: ({ body }) => body.items },
          slowly,
          { wireTap: "parts" },
          { aggregate: {} },
          { to: "wholes" },
        ),
        lines: route("in.lines", { aggregate: { key, count: BATCH_SIZE, timeout: "300ms" } }, slowly, {
          to: "batches",
        }),
        numbered: route("in.numbered", {
          multicast: [
            [{ resequence: { key, by, timeout: "3650d" } }, { to: "ordered" }],
            [{ resequence: { key, by, timeout: "100ms" } }, { to: "hurried" }],
          ],
        }),
      },
    });
  }

  draw() {
    const random = this.#random;
    const key = KEYS[random.below(KEYS.length)];
    const kind = random.below(3);
    if (kind === 0) return this.#numbered(key);
    const name = `input${++this.#names}`;
    if (kind === 1) {
      this.accounts.expect("batches", [name]);
      return { queue: "in.lines", name, body: this.#item(name, { key }), properties: { key } };
    }
    const size = 1 + random.below(5);
    const items = Array.from({ length: size }, (_, index) => this.#item(`${name}.${index}`, { size, index }));
    for (const queue of ["parts", "wholes"]) this.accounts.expect(queue, namesOf(items));
    return { queue: "in.baskets", name, body: { items }, properties: {} };
  }

  /** The numbers without which a sequence would wait for ever. */
  *missing() {
    for (const [key, { unsent }] of this.#sequences) while (unsent.length > 0) yield this.#numbered(key);
  }

  cameOut(queue, id, body): void {
    const items = [body].flat();
    if (!this.accounts.note(queue, id, namesOf(items))) return;
    const [first] = items;
    const refuse = (fault) => {
      throw new Violation(`${namesOf(items)} in ${queue} ${fault}`);
    };
    if (queue === "wholes" && (items.length !== first.size || items.some(({ index }, place) => index !== place))) {
      refuse("is not one whole split");
    }
    if (queue === "batches" && (items.length > BATCH_SIZE || items.some(({ key }) => key !== first.key))) {
      refuse("is not one group");
    }
    if (queue === "ordered" && first.number !== ++this.#sequences.get(first.key).lastOut) refuse("is out of order");
  }

  #numbered(key) {
    const sequence = this.#sequences.get(key);
    const { unsent } = sequence;
    if (unsent.length === 0) for (let more = this.#random.below(5); more >= 0; more--) unsent.push(++sequence.drawn);
    const [number] = unsent.splice(this.#random.below(unsent.length), 1);
    const name = `${key}${number}`;
    for (const queue of ["ordered", "hurried"]) this.accounts.expect(queue, [name]);
    // Groups take turns in a queue, which must not disturb the order.
    const properties = { key, number, ...(this.#random.oneIn(2) && { JMSXGroupID: `g${number % 2}` }) };
    return { queue: "in.numbered", name, body: this.#item(name, { key, number }), properties };
  }

  /** Of all sizes, so that a change meets the end of a page at any of its records. */
  #item(name, fields) {
    return { name, ...fields, padding: "x".repeat(this.#random.below(150)) };
  }
}

const namesOf = (items) => items.map(({ name }) => name);
