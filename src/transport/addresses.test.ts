import { Socket } from "node:net";
import { hostname } from "node:os";
import { PassThrough } from "node:stream";
import { TLSSocket } from "node:tls";
import { expect, test } from "vitest";
import { checkConfig } from "../config/check-config.ts";
import { advertisedUrl, usableBy } from "./addresses.ts";
import { urlOf } from "./peer.ts";

const local = { host: "127.0.0.1", port: 1 };

test.each([
  [undefined, [], undefined],
  [undefined, [local, { ...local, port: 2 }], "amqp://127.0.0.1:1"],
  [undefined, [local, { host: "0.0.0.0", port: 2, secure: true }], `amqps://${hostname()}:2`],
  [undefined, [{ host: "::", port: 2, protocols: ["mqtt"] }, local], "amqp://127.0.0.1:1"],
  ["amqps://lyon.test/", [local], "amqps://lyon.test:5671"],
  ["amqp://[::1]:9", [], "amqp://[::1]:9"],
])("advertise %s with the listeners %j is %s", (advertise, listeners, url) => {
  expect(advertisedUrl(advertise, listeners)).toBe(url);
});

test.each([
  ["lyon:5672", "starts with amqp:// or amqps://"],
  ["amqp://me:hunter2@lyon", "no user or password"],
  ["amqp://lyon/shop", "end with its host or port"],
  ["amqp://0.0.0.0:5672", "can be dialled"],
])("advertise %s is refused", (advertise, complaint) => {
  expect(() => checkConfig({ advertise })).toThrow(complaint);
  expect(() => checkConfig({ advertise })).not.toThrow("hunter2");
});

test("a client is told only of addresses that it can reach as it came", () => {
  const urls = ["amqp://127.0.0.1:1", "amqp://lyon.test:2", "amqps://lyon.test:3", "nonsense"];
  const told = (address, stream) => usableBy({ address }, stream, urls).map(urlOf);
  expect(told("127.0.0.1:9", new Socket())).toEqual(urls.slice(0, 2));
  expect(told("192.0.2.1:9", new Socket())).toEqual([urls[1]]);
  expect(told("192.0.2.1:9", new TLSSocket(new PassThrough()).destroy())).toEqual([urls[2]]);
  expect(told("127.0.0.1:9", new PassThrough())).toEqual([]);
});
