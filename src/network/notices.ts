// What a broker tells its whole network about itself. A notice travels, and is known, as its JSON text.
import * as z from "zod";
import { destinationFromKey, parseDestination } from "../message/parse-destination.ts";

function accepted(parse: (text: string) => unknown) {
  return z.string().refine((text) => {
    try {
      parse(text);
      return true;
    } catch {
      return false;
    }
  });
}

const key = accepted(destinationFromKey);
const patterns = z.array(accepted(parseDestination)).readonly().optional();

const notice = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("link"),
    to: z.string(),
    /** Different for each connection, and absent while the link is down. */
    connection: z.number().optional(),
    filters: z.array(z.object({ include: patterns, exclude: patterns })).readonly(),
  }),
  z.object({ kind: z.literal("address"), url: z.string() }),
  z.object({
    kind: z.literal("feed"),
    topic: key,
    isDurable: z.boolean(),
    selector: z.string().optional(),
    notFrom: z.string().optional(),
    /** For a named queue that the topic feeds. */
    queue: key.optional(),
  }),
  z.object({
    kind: z.literal("subscription"),
    /** Names it in the whole network. */
    home: z.string(),
    name: z.string(),
    owner: z.string().optional(),
    selects: z.string(),
  }),
  z.object({
    kind: z.literal("demand"),
    /** One of the two. */
    queue: key.optional(),
    home: z.string().optional(),
    selector: z.string().optional(),
  }),
  z.object({ kind: z.literal("temporary"), destination: key }),
]);

export type Notice = z.output<typeof notice>;
export type NoticeOf<Kind extends Notice["kind"]> = Extract<Notice, { kind: Kind }>;

/** One that makes no sense may be a later version's, and is passed on all the same. */
export function readNotice(text: string): Notice | undefined {
  try {
    return notice.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** Whether it is stored, and holds however long its broker is out of reach. */
export function isLasting(notice: Notice | undefined): boolean {
  if (notice?.kind === "feed") return notice.isDurable;
  return notice?.kind === "link" || notice?.kind === "subscription";
}
