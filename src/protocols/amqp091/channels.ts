import type { Departure } from "../../core/api/index.ts";
import { BackPressure } from "./back-pressure.ts";
import { Channel } from "./channel.ts";
import type { Frame } from "./codec/frames.ts";
import { methodIdOf, writeMethod } from "./codec/method-codec.ts";
import { METHODS } from "./codec/methods.ts";
import { ReplyError } from "./codec/reply.ts";
import type { Link } from "./link.ts";
import { Routes } from "./routes.ts";

/** The channels of an open connection, and its session. */
export class Channels {
  readonly pressure: BackPressure;
  readonly #link: Link;
  readonly #byNumber = new Map<number, Channel>();

  constructor({
    wire,
    context,
    session,
    agreement,
    fail,
  }: Pick<Link, "wire" | "context" | "session" | "agreement" | "fail">) {
    const usage = { consumers: 0, unfinishedBodyBytes: 0 };
    this.pressure = new BackPressure(wire, context.scheduler, {
      tellsClient: agreement.capabilities.has("connection.blocked"),
      consumes: () => usage.consumers > 0,
    });
    // Not by a spread, whose result has a shape of its own for each connection, and so is slow to read.
    this.#link = {
      wire,
      context,
      session,
      agreement,
      fail,
      usage,
      pressure: this.pressure,
      routes: new Routes(),
      stalled: new Set(),
    };
  }

  receive(frame: Frame): void {
    const channel = this.#byNumber.get(frame.channel);
    if (channel !== undefined) channel.receive(frame);
    else if (methodIdOf(frame) === METHODS["channel.open"].id) this.#open(frame.channel);
    // A client's answer to our close may cross our answer to its own.
    else if (methodIdOf(frame) !== METHODS["channel.close-ok"].id) {
      throw new ReplyError("CHANNEL_ERROR", `Channel ${frame.channel} is not open.`);
    }
  }

  drained(): void {
    const outputs = [...this.#link.stalled];
    this.#link.stalled.clear();
    for (const output of outputs) output.drained();
  }

  /** Calls back once every channel has dealt with the frames that it has, and what they stored is synced. */
  windDown(done: () => void): void {
    let left = this.#byNumber.size + 1;
    const oneEnded = (): void => {
      if (--left === 0) this.#link.session.afterSync(done);
    };
    for (const channel of [...this.#byNumber.values()]) channel.windDown(oneEnded);
    oneEnded();
  }

  close(departure: Departure): void {
    for (const channel of this.#byNumber.values()) channel.abort(departure);
    this.pressure.stop();
    this.#link.session.close(departure);
  }

  #open(number: number): void {
    const { channelMax } = this.#link.agreement;
    if (number > channelMax) {
      throw new ReplyError("NOT_ALLOWED", `Channel ${number} is beyond the agreed channel-max of ${channelMax}.`);
    }
    this.#byNumber.set(number, new Channel(this.#link, number, () => this.#byNumber.delete(number)));
    writeMethod(this.#link.wire.output(), number, "channel.open-ok");
  }
}
