import { ByteWriter } from "../../../message/byte-writer.ts";
import type { BodyReader, LargeBody } from "../../../message/large-body.ts";
import { growthInJava, Recoder } from "../codec/java-text.ts";
import { LENGTH_BYTES } from "../format/body.ts";

/**
 * A frame as far as the end of its large content; `head` is all before the content. The frame starts with its size,
 * and text may grow in Java's encoding, so text is read twice.
 */
export function outgoingBody(head: Uint8Array, large: LargeBody, tailBytes: number): BodyReader {
  const body = large.open();
  const rehearsal = large.kind === "text" ? large.open() : undefined;
  let recoder: Recoder | undefined;
  let hasBegun = false;

  async function begin(): Promise<Uint8Array> {
    let sizeBytes = large.sizeBytes;
    for (let piece = await rehearsal?.read(); piece; piece = await rehearsal?.read()) sizeBytes += growthInJava(piece);
    if (sizeBytes > large.sizeBytes) recoder = Recoder.toJava();
    const out = new ByteWriter();
    out.bytes(head);
    out.uint8(1);
    if (large.kind === "text") out.uint32(LENGTH_BYTES + sizeBytes);
    out.uint32(sizeBytes);
    out.view.setUint32(0, out.length - 4 + sizeBytes + tailBytes);
    return out.written();
  }

  return {
    async read() {
      if (!hasBegun) {
        hasBegun = true;
        return begin();
      }
      const piece = await body.read();
      return piece && (recoder?.next(piece, false) ?? piece);
    },
    close() {
      rehearsal?.close();
      body.close();
    },
  };
}
