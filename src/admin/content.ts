import type { LargeBodyWriter, Session } from "../core/api/index.ts";
import { ByteWriter } from "../message/byte-writer.ts";
import type { Body } from "../message/content.ts";
import { LARGE_BODY_BYTES, type LargeBody } from "../message/large-body.ts";
import { decodeText } from "../message/text.ts";
import { Utf8Check } from "../transport/utf8-check.ts";
import type { Content } from "./operation.ts";

// Forms are among them because `curl -d` calls whatever it sends one.
const TEXTUAL = /^(?:text\/|application\/(?:[^;]*\+)?(?:json|xml|yaml|x-ndjson|x-www-form-urlencoded)\s*(?:;|$))/i;
const OTHER_CHARSET = /;\s*charset=(?!"?(?:utf-?8|us-ascii)\b)/i;

export interface ReadContent {
  /** Empty if there is a large one. */
  readonly body: Body;
  readonly large: LargeBody | undefined;
}

/** Reads a body into memory or, once it proves large, into the store. If this throws, closing the session clears up. */
export async function readContent(
  content: Content | undefined,
  session: Pick<Session, "beginLargeBody">,
  signal: AbortSignal,
): Promise<ReadContent> {
  const type = content?.type ?? "";
  const utf8 = TEXTUAL.test(type) && !OTHER_CHARSET.test(type) ? new Utf8Check() : undefined;
  const gathered = new ByteWriter();
  let writer: LargeBodyWriter | undefined;
  let wake = (): void => {};
  const stopWaiting = (): void => wake();

  for await (const piece of content?.pieces ?? []) {
    signal.throwIfAborted();
    utf8?.add(piece);
    if (writer === undefined) {
      gathered.bytes(piece);
      if (gathered.length <= LARGE_BODY_BYTES) continue;
      writer = session.beginLargeBody(() => wake());
    }
    const hasRoom = writer.write(gathered.length > 0 ? gathered.written() : piece);
    gathered.reset();
    if (!hasRoom) {
      // Only for as long as it waits: a route's signal outlasts any number of bodies.
      signal.addEventListener("abort", stopWaiting);
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
      signal.removeEventListener("abort", stopWaiting);
      signal.throwIfAborted();
    }
  }
  signal.throwIfAborted();
  const bytes = gathered.written();
  const body = utf8?.isUtf8
    ? ({ kind: "text", text: decodeText(bytes) } as const)
    : ({ kind: "bytes", bytes } as const);
  return { body, large: writer?.finish(body.kind) };
}
