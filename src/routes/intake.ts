import { createHash, randomUUID } from "node:crypto";
import { readContent } from "../admin/content.ts";
import { isDurable } from "../core/session/large-send.ts";
import type { IncomingBody, Store } from "../core/store.ts";
import { MAX_KEY_LENGTH } from "../message/controls.ts";
import type { Destination } from "../message/destination.ts";
import type { Message } from "../message/message.ts";
import { asId, type Composer, type Content } from "./content.ts";
import type { Draft } from "./endpoints/endpoint.ts";
import { unlessStopped } from "./state.ts";

/** Makes messages of what an endpoint brings. A large body is in the store, and stays only if `use` posts its message. */
export async function withMessages<Result>(
  drafts: readonly Draft[],
  { store, composer, queue, signal }: { store: Store; composer: Composer; queue: Destination; signal: AbortSignal },
  use: (messages: Message[]) => Promise<Result>,
): Promise<Result> {
  const bodies: IncomingBody[] = [];
  const beginLargeBody = (drained: () => void): IncomingBody => {
    bodies.push(store.beginLargeBody(drained));
    return bodies.at(-1) as IncomingBody;
  };
  try {
    const messages: Message[] = [];
    for (const { body, contentType, properties, id, messageId, user } of drafts) {
      const isWhole = typeof body === "string" || body instanceof Uint8Array;
      const read = isWhole
        ? undefined
        : await readContent({ pieces: body, type: contentType }, { beginLargeBody }, signal);
      const kept = read?.body.kind === "text" ? read.body.text : read?.body.kind === "bytes" ? read.body.bytes : body;
      const content = { body: kept, contentType } as Content;
      const headers = { messageId: asId(id ?? messageId ?? `ID:${randomUUID()}`), userId: user };
      const message = composer.create(queue, { content, properties, headers, large: read?.large });
      if (id !== undefined) message.dedupId = asDedupId(user === undefined ? id : JSON.stringify([user, id]));
      messages.push(message);
    }
    for (const body of bodies) {
      if (!body.isSettled) await unlessStopped(signal, (resolve) => body.whenSettled(resolve));
      isDurable(body, () => {});
    }
    return await use(messages);
  } finally {
    for (const body of bodies) body.abandon();
  }
}

export function asDedupId(key: string): string {
  return key.length > MAX_KEY_LENGTH ? createHash("sha256").update(key).digest("hex") : key;
}
