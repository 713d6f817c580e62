import { Duplex } from "node:stream";
import { FrameCutter } from "./frame-cutter.ts";

type Done = (error?: Error | null) => void;

/** A client's socket as `ws` is given it: with the incoming frames cut into pieces. */
export class CuttingSocket extends Duplex {
  readonly #socket: Duplex;

  /** `head` is what came behind the request. */
  constructor(socket: Duplex, head: Buffer) {
    super();
    this.#socket = socket;
    const cutter = new FrameCutter((bytes) => {
      if (!this.push(bytes)) socket.pause();
    });
    cutter.push(head);
    socket.on("data", (chunk: Buffer) => cutter.push(chunk));
    socket.on("end", () => this.push(null));
    socket.on("error", (error) => this.destroy(error));
    // What a client sent before it hung up in good order is still read.
    socket.on("close", () => socket.readableEnded || this.destroy());
    this.on("error", () => {});
  }

  override _read(): void {
    this.#socket.resume();
  }

  override _writev(writes: { chunk: Buffer }[], done: Done): void {
    this.#socket.write(Buffer.concat(writes.map(({ chunk }) => chunk)), done);
  }

  override _final(done: Done): void {
    this.#socket.end(done);
  }

  override _destroy(error: Error | null, done: Done): void {
    this.#socket.destroy();
    done(error);
  }
}
