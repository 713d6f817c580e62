import { BrokerError } from "../../message/errors.ts";
import { Link } from "../amqp/link.ts";
import type { WaitOptions } from "../api/client.ts";
import type { ReceiveOptions, Subscription } from "../api/destinations.ts";
import type { Message } from "../api/message.ts";
import { checkOptions } from "../arguments.ts";
import type { Line } from "../line.ts";
import { unlessAborted } from "../promises.ts";
import { parseWait } from "../time.ts";
import { MessageLoop, type OpenedLoop } from "./message-loop.ts";
import { lookupRequest } from "./source.ts";

export class TopicSubscription implements Subscription {
  readonly #loop: OpenedLoop;
  readonly #durable: string | undefined;
  readonly #line: Line;

  constructor(loop: OpenedLoop, durable: string | undefined, line: Line) {
    this.#line = line;
    this.#loop = loop;
    this.#durable = durable;
  }

  [Symbol.asyncIterator](): AsyncIterator<Message> {
    return new MessageLoop(() => this.#loop);
  }

  async receive(options: ReceiveOptions = {}): Promise<Message | undefined> {
    const { timeout = 0, signal } = checkOptions(options);
    const { receiver } = this.#loop;
    if (!receiver.isUsable) throw receiver.failure ?? closed();
    return receiver.take(parseWait(timeout), signal);
  }

  close(): Promise<void> {
    return this.#loop.receiver.stop();
  }

  unsubscribe({ signal }: WaitOptions = {}): Promise<void> {
    return unlessAborted(this.#unsubscribe(signal), signal);
  }

  async #unsubscribe(signal: AbortSignal | undefined): Promise<void> {
    const { receiver } = this.#loop;
    await receiver.stop();
    if (this.#durable === undefined) return;
    receiver.abandonHeld();
    await receiver.detachIfDone();
    const { main } = (await this.#line.ready(signal)).sessions;
    const lookup = new Link(main, lookupRequest(main, this.#durable));
    await lookup.attached;
    await lookup.detach(true);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function closed(): BrokerError {
  return new BrokerError("CLOSED", "The subscription has been closed.");
}
