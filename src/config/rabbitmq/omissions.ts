import { quote } from "../../message/errors.ts";

/** What an import could not carry over. Things that share a cause are listed together. */
export class Omissions {
  readonly #subjectsByCause: Map<string, Set<string>>;
  readonly #place: string;

  constructor(subjectsByCause = new Map<string, Set<string>>(), place = "") {
    this.#subjectsByCause = subjectsByCause;
    this.#place = place;
  }

  /** The same list, for what is in one virtual host. */
  within(vhost: string): Omissions {
    return new Omissions(this.#subjectsByCause, vhost === "/" ? "" : ` in ${quote(vhost)}`);
  }

  note(subject: string, cause: string): void {
    const subjects = this.#subjectsByCause.get(cause) ?? new Set<string>();
    this.#subjectsByCause.set(cause, subjects.add(subject + this.#place));
  }

  lines(): string[] {
    return [...this.#subjectsByCause].flatMap(([cause, subjects]) => [
      `${cause}:`,
      ...[...subjects].map((subject) => `  ${subject}`),
    ]);
  }
}
