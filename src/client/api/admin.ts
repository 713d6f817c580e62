import type { Duration } from "../../message/units.ts";
import type { WaitOptions } from "./client.ts";
import type { Operations } from "./operations.ts";

export interface AdminOptions extends WaitOptions {
  /** By default it waits for as long as the work takes. */
  readonly timeout?: Duration;
}

type Name = keyof Operations;
type Noun<Full = Name> = Full extends `${infer First}.${string}` ? First : never;

type Method<Of extends Name> = object extends Operations[Of]["input"]
  ? (fields?: Operations[Of]["input"], options?: AdminOptions) => Promise<Operations[Of]["output"]>
  : (fields: Operations[Of]["input"], options?: AdminOptions) => Promise<Operations[Of]["output"]>;

type Offered = { [Of in Name]: Operations[Of] extends { httpOnly: true } ? never : Of }[Name];

/** The admin operations by name, as in `admin.queues.purge({ name: "orders" })`. */
export type Admin = {
  readonly [First in Noun<Offered>]: {
    readonly [Of in Offered as Of extends `${First}.${infer Verb}` ? Verb : never]: Method<Of>;
  };
} & { readonly [Of in Exclude<Offered, `${string}.${string}`>]: Method<Of> };
