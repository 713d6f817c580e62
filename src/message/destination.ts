export type DestinationKind = "queue" | "topic";

/** `*` in a pattern. */
export const ONE_LEVEL = Symbol("*");
/** `#` in a pattern. */
export const ANY_LEVELS = Symbol("#");
export type Level = string | typeof ONE_LEVEL | typeof ANY_LEVELS;

/** The first level of every temporary destination, so that its address alone says what it is on any protocol. */
export const TEMPORARY_LEVEL = "$temp";

/** A queue, a topic, or a pattern for either. `parseDestination` makes one from text. */
export class Destination {
  readonly kind: DestinationKind;
  readonly levels: readonly Level[];
  /** The levels joined by dots, with a backslash before whatever would otherwise be special. */
  readonly name: string;
  /** `queue:orders`: the same for equal destinations, and different for all others. */
  readonly key: string;
  readonly isPattern: boolean;
  readonly isTemporary: boolean;

  constructor(kind: DestinationKind, levels: readonly Level[]) {
    this.kind = kind;
    this.levels = levels;
    this.name = levels.map((level, index) => printLevel(level, index === levels.length - 1)).join(".");
    this.key = `${kind}:${this.name}`;
    this.isPattern = levels.some((level) => typeof level !== "string");
    this.isTemporary = levels[0] === TEMPORARY_LEVEL;
  }

  toString(): string {
    return this.key;
  }
}

function printLevel(level: Level, isLast: boolean): string {
  if (level === ONE_LEVEL) return "*";
  if (level === ANY_LEVELS) return "#";
  if (level === "*" || level === "#" || (level === ">" && isLast)) return `\\${level}`;
  // Looking first is several times quicker than a replacement that finds nothing.
  return /[\\.,]/.test(level) ? level.replace(/[\\.,]/g, "\\$&") : level;
}
