import { once } from "node:events";
import { connect } from "node:net";
import { onTestFinished } from "vitest";
import { ByteWriter } from "../../src/message/byte-writer.ts";
import {
  beginFrame,
  copyFrame,
  endFrame,
  FrameSplitter,
  PROTOCOL_HEADER,
} from "../../src/protocols/amqp091/codec/frames.ts";
import { readMethod, writeMethod } from "../../src/protocols/amqp091/codec/method-codec.ts";

export function method(channel, name, values = {}) {
  const out = new ByteWriter();
  writeMethod(out, channel, name, values);
  return out.written();
}

export function frame(type, channel, payload) {
  const out = new ByteWriter();
  const start = beginFrame(out, type, channel);
  out.bytes(payload);
  endFrame(out, start);
  return out.written();
}

export function header(channel, bodyBytes, properties = Buffer.of(0, 0)) {
  const head = Buffer.alloc(12);
  head.writeUInt16BE(60);
  head.writeBigUInt64BE(BigInt(bodyBytes), 4);
  return frame(2, channel, Buffer.concat([head, properties]));
}

/** Properties that hold only these table entries. */
export function withHeaders(entries) {
  const head = Buffer.of(0x20, 0, 0, 0, 0, 0);
  head.writeUInt32BE(entries.length, 2);
  return Buffer.concat([head, entries]);
}

export function publishFrames(channel, routingKey, body, properties?) {
  const content = Buffer.from(body);
  const frames = [header(channel, content.length, properties), frame(3, channel, content)];
  return Buffer.concat([method(channel, "basic.publish", { routingKey }), ...frames]);
}

const FRAME_NAMES = { 2: "header", 3: "body", 8: "heartbeat" };

/** A client that sends whatever frames it is told to. */
export class RawPeer {
  readonly socket;
  readonly closed;
  readonly received = [];
  #wake = () => {};

  /** It has sent the header and taken `connection.start`. */
  static async greeted(broker, protocolHeader = PROTOCOL_HEADER) {
    const peer = new RawPeer(connect({ host: "127.0.0.1", port: broker.port, noDelay: true }));
    await once(peer.socket, "connect");
    peer.send(protocolHeader);
    return Object.assign(peer, { start: await peer.until("connection.start") });
  }

  /** It has logged in and opened channel 1. */
  static async open(broker, { capabilities = [], ...tuning } = {}) {
    const peer = await RawPeer.greeted(broker);
    peer.send(
      login(capabilities),
      method(0, "connection.tune-ok", tuning),
      method(0, "connection.open", { virtualHost: "/" }),
    );
    await peer.until("connection.open-ok");
    await peer.call(1, "channel.open");
    return peer;
  }

  constructor(socket) {
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.once("close", resolve));
    const splitter = new FrameSplitter(2 ** 20, (each) => {
      const { channel, bytes } = copyFrame(each);
      this.received.push({
        channel,
        ...(each.type === 1 ? readMethod(each) : { name: FRAME_NAMES[each.type], bytes }),
      });
    });
    socket.on("error", () => {}).on("close", () => this.#wake());
    socket.on("data", (chunk) => {
      splitter.push(chunk);
      this.#wake();
    });
    onTestFinished(() => void socket.destroy());
  }

  send(...frames) {
    this.socket.write(Buffer.concat(frames));
  }

  /** Takes all frames up to the first of this name. */
  async through(name) {
    for (;;) {
      const index = this.received.findIndex((each) => each.name === name);
      if (index >= 0) return this.received.splice(0, index + 1);
      if (this.socket.closed) throw new Error(`Closed before ${name}, after ${JSON.stringify(this.received.at(-1))}`);
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  async until(name) {
    return (await this.through(name)).at(-1);
  }

  call(channel, name, values = {}) {
    this.send(method(channel, name, values));
    return this.until(`${name}-ok`);
  }
}

export function login(capabilities = []) {
  const clientProperties = new Map([
    ["capabilities", { type: "map", value: capabilities.map((name) => [name, true]) }],
  ]);
  return method(0, "connection.start-ok", {
    clientProperties,
    mechanism: "PLAIN",
    response: Buffer.from("\0guest\0guest"),
  });
}
