import { connect, type Socket } from "node:net";
import { PROTOCOLS } from "../catalog/protocols.ts";
import { BenchError } from "../run/tools.ts";

const BODY = "x".repeat(100);

/** Persistent sends that loadgen cannot make: to many queues, or for as long as something else takes. */
export class StompClient {
  readonly #socket: Socket;
  /** Answers come in the order of their frames. */
  readonly #waiting: { resolve(): void; reject(error: Error): void }[] = [];
  #unread = "";
  #complaint = "the broker closed a connection";

  static async connect(port: number, timeoutSeconds: number): Promise<StompClient> {
    const client = new StompClient(port, timeoutSeconds);
    await client.#ask(PROTOCOLS.stomp.greeting);
    return client;
  }

  private constructor(port: number, timeoutSeconds: number) {
    const socket = connect({ port, host: "127.0.0.1", noDelay: true });
    this.#socket = socket;
    socket.setEncoding("utf8").on("data", (text: string) => this.#read(text));
    socket.setTimeout(timeoutSeconds * 1000, () => {
      if (this.#waiting.length > 0) socket.destroy(new Error("the broker stopped answering"));
    });
    socket.on("error", ({ message }) => {
      this.#complaint = message;
    });
    socket.on("close", () => {
      for (const { reject } of this.#waiting.splice(0)) reject(new BenchError(this.#complaint));
    });
  }

  /** Sends 100 B to each queue, and resolves when all are confirmed. */
  send(...queues: string[]): Promise<void> {
    const frames = queues.map((queue, index) => {
      const receipt = index === queues.length - 1 ? "receipt:r\n" : "";
      return `SEND\ndestination:/queue/${queue}\npersistent:true\n${receipt}\n${BODY}\0`;
    });
    return this.#ask(frames.join(""));
  }

  close(): void {
    this.#socket.destroy();
  }

  #ask(frames: string): Promise<void> {
    if (this.#socket.destroyed) return Promise.reject(new BenchError(this.#complaint));
    this.#socket.write(frames);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  #read(text: string): void {
    const frames = (this.#unread + text).split("\0");
    this.#unread = frames.pop() ?? "";
    for (const frame of frames) {
      if (frame.startsWith("ERROR")) this.#socket.destroy(new Error(frame.split("\n\n")[1]?.trim()));
      else this.#waiting.shift()?.resolve();
    }
  }
}
