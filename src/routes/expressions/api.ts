import type { SplitSettings, TransformSettings } from "../../config/routes/data-schema.ts";
import type { Message } from "../../message/message.ts";
import type { Content } from "../content.ts";

/** One of the two languages. */
export interface Query {
  readonly jsonata?: string | undefined;
  readonly xpath?: string | undefined;
  readonly namespaces?: Readonly<Record<string, string>> | undefined;
}

export interface Extras {
  /** JSONata's, beside `$properties` and `$message`. Each is a body, and is parsed as the message's own is. */
  readonly variables?: Readonly<Record<string, Content>>;
}

/**
 * One route's expressions and parsers, which run in a worker that can be ended. Whatever is wrong with a message, and
 * work that takes too long or grows too large, rejects with a final `RouteFailure` that says so.
 */
export interface Evaluator {
  holds(query: Query, message: Message): Promise<boolean>;
  /** JSON, or `undefined` for no match. An XPath gives a node's text, or a list for several nodes. */
  value(query: Query, message: Message, extras?: Extras): Promise<unknown>;
  /** These two read the files that the settings name, and throw `INVALID_CONFIG` for what cannot be used. */
  prepareSplit(settings: Declared<SplitSettings>, setting: string): Promise<(message: Message) => Promise<Content[]>>;
  prepareTransform(
    settings: Declared<TransformSettings>,
    setting: string,
  ): Promise<(message: Message) => Promise<Content>>;
  close(): Promise<void>;
}

/** All but a function, which runs in the broker's own thread. */
export type Declared<Settings> = Exclude<Settings, (...parameters: never[]) => unknown>;
