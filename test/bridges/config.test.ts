import { expect, test } from "vitest";
import { rename } from "../../src/bridges/renaming.ts";
import { parseConfig } from "../../src/config/file/parse-config.ts";
import { parseDestination } from "../../src/message/parse-destination.ts";

function complaintAbout(lastLine, url = "amqp://far") {
  const sound = { direction: "in", url, from: "orders" };
  const others = Object.entries(sound).filter(([key]) => !lastLine.startsWith(`${key}:`));
  const lines = ["bridges:", "  b:", `    ${lastLine}`, ...others.map(([key, value]) => `    ${key}: ${value}`)];
  try {
    parseConfig(lines.join("\n"), "posthorn.yaml", {});
  } catch (error) {
    return error.message;
  }
}

test.each([
  ["url: http://far", "amqp://far", "must start with one of amqp://"],
  ["url: [amqp://a, mqtt://b]", "amqp://far", "must all be of one protocol"],
  ["direction: both", "amqp://far", "cannot be"],
  ["vhost: shop", "amqp://far", "must be a virtual host"],
  ["to: topic:a.#", "amqp://far", "must have no wildcard, or the same ones"],
  ["from: topik:a", "amqp://far", 'Did you mean "topic:"'],
  ["selector: a = ", "amqp://far", "is not valid at position"],
  ["selector: a = 1", "amqp091://far", "cannot apply to a queue"],
  ["from: a/b", "mqtt://far", "must be a topic for MQTT"],
  ["tls: { ca: ca.pem }", "stomp://far", "stomps://"],
  ["password: x", "amqp://far", "needs user"],
  ["deadLetter: discard", "amqp://far", "discards nothing"],
])("%s is caught at its line", (line, url, expected) => {
  const complaint = complaintAbout(line, url);

  expect(complaint).toContain(expected);
  expect(complaint).toContain("posthorn.yaml:3:");
});

test.each(["amqp://me:s3cr#et@far", "amqp://me:12/s3cr@far", "amqp://me:s3cr%@far", "ampq://me:s3cr@far"])(
  "the complaint about %s does not show the password",
  (url) => {
    expect(complaintAbout(`url: ${url}`)).toMatch(/^(?!.*s3cr).*bridges\.b\.url/s);
  },
);

test.each([
  ["a.b.c", "a.#", "x.#", "queue:x.b.c"],
  ["a", "a.#", "x.#", "queue:x"],
  ["a.b.c.d", "*.#.d", "topic:*.x.#", "topic:a.x.b.c"],
  ["a", "a.#", "#", undefined],
  ["b.c", "a.*", "x.*", undefined],
  ["a.b.c", "a.*", "x.*", undefined],
])("%s from %s to %s is %s", (name, from, to, expected) => {
  expect(rename(...[name, from, to].map((text) => parseDestination(text)))?.key).toBe(expected);
});
