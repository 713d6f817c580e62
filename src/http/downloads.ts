import type { ServerResponse } from "node:http";
import type { Download, Operation } from "../admin/operation.ts";
import { BrokerError } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";
import type { BrokerContext } from "../transport/protocol-service.ts";
import { answerProblem } from "./answers.ts";

/** Of each operation. What concerns the whole broker, as a backup does, is the heavier. */
const MAX_AT_ONCE = { broker: 2, other: 64 };
/** Whatever the bytes are, a browser saves them, and neither shows nor runs them. */
const INERT = {
  "cache-control": "no-store",
  "content-disposition": "attachment",
  "content-security-policy": "default-src 'none'; sandbox",
  "x-content-type-options": "nosniff",
};
// A download keeps disk space from being reclaimed, so its reader has this long to take each slice.
const SLICE_BYTES = 2 ** 20;
const STALLED_MS = 60_000;

/** Answers that are streamed, at the reader's pace. */
export class Downloads {
  readonly #context: BrokerContext;
  readonly #underWay = new Map<ServerResponse, Operation>();

  constructor(context: BrokerContext) {
    this.#context = context;
  }

  /** One that fails breaks off, so that no client takes it for whole. */
  async send(response: ServerResponse, operation: Operation, { pieces }: Download): Promise<void> {
    const limit = operation.permission === "broker" ? MAX_AT_ONCE.broker : MAX_AT_ONCE.other;
    if ([...this.#underWay.values()].filter((other) => other === operation).length >= limit) {
      answerProblem(response, new BrokerError("IN_USE", `${limit} downloads are under way. Wait for one to end.`));
      return;
    }
    this.#underWay.set(response, operation);
    response.writeHead(200, { "content-type": operation.downloadType, ...INERT });
    try {
      for await (const piece of pieces) {
        for (let at = 0; at < piece.length; at += SLICE_BYTES) {
          await this.#write(response, piece.subarray(at, at + SLICE_BYTES));
        }
      }
      response.end();
    } catch (error) {
      response.destroy();
      this.#context.logger.warn("A download was given up", { path: response.req.url, cause: describeError(error) });
    } finally {
      this.#underWay.delete(response);
    }
  }

  stop(): void {
    for (const response of this.#underWay.keys()) response.destroy();
  }

  #write(response: ServerResponse, bytes: Uint8Array): Promise<void> {
    return new Promise((resolve, reject) => {
      const settle = (cause?: string): void => {
        timer.cancel();
        response.off("close", closed);
        if (cause === undefined) resolve();
        else reject(new BrokerError("CLOSED", cause));
      };
      const closed = () => settle("The connection was closed.");
      const timer = this.#context.scheduler.after(STALLED_MS, () => settle("Its reader has stalled."));
      response.once("close", closed);
      response.write(bytes, (error) => (error ? closed() : settle()));
    });
  }
}
