import { BrokerError, quote } from "../../message/errors.ts";
import { encodeText } from "../../message/text.ts";
import {
  AMQP_HEADER,
  AmqpError,
  type SaslFrame,
  writeFrame,
  writeSaslFrame,
} from "../../protocols/amqp10/codec/index.ts";
import type { Endpoint } from "../transport/endpoint.ts";
import type { Outbox } from "./outbox.ts";
import { MAX_CHANNEL } from "./sessions.ts";

export const MAX_FRAME_BYTES = 1024 * 1024;

export interface HandshakeOptions {
  readonly containerId: string;
  readonly vhost: string | undefined;
  readonly heartbeatMs: number;
}

/** Logs in, and then sends `open`. Its methods throw what the user is to be told. */
export class Handshake {
  readonly #endpoint: Endpoint;
  readonly #options: HandshakeOptions;
  readonly #outbox: Outbox;
  readonly #afterOpen: () => void;

  constructor(endpoint: Endpoint, options: HandshakeOptions, outbox: Outbox, afterOpen: () => void) {
    this.#endpoint = endpoint;
    this.#options = options;
    this.#outbox = outbox;
    this.#afterOpen = afterOpen;
  }

  protocolHeader(layer: string): void {
    if (layer === "unsupported") throw new AmqpError("amqp:not-implemented", "It speaks another version of AMQP.");
  }

  saslFrame(frame: SaslFrame): void {
    if (frame.kind === "sasl-mechanisms") this.#logIn(frame.saslServerMechanisms);
    else if (frame.kind !== "sasl-outcome") throw new AmqpError("amqp:illegal-state", `It sent ${frame.kind}.`);
    else if (frame.code === "ok") this.#open();
    else if (frame.code === "auth") throw this.#wrongLogin();
    else throw this.refusal(new BrokerError("CONNECTION_FAILED", "It could not check the login. Its log says why."));
  }

  refusal({ code, message }: BrokerError): BrokerError {
    return new BrokerError(code, `Refused by ${this.#endpoint.description}: ${message}`);
  }

  #logIn(offered: readonly string[]): void {
    const { login } = this.#endpoint;
    const withoutPassword = offered.includes("EXTERNAL") ? "EXTERNAL" : "ANONYMOUS";
    const mechanism = login === undefined ? withoutPassword : "PLAIN";
    if (!offered.includes(mechanism)) {
      if (login === undefined) throw this.#wrongLogin();
      throw this.refusal(new BrokerError("UNAUTHORIZED", `It takes no passwords, only ${quote(offered.join(", "))}.`));
    }
    const initialResponse = encodeText(login === undefined ? "" : `\0${login.user}\0${login.password}`);
    writeSaslFrame(this.#outbox.writer(), { kind: "sasl-init", mechanism, initialResponse });
  }

  #wrongLogin(): BrokerError {
    const { login } = this.#endpoint;
    const cause =
      login === undefined
        ? "It needs a login. Give one in the address, as amqp://user:password@host:port."
        : `The user name ${quote(login.user)} or its password is wrong.`;
    return this.refusal(new BrokerError("UNAUTHORIZED", cause));
  }

  #open(): void {
    const { containerId, vhost, heartbeatMs } = this.#options;
    this.#outbox.writer().bytes(AMQP_HEADER);
    writeFrame(this.#outbox.writer(), 0, {
      kind: "open",
      containerId,
      // The prefix makes an unknown virtual host an error, where a bare host name would fall back to the default.
      hostname: vhost === undefined ? undefined : `vhost:${vhost}`,
      maxFrameSize: MAX_FRAME_BYTES,
      channelMax: MAX_CHANNEL,
      idleTimeOut: heartbeatMs > 0 ? Math.min(heartbeatMs, 0xffffffff) : undefined,
    });
    this.#afterOpen();
  }
}
