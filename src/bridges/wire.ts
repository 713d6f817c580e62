import { connect, isIP, type Socket } from "node:net";
import type { BridgeUrl } from "../config/bridge-url.ts";
import type { Scheduler, Timer } from "../core/api/index.ts";
import { ByteWriter } from "../message/byte-writer.ts";
import { BrokerError } from "../message/errors.ts";
import type { DialledWire } from "../transport/dialler.ts";
import type { Plan } from "./plan.ts";

/** How long the other broker has to read our last words. */
const GOODBYE_MS = 1000;

export interface WireListener {
  data(chunk: Buffer): void;
  /** Not after `close`. */
  lost(cause: unknown): void;
}

export async function openSocket(
  { host, port, isSecure }: BridgeUrl,
  { secureContext, settings }: Plan,
): Promise<Socket> {
  if (!isSecure) return connect({ host, port });
  const servername = settings.tls?.serverName ?? (isIP(host) ? undefined : host);
  return (await import("node:tls")).connect({ host, port, servername, secureContext });
}

/** A socket to another broker: one write for each turn, and heartbeats. */
export class Wire implements DialledWire {
  readonly #socket: Socket;
  readonly #scheduler: Scheduler;
  readonly #out = new ByteWriter();
  #listener: WireListener | undefined;
  #isFlushDue = false;
  #hasHeard = false;
  #beatTimer: Timer | undefined;
  #silenceTimer: Timer | undefined;

  constructor(socket: Socket, scheduler: Scheduler, listener: WireListener) {
    this.#socket = socket.setNoDelay(true).setKeepAlive(true, 60_000);
    this.#scheduler = scheduler;
    this.#listener = listener;
    socket.on("data", (chunk: Buffer) => this.#read(chunk));
    socket.on("error", (error: Error & { reason?: string; code?: string }) =>
      this.#lose(error.reason ?? (error.message || String(error.code))),
    );
    socket.on("close", () => this.#lose("the other broker hung up"));
  }

  writer(): ByteWriter {
    if (!this.#isFlushDue) this.#scheduler.defer(this.#flush);
    this.#isFlushDue = true;
    return this.#out;
  }

  keepAlive(beat: Uint8Array, intervalMs: number, silenceMs: number): void {
    const sendBeat = (): void => {
      this.writer().bytes(beat);
      this.#beatTimer = this.#scheduler.after(intervalMs, sendBeat);
    };
    // Two looks in a row, so that a pause of our own process is not taken for the other's silence.
    const listen = (quietLooks: number): void => {
      const looks = this.#hasHeard || this.#socket.isPaused() ? 0 : quietLooks + 1;
      this.#hasHeard = false;
      if (looks === 2) this.#lose("the other broker's heartbeats stopped");
      else this.#silenceTimer = this.#scheduler.after(silenceMs / 2, () => listen(looks));
    };
    this.#stopTimers();
    if (this.#listener === undefined) return;
    if (intervalMs > 0) this.#beatTimer = this.#scheduler.after(intervalMs, sendBeat);
    if (silenceMs > 0) listen(0);
  }

  setPaused(paused: boolean): void {
    if (paused) this.#socket.pause();
    else this.#socket.resume();
  }

  /** Reads on until the other side hangs up, since closing on unread input could take our last acknowledgements with it. */
  close(): Promise<void> {
    const socket = this.#socket;
    this.#listener = undefined;
    this.#stopTimers();
    if (socket.connecting) socket.destroy();
    if (socket.destroyed) return Promise.resolve();
    this.#flush();
    socket.resume().end();
    const timer = setTimeout(() => socket.destroy(), GOODBYE_MS);
    return new Promise<unknown>((closed) => socket.once("close", closed)).then(() => clearTimeout(timer));
  }

  readonly #flush = (): void => {
    this.#isFlushDue = false;
    if (this.#out.length > 0 && this.#socket.writable) this.#socket.write(this.#out.written());
    this.#out.reset();
  };

  #read(chunk: Buffer): void {
    this.#hasHeard = true;
    try {
      this.#listener?.data(chunk);
    } catch (error) {
      this.#listener?.lost(error);
    }
  }

  #lose(cause: string): void {
    this.#socket.destroy();
    this.#listener?.lost(new BrokerError("CONNECTION_FAILED", `The connection failed: ${cause}.`));
  }

  #stopTimers(): void {
    this.#beatTimer?.cancel();
    this.#silenceTimer?.cancel();
  }
}
