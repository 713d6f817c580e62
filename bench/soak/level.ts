export interface Gauges {
  readonly residentMiB: number;
  readonly diskMB: number;
  readonly descriptors: number;
  readonly confirmP99Ms: number;
  readonly deliveryP99Ms: number;
}

interface Rule {
  readonly gauge: keyof Gauges;
  readonly title: string;
  readonly factor: number;
  readonly plus: number;
}

const RULES: readonly Rule[] = [
  { gauge: "residentMiB", title: "Resident memory, MiB", factor: 1.1, plus: 0 },
  // One segment of the journal.
  { gauge: "diskMB", title: "Data folder, MB", factor: 1.1, plus: 34 },
  { gauge: "descriptors", title: "Open descriptors", factor: 1, plus: 5 },
  { gauge: "confirmP99Ms", title: "p99 to confirm, ms", factor: 1.5, plus: 2 },
  { gauge: "deliveryP99Ms", title: "p99 to delivery, ms", factor: 1.5, plus: 2 },
];

export interface Level {
  readonly title: string;
  /** The median of each quarter's samples. */
  readonly quarters: readonly number[];
  readonly highest: number;
  readonly allowed: number;
  readonly isLevel: boolean;
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** Compares the last quarter with the second. The first is left to caches that fill and code that is compiled. */
export function judgeLevels(samples: readonly Gauges[]): Level[] {
  return RULES.map(({ gauge, title, factor, plus }) => {
    const values = samples.map((sample) => sample[gauge]);
    const quarterOf = (i: number) => values.slice((i * values.length) / 4, ((i + 1) * values.length) / 4);
    const quarters = [0, 1, 2, 3].map((i) => median(quarterOf(i)));
    const [, second = Number.NaN, , last = Number.NaN] = quarters;
    const allowed = second * factor + plus;
    return { title, quarters, highest: Math.max(...values), allowed, isLevel: last <= allowed };
  });
}
