export interface SeriesShape<Level extends string, Count extends string> {
  readonly stepSeconds: number;
  readonly points: number;
  /** Figures that stay as they are until they are recorded again. */
  readonly levels: readonly Level[];
  /** Figures that add up within a step, and are read as so many a second. */
  readonly counts: readonly Count[];
}

/** The latest figures, a point for each step of time. Nothing need be recorded while nothing happens. */
export class Series<Level extends string, Count extends string> {
  readonly #shape: SeriesShape<Level, Count>;
  /** A row for each point, and one for the step that is under way. */
  readonly #cells: number[];
  readonly #firstStep: number;
  #step: number;

  constructor(shape: SeriesShape<Level, Count>, second: number) {
    this.#shape = shape;
    this.#cells = new Array<number>((shape.points + 1) * (shape.levels.length + shape.counts.length)).fill(0);
    this.#step = Math.floor(second / shape.stepSeconds);
    this.#firstStep = this.#step;
  }

  record(second: number, levels: Readonly<Record<Level, number>>, counts: Readonly<Record<Count, number>>): void {
    this.#advanceTo(second);
    let cell = this.#rowOf(this.#step);
    for (const name of this.#shape.levels) this.#cells[cell++] = levels[name];
    for (const name of this.#shape.counts) (this.#cells[cell++] as number) += counts[name];
  }

  /** The steps that have ended, oldest first; `start` is when the first began, in seconds. */
  read(second: number, maxPoints = this.#shape.points) {
    const { stepSeconds, points, levels, counts } = this.#shape;
    this.#advanceTo(second);
    const first = Math.max(this.#firstStep, this.#step - Math.min(points, maxPoints));
    const column = (index: number, divisor: number): number[] =>
      Array.from({ length: this.#step - first }, (_, point) => {
        return rounded((this.#cells[this.#rowOf(first + point) + index] as number) / divisor);
      });
    const columns = Object.fromEntries([
      ...levels.map((name, index) => [name, column(index, 1)]),
      ...counts.map((name, index) => [name, column(levels.length + index, stepSeconds)]),
    ]) as Record<Level | Count, number[]>;
    return { start: first * stepSeconds, stepSeconds, columns };
  }

  /** So many a second, over all its points. */
  average(second: number, name: Count): number {
    const { stepSeconds, points, levels, counts } = this.#shape;
    this.#advanceTo(second);
    const index = levels.length + counts.indexOf(name);
    let sum = 0;
    for (let back = 1; back <= points; back++) sum += this.#cells[this.#rowOf(this.#step - back) + index] as number;
    return rounded(sum / (points * stepSeconds));
  }

  // After the clock has been set back, all goes into the newest step until time has caught up.
  #advanceTo(second: number): void {
    const { stepSeconds, points, levels, counts } = this.#shape;
    const target = Math.floor(second / stepSeconds);
    const newest = this.#rowOf(this.#step);
    for (let step = Math.max(this.#step + 1, target - points); step <= target; step++) {
      const row = this.#rowOf(step);
      this.#cells.copyWithin(row, newest, newest + levels.length);
      this.#cells.fill(0, row + levels.length, row + levels.length + counts.length);
    }
    this.#step = Math.max(this.#step, target);
  }

  #rowOf(step: number): number {
    const { points, levels, counts } = this.#shape;
    const rows = points + 1;
    return (((step % rows) + rows) % rows) * (levels.length + counts.length);
  }
}

export function rounded(rate: number): number {
  return Math.round(rate * 100) / 100;
}
