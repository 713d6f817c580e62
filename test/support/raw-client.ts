import { once } from "node:events";
import { connect, type Socket } from "node:net";

/** A socket on loopback that gathers what it is sent, as Latin-1 text. */
export class RawClient implements Disposable {
  readonly socket: Socket;
  /** Resolves with all that was received. */
  readonly closed: Promise<string>;
  received = "";

  static async connect(port: number, { allowHalfOpen = false } = {}): Promise<RawClient> {
    const client = new RawClient(connect({ host: "127.0.0.1", port, noDelay: true, allowHalfOpen }));
    await once(client.socket, "connect");
    return client;
  }

  private constructor(socket: Socket) {
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.once("close", () => resolve(this.received)));
    socket.on("error", () => {});
    socket.on("data", (chunk) => {
      this.received += chunk.toString("latin1");
    });
  }

  /** Waits until the text has been received, and takes all up to its end out of `received`. */
  async take(text: string): Promise<string> {
    while (!this.received.includes(text)) {
      if (this.socket.closed) throw new Error(`Closed before ${text} came. Received: ${this.received.slice(-200)}`);
      await new Promise<void>((resolve) => {
        const wake = () => {
          this.socket.off("data", wake).off("close", wake);
          resolve();
        };
        this.socket.on("data", wake).on("close", wake);
      });
    }
    const taken = this.received.slice(0, this.received.indexOf(text) + text.length);
    this.received = this.received.slice(taken.length);
    return taken;
  }

  ask(request: string, answer: string): Promise<string> {
    this.socket.write(request, "latin1");
    return this.take(answer);
  }

  [Symbol.dispose](): void {
    this.socket.destroy();
  }
}

/** The same, logged in over STOMP 1.2. */
export async function connectRawStomp(broker: { port: number }): Promise<RawClient> {
  const client = await RawClient.connect(broker.port);
  await client.ask("CONNECT\naccept-version:1.2\nhost:/\n\n\0", "\0");
  return client;
}
