// What is asked of the worker, and what it answers. Only types: code in this folder goes to the worker as text, one
// function at a time, so a function can use nothing else from its file, and imports nothing.
import type { Content } from "../../content.ts";

export interface Input extends Content {
  /** JSONata's `$message`. */
  readonly head?: { readonly properties: object } | undefined;
  readonly variables?: Readonly<Record<string, Content>> | undefined;
}

/** Bodies, in a form that is quick to pass between threads. */
export interface Made {
  readonly bodies: readonly string[];
  readonly contentType: string | undefined;
  /** The places of those that are plain text, whatever the others are. */
  readonly plain?: readonly number[];
}

/** What each tool is given. */
export interface Kit {
  load(library: string): Promise<unknown>;
  /** Throws if the bytes are not text. `advice` ends the complaint. */
  textOf(content: Content, encoding?: string, advice?: string): Promise<string>;
  /** Gives a list's `add`, which throws past the limits on a result. */
  collect(): { readonly bodies: readonly string[]; add(body: string): void };
}
