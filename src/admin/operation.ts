import * as z from "zod";
import type { Bridges } from "../bridges/bridges.ts";
import type { LiveConfig } from "../config/live/live-config.ts";
import type { Access, Action, Resource, Session, SessionListener } from "../core/api/index.ts";
import type { Core } from "../core/core.ts";
import type { Slices } from "../core/inspect/slices.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { MessageFormat } from "../message/content.ts";
import type { Network } from "../network/network.ts";
import type { Routes } from "../routes/routes.ts";
import type { Security } from "../security/security.ts";
import type { Group } from "../store/group.ts";
import { flag } from "./fields.ts";
import type { Jobs } from "./jobs.ts";
import type { Leases } from "./leases.ts";

/** One row of the table. It says all that HTTP, the OpenAPI document and the command line need to offer it. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  /** As in `queues.purge`. */
  readonly name: string;
  readonly summary: string;
  readonly permission: Need<z.output<Input>>;
  /** Fields of the input that must stay out of the audit log. */
  readonly secretFields?: readonly string[];
  /** Whether it changes something, and so is answered only once that is durable. */
  readonly changes: boolean;
  /** Whether that is done in slices: as a job, which can be watched, cancelled, and left to run in the background. */
  readonly isJob?: boolean;
  /** Each field accepts text, since a URL and a command line have nothing else. */
  readonly input: Input;
  readonly output: Output;
  /** Whether a message's body comes with the input. */
  readonly takesContent?: boolean;
  /** Whether its fields may also come in a body of JSON, as secret ones must. */
  readonly takesJson?: boolean;
  /** The media type of an answer that is not JSON. The output is then a `Download`, except for an `EVENT_STREAM`. */
  readonly downloadType?: string;
  /** Fields named in the path, as `{name}`, come from there, and the others from the query. */
  readonly http: {
    readonly method: (typeof METHODS)[number];
    readonly path: string;
    /** By field: the request header that gives it. */
    readonly headers?: Readonly<Record<string, string>>;
  };
  readonly cli?: CommandSpelling<z.output<Output>>;
  handle(input: z.output<Input>, call: Call): z.output<Output> | Promise<z.output<Output>>;
}

/** What HTTP and the OpenAPI document need to know of an operation. */
export type Route<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> = Omit<
  Operation<Input, Output>,
  "permission" | "changes" | "cli" | "handle"
>;

export type Need<Input> =
  /** To manage everything in the default virtual host: for what concerns them all. */
  | "broker"
  /** To manage everything in the virtual host. */
  | "vhost"
  /** The handler shows only what the caller may browse. A stranger with no login may not ask. */
  | "filtered"
  /** The handler works through a session, which checks for itself. It is no admin action. */
  | "session"
  | { of(input: Input): readonly (readonly [Action, Resource])[] };

/** The handler makes the checks that the same request would get over AMQP 0-9-1. */
export const AS_OVER_AMQP: Need<unknown> = { of: () => [] };

/** For an operation on the destination in its input's `name`. */
export function onName(action: Action): Need<{ readonly name: Resource }> {
  return { of: ({ name }) => [[action, name]] };
}

/** The fields in the HTTP path are the command's arguments, and the others its flags. */
export interface CommandSpelling<Output> {
  readonly command: readonly [noun: string, verb?: string];
  /** For a paged list: the fields of its items that a table shows. */
  readonly columns?: readonly string[];
  /** An argument that is no field, and is given to `gather`. */
  readonly argument?: { readonly name: string; readonly description: string };
  /** Fields that get no flag, because `gather` finds them. */
  readonly gathered?: readonly string[];
  /** Flags with no value that are for `gather` alone, each with its help. */
  readonly switches?: Readonly<Record<string, string>>;
  /** Turns what was typed into the operation's fields, where that takes more than passing it on. */
  gather?(typed: Record<string, unknown>): Promise<Record<string, unknown>>;
  /** For an answer that reads better than as a list of its fields. */
  format?(output: Output): string | Promise<string>;
  /** For a change: the sentence that reports it. */
  report?(output: Output): string;
}

export interface Content {
  /** The body, which is read from its sender only as fast as these are taken. */
  readonly pieces: AsyncIterable<Uint8Array>;
  readonly type: string | undefined;
}

/** Each piece is valid until the next is asked for. No work is done before the first is. */
export type Download = { readonly pieces: AsyncIterable<Uint8Array> };

export const download = z.object({ pieces: z.custom<Download["pieces"]>() });

/** The handler of such an answer writes to `Call.events`, and ends only by failing. */
export const EVENT_STREAM = "text/event-stream";

export interface StreamedEvent {
  readonly id?: string | undefined;
  readonly data: object;
}

export interface EventSink {
  /** Tells the caller that the stream has begun. */
  open(drained: () => void): void;
  /** After `false`, no more should be sent until `drained`. */
  send(event: StreamedEvent): boolean;
}

/** The parts of a recovered broker that operations work on. */
export interface Managed {
  readonly core: Core;
  readonly security: Security;
  readonly config: LiveConfig;
  readonly bridges: Bridges;
  readonly jobs: Jobs;
  readonly leases: Leases;
  readonly group: Group;
  readonly network: Network;
  readonly routes: Routes;
  /** How a message that came in no protocol's form is stored. */
  readonly format: MessageFormat;
  backup(): AsyncIterable<Uint8Array>;
}

/** What a handler works with. */
export interface Call extends Managed {
  readonly host: VirtualHost;
  /** The caller's, in that virtual host. */
  readonly access: Access;
  accessTo(vhost: string): Access;
  readonly slices: Slices;
  /** Aborted when the caller has gone, or the broker stops. */
  readonly signal: AbortSignal;
  readonly content: Content | undefined;
  readonly events: EventSink | undefined;
  /** An ordinary session, as the caller. */
  openSession(listener: SessionListener): Promise<Session>;
}

/** Checks the handler against its schemas. */
export function operation<Input extends z.ZodObject, Output extends z.ZodObject>(
  row: Operation<Input, Output>,
): Operation {
  if (!row.isJob) return row;
  const background = flag.optional().describe("answer at once with a job, which goes on by itself");
  return { ...(row as Operation), input: row.input.extend({ background }) };
}

export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"] as const;
export const API_ROOT = "/api/v1";
export const PATH_FIELD = /\{(\w+)\}/g;

export function pathFieldsOf({ http }: Route): string[] {
  return [...http.path.matchAll(PATH_FIELD)].map(([, field]) => field as string);
}
