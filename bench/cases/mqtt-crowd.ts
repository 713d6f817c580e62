import { connect, type Socket } from "node:net";
import { generate, type Packet, parser } from "mqtt-packet";
import { BenchError } from "../run/tools.ts";
import type { Scene } from "./scene.ts";

const AT_ONCE = 100;

/** A client that asks one thing at a time, and expects no messages. */
class QuietClient {
  readonly #socket: Socket;
  #waiting: { resolve(answer: Packet): void; reject(error: Error): void } | undefined;
  #complaint: string | undefined;

  constructor(port: number, timeoutSeconds: number) {
    const packets = parser();
    packets.on("error", ({ message }) => this.#fail(message));
    packets.on("packet", (packet) => {
      if (packet.cmd === "publish") this.#fail(`a client got ${packet.topic}, which matches none of its filters`);
      else this.#waiting?.resolve(packet);
      this.#waiting = undefined;
    });
    this.#socket = connect({ port, host: "127.0.0.1", noDelay: true })
      .on("data", (bytes) => packets.parse(bytes))
      .on("error", ({ message }) => this.#fail(message))
      .on("close", () => this.#fail("the broker closed a connection"))
      .setTimeout(timeoutSeconds * 1000)
      .on("timeout", () => this.#waiting && this.#fail("the broker stopped answering"));
  }

  async join(clientId: string, filters: readonly string[]): Promise<void> {
    const welcome = await this.ask({ cmd: "connect", clientId, clean: true, keepalive: 600 });
    if (welcome.cmd !== "connack" || welcome.returnCode !== 0) throw new BenchError("the broker refused a connection");
    if (filters.length === 0) return;

    const subscriptions = filters.map((topic) => ({ topic, qos: 1 as const }));
    const answer = await this.ask({ cmd: "subscribe", messageId: 1, subscriptions });
    const granted = answer.cmd === "suback" ? answer.granted.filter((qos) => qos === 1) : [];
    if (granted.length !== filters.length) throw new BenchError("the broker refused a subscription");
  }

  ask(packet: Packet): Promise<Packet> {
    if (this.#complaint !== undefined) return Promise.reject(new BenchError(this.#complaint));
    this.#socket.write(generate(packet));
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  #fail(complaint: string): void {
    this.#complaint ??= complaint;
    this.#waiting?.reject(new BenchError(this.#complaint));
  }
}

/** Keeps this many MQTT clients connected and subscribed during `work`, and then checks that all are still served. */
export async function withCrowd<T>(
  scene: Scene,
  count: number,
  filtersOf: (client: number) => string[],
  work: () => Promise<T>,
): Promise<T> {
  const clients: QuietClient[] = [];
  const join = (index: number): Promise<void> => {
    const client = new QuietClient(scene.port, scene.tools.timeoutSeconds);
    clients.push(client);
    return client.join(`device-${index}`, filtersOf(index));
  };
  try {
    for (let first = 0; first < count; first += AT_ONCE) {
      await Promise.all(Array.from({ length: Math.min(AT_ONCE, count - first) }, (_, index) => join(first + index)));
    }
    const result = await work();
    await scene.instance.takeTurn(() => Promise.all(clients.map((client) => client.ask({ cmd: "pingreq" }))));
    return result;
  } finally {
    for (const client of clients) client.close();
  }
}
