// Where the shop's traffic comes from: just enough STOMP, MQTT and HTTP to send with.
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { formatAddress, type ListenAddress } from "../transport/peer.ts";
import { orderOf, stockOf } from "./goods.ts";

/** Sent at once, so that there is something to see on arrival. */
const OPENING_ORDERS = 60;
const ORDERS_PER_ABANDONED_CART = 25;

const MQTT = { connect: 0x10, publish: 0x30, subscribe: 0x82 };
const MQTT_VERSION_3_1_1 = 4;
const MQTT_CLEAN_SESSION = 2;

/** Writes no faster than the broker reads, and ignores what it answers. */
async function talk({ host, port }: ListenAddress, frames: AsyncIterable<string | Buffer>): Promise<void> {
  // A failure also fails the next write, which ends the loop.
  const socket = connect({ host, port }).on("error", () => {});
  const write = promisify<string | Buffer, void>(socket.resume().write.bind(socket));
  try {
    for await (const frame of frames) await write(frame);
  } finally {
    socket.destroy();
  }
}

/** From 0 to 1 and back, so that charts have a shape. */
function tide(periodMs: number): number {
  return (1 + Math.sin((2 * Math.PI * Date.now()) / periodMs)) / 2;
}

function stompSend(destination: string, body: object, headers: readonly string[] = []): string {
  const lines = ["SEND", `destination:${destination}`, "persistent:true", "content-type:application/json", ...headers];
  return `${lines.join("\n")}\n\n${JSON.stringify(body)}\0`;
}

async function* storefront(signal: AbortSignal): AsyncGenerator<string> {
  yield "CONNECT\naccept-version:1.2\nhost:/\nclient-id:storefront\n\n\0";
  for (let number = 0; ; number++) {
    const order = orderOf(number);
    const headers = [`correlation-id:order-${order.id}`, `country:${order.country}`];
    yield stompSend(`/exchange/shop/order.placed.${order.country.toLowerCase()}`, order, headers);
    if (number % ORDERS_PER_ABANDONED_CART === 0) {
      const cart = { cart: number, items: order.items };
      yield stompSend("/exchange/shop/cart.abandoned", cart);
      yield stompSend("/queue/carts.reminders", cart, ["x-delay:600000"]);
    }
    if (number >= OPENING_ORDERS) await sleep(60 + 240 * tide(90_000) * Math.random(), undefined, { signal });
  }
}

/** For packets of under 128 bytes, whose length takes one. */
function mqttPacket(type: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.from([type, body.length, ...body]);
}

function mqttText(text: string): Buffer {
  return Buffer.from([0, text.length, ...Buffer.from(text)]);
}

async function* coldStore(signal: AbortSignal): AsyncGenerator<Buffer> {
  const noKeepAlive = [0, 0];
  const terms = Buffer.from([MQTT_VERSION_3_1_1, MQTT_CLEAN_SESSION, ...noKeepAlive]);
  yield mqttPacket(MQTT.connect, mqttText("MQTT"), terms, mqttText("cold-store"));
  const [packetId, atMostOnce] = [Buffer.from([0, 1]), Buffer.from([0])];
  yield mqttPacket(MQTT.subscribe, packetId, mqttText("warehouse/+/temperature"), atMostOnce);
  for (;;) {
    for (const [room, celsius] of Object.entries({ cellar: 12, fridge: 4, freezer: -18 })) {
      const reading = JSON.stringify({ celsius: Number((celsius + tide(60_000)).toFixed(1)) });
      yield mqttPacket(MQTT.publish, mqttText(`warehouse/${room}/temperature`), Buffer.from(reading));
    }
    await sleep(1000, undefined, { signal });
  }
}

async function supplier({ host, port }: ListenAddress, signal: AbortSignal): Promise<void> {
  const url = `http://${formatAddress(host, port)}/api/v1/queues/stock.updates/messages`;
  for (let number = 0; ; number++) {
    const stock = stockOf(number);
    const query = new URLSearchParams({ properties: JSON.stringify({ sku: stock.sku }) });
    const headers = { "content-type": "application/json" };
    const answer = await fetch(`${url}?${query}`, { method: "POST", headers, body: JSON.stringify(stock) });
    await answer.arrayBuffer();
    await sleep(700, undefined, { signal });
  }
}

export const SOURCES = [
  (address: ListenAddress, signal: AbortSignal) => talk(address, storefront(signal)),
  (address: ListenAddress, signal: AbortSignal) => talk(address, coldStore(signal)),
  supplier,
];
