import type { Body } from "../../message/content.ts";
import { BrokerError } from "../../message/errors.ts";
import { plainBody } from "../../message/js-values.ts";
import { encodeText } from "../../message/text.ts";

export function streamOf(body: Body): ReadableStream<Uint8Array> {
  const content = plainBody(body) ?? "";
  if (typeof content !== "string" && !(content instanceof Uint8Array)) {
    throw new BrokerError(
      "INVALID_MESSAGE",
      `Only text and bytes can be read as a stream, and this is a ${body.kind}.`,
    );
  }
  return new ReadableStream({
    start(controller) {
      if (content.length > 0) controller.enqueue(typeof content === "string" ? encodeText(content) : content);
      controller.close();
    },
  });
}
