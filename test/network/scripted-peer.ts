import { onTestFinished } from "vitest";
import { Message } from "../../src/message/message.ts";
import { destinationFromKey } from "../../src/message/parse-destination.ts";
import { dial } from "../../src/network/dial.ts";
import { CONTROL, PARCELS, readControl, writeControl, writeFrame } from "../../src/network/frames.ts";
import { ParcelReader, ParcelWriter } from "../../src/network/parcel-codec.ts";
import { amqp10Format } from "../../src/protocols/amqp10/index.ts";
import { until } from "../admin/support.ts";

/** Links to a broker as "far", and then says only what the test tells it to. */
export async function linkScriptedPeer(broker, hello = {}) {
  const self = { name: "far", id: "store-1" };
  const heard = { frames: [], arrivals: [], cause: undefined, hasEnded: false };
  const reader = new ParcelReader([amqp10Format]);
  const { url } = broker;
  let tunnel;
  await dial({ url, vhost: "/", containerId: "far", signal: new AbortController().signal }, (toPeer) => {
    tunnel = toPeer;
    return {
      take(piece) {
        if (piece[0] === CONTROL) heard.frames.push(readControl(piece.subarray(1)));
        else heard.arrivals.push(...reader.read(piece.slice(1)));
      },
      end: (cause) => Object.assign(heard, { cause: heard.cause ?? cause, hasEnded: true }),
    };
  });
  onTestFinished(() => tunnel.end());

  const say = (frame) => writeControl(tunnel, frame);
  const next = (type) => until(async () => heard.hasEnded || heard.frames.find((frame) => frame.type === type));
  await next("hello");
  say({ type: "hello", version: 1, ...self, run: "run-1", firstId: 1, reaches: [], ...hello });
  await next("welcome");
  return {
    heard,
    say,
    next,
    hangUp: () => tunnel.end(),
    sendFrame: (kind, bytes) => writeFrame(tunnel, kind, bytes),

    announce(...notices) {
      const link = { kind: "link", to: broker.name, connection: 1, filters: [] };
      const added = [link, ...notices].map((notice) => JSON.stringify(notice));
      say({ type: "notices", ...self, version: 1, added, removed: [] });
    },

    /** In one frame. */
    send(...parcels) {
      const writer = new ParcelWriter();
      for (const { position, to = "queue:orders", address, ...rest } of parcels) {
        const blank = new Message(amqp10Format, new Uint8Array(0), destinationFromKey(to));
        const bytes = amqp10Format.write(blank, { properties: new Map() }, { kind: "empty" });
        const label = JSON.stringify(address ?? { to: [{ name: broker.name }], round: 0 });
        writer.add(position, Object.assign(blank.withBytes(rest.bytes ?? bytes), { label, large: rest.large }));
      }
      writeFrame(tunnel, PARCELS, writer.finish(0));
    },
  };
}
