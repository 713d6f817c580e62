import type { Departure } from "../../core/api/index.ts";
import { Deque } from "../../message/deque.ts";
import { ChannelOutput } from "./channel-output.ts";
import { copyFrame, type Frame } from "./codec/frames.ts";
import { closeArguments, methodIdOf } from "./codec/method-codec.ts";
import { METHODS } from "./codec/methods.ts";
import { asReply, type ReplyError } from "./codec/reply.ts";
import { Commands } from "./commands.ts";
import type { ChannelLink, Link } from "./link.ts";

const CLOSE = METHODS["channel.close"].id;
const CLOSE_OK = METHODS["channel.close-ok"].id;
const PUBLISH = METHODS["basic.publish"].id;
/** What a frame that waits takes besides its payload. */
const WAITING_OVERHEAD_BYTES = 256;

/** One channel's life. It takes its frames strictly in order, so those behind an answer that is not ready wait. */
export class Channel implements ChannelLink {
  readonly link: Link;
  readonly output: ChannelOutput;
  /** Of the frames that wait. */
  backlogBytes = 0;
  readonly #commands: Commands;
  readonly #onGone: () => void;
  readonly #waiting = new Deque<Frame>();
  readonly #afterAnswer: (() => void)[] = [];
  /** `failed` lasts from our `channel.close` to the client's answer. */
  #state: "open" | "failed" | "closed" = "open";
  #isSuspended = false;
  #isHandling = false;
  /** The client's `channel.close` waits for its large publishes. */
  #isCloseDue = false;
  #onIdle: (() => void) | undefined = undefined;

  constructor(link: Link, number: number, onGone: () => void) {
    this.link = link;
    this.output = new ChannelOutput(link, number, () => this.#commands.outputHasRoom());
    this.#commands = new Commands(this);
    this.#onGone = onGone;
  }

  receive(frame: Frame): void {
    if (!this.#isSuspended) {
      this.#handle(frame);
      return;
    }
    this.#waiting.push(copyFrame(frame));
    this.backlogBytes += frame.end - frame.start + WAITING_OVERHEAD_BYTES;
    this.link.pressure.watch(this);
  }

  suspend(): (finish: () => void) => void {
    this.#isSuspended = true;
    return (finish) => {
      if (this.#state !== "open") return;
      this.#isSuspended = false;
      finish();
      this.#answered();
      if (!this.#isSuspended) this.#resume();
    };
  }

  afterAnswer(write: () => void): void {
    if (this.#state !== "open") return;
    if (this.#isHandling || this.#isSuspended) this.#afterAnswer.push(write);
    else write();
  }

  fail(error: ReplyError, causeId: number): void {
    if (error.endsConnection) {
      this.link.fail(error, causeId);
      return;
    }
    if (this.#state !== "open") return;
    this.#state = "failed";
    this.#commands.close("interrupted");
    this.output.method("channel.close", closeArguments(error, causeId));
    this.link.context.scheduler.defer(() => this.#resume());
  }

  /** Closes it without a word, once no frame and no large publish waits. */
  windDown(done: () => void): void {
    this.#onIdle = () => {
      this.abort("interrupted");
      done();
    };
    if (!this.#isSuspended) this.#resume();
  }

  abort(departure: Departure): void {
    this.#end(departure);
    this.output.stop();
  }

  #resume(): void {
    this.#isSuspended = false;
    if (this.#isCloseDue && this.#state !== "closed") this.#close(true);
    while (!this.#isSuspended && this.#waiting.length > 0) {
      const frame = this.#waiting.shift() as Frame;
      this.backlogBytes -= frame.end - frame.start + WAITING_OVERHEAD_BYTES;
      this.#handle(frame);
    }
    this.link.pressure.adjust();
    if (this.#isSuspended || this.#onIdle === undefined) return;
    if (this.#commands.hasLargeSends) {
      this.#commands.afterLargeSends(() => {});
      return;
    }
    const onIdle = this.#onIdle;
    this.#onIdle = undefined;
    onIdle();
  }

  #handle(frame: Frame): void {
    if (this.#state === "closed") return;
    const id = methodIdOf(frame);
    if (id === CLOSE && this.#commands.hasLargeSends) {
      this.#closeAfterLargeSends();
    } else if (id === CLOSE || (id === CLOSE_OK && this.#state === "failed")) {
      this.#close(id === CLOSE);
    } else if (this.#state === "open") {
      this.#isHandling = true;
      try {
        this.#commands.handle(frame, id);
      } catch (error) {
        this.fail(asReply(error), id || PUBLISH);
      }
      this.#isHandling = false;
      this.#answered();
    }
  }

  #closeAfterLargeSends(): void {
    // A refusal may fail the channel during the wait, so the client's close takes its turn again afterwards.
    this.#isCloseDue = true;
    this.#commands.afterLargeSends(() => {});
  }

  #close(owesAnswer: boolean): void {
    this.#end("interrupted");
    if (owesAnswer) this.output.method("channel.close-ok");
    this.output.afterBodies(this.#onGone);
  }

  #answered(): void {
    if (this.#afterAnswer.length === 0) return;
    for (const write of this.#afterAnswer.splice(0)) this.afterAnswer(write);
  }

  #end(departure: Departure): void {
    const wasOpen = this.#state === "open";
    this.#state = "closed";
    if (wasOpen) this.#commands.close(departure);
  }
}
