import { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { type Divider, dividerFor } from "./outgoing.ts";

const NORMAL_CLOSURE = 1000;
/** How much may be written to a client that has closed, while what it sent before that is still being read. */
const MAX_UNHEARD_BYTES = 64 * 1024;
const NO_BYTES = Buffer.alloc(0);

type Done = (error?: Error | null) => void;

/** The bytes within a WebSocket, as a stream that behaves like a TCP socket. */
export class WebSocketStream extends Duplex {
  readonly #webSocket: WebSocket;
  readonly #socket: Duplex;
  #divide: Divider = dividerFor("");
  #unheardBytes = 0;
  #isPongOnItsWay = false;
  #unansweredPing: Buffer | undefined;

  /** `socket` is the one that `ws` was given. */
  constructor(webSocket: WebSocket, socket: Duplex) {
    super();
    this.#webSocket = webSocket;
    this.#socket = socket;
    webSocket.on("message", (bytes: Buffer) => {
      if (bytes.length > 0 && !this.push(bytes)) webSocket.pause();
    });
    webSocket.on("ping", (payload) => this.#answer(payload));
    webSocket.on("close", () => (socket.errored ? this.destroy() : this.push(null)));
    // `ws` ends its side as soon as the client has closed or broken a rule, and reports it only once the client hangs up.
    socket.once("finish", () => this.push(null));
  }

  /** Says which protocol was recognised, before anything is written. */
  carry(protocol: string): void {
    this.#divide = dividerFor(protocol);
  }

  override _read(): void {
    this.#webSocket.resume();
  }

  override _write(output: Buffer, _encoding: string, done: Done): void {
    if (this.#webSocket.readyState !== this.#webSocket.OPEN) {
      this.#unheardBytes += output.length;
      done(this.#unheardBytes > MAX_UNHEARD_BYTES ? new Error("The client has closed its WebSocket.") : null);
      return;
    }
    this.#socket.cork();
    for (const { bytes, binary, fin } of this.#divide(output)) this.#webSocket.send(bytes, { binary, fin });
    this.#socket.write(NO_BYTES, done);
    this.#socket.uncork();
  }

  override _final(done: Done): void {
    if (this.#webSocket.readyState === this.#webSocket.CLOSED) {
      done();
      return;
    }
    this.#webSocket.once("close", () => done());
    this.#webSocket.close(NORMAL_CLOSURE);
  }

  override _destroy(error: Error | null, done: Done): void {
    this.#webSocket.terminate();
    done(error);
  }

  // Only the latest ping needs an answer, so pongs cannot pile up for a client that does not read.
  #answer(ping: Buffer): void {
    this.#unansweredPing = this.#isPongOnItsWay ? ping : undefined;
    if (this.#isPongOnItsWay) return;
    this.#isPongOnItsWay = true;
    this.#webSocket.pong(ping, false, (error) => {
      this.#isPongOnItsWay = false;
      if (!error && this.#unansweredPing) this.#answer(this.#unansweredPing);
    });
  }
}
