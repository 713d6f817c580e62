import { BrokerError, quote } from "../../../message/errors.ts";
import { exchangeAddressOf } from "../../../message/exchange-address.ts";
import { decodeText, encodeText } from "../../../message/text.ts";
import type { Value } from "../../../message/value.ts";
import type { DialledWire, DialRequest } from "../../../transport/dialler.ts";
import { HEARTBEAT } from "../codec/frames.ts";
import { writeMethod } from "../codec/method-codec.ts";
import type { ArgumentsOf, Method, MethodName } from "../codec/methods.ts";
import { FRAME_MAX, MIN_FRAME_MAX } from "../limits.ts";
import { CHANNEL } from "./content.ts";

const NOT_FOUND = 404;
const CAPABILITIES = ["publisher_confirms", "basic.nack", "consumer_cancel_notify", "authentication_failure_close"];

/** Each `yield` waits for the other broker's next method. */
export type Steps<Result> = Generator<undefined, Result, Method>;

/** Logs in, and readies one channel to publish or consume. It gives the frame size that was agreed. */
export function* setUp(wire: DialledWire, request: DialRequest): Steps<number> {
  function* call<Name extends MethodName>(name: Name, values?: Partial<ArgumentsOf<Name>>): Steps<Method> {
    writeMethod(wire.writer(), CHANNEL, name, values);
    return expected(yield, `${name}-ok` as MethodName);
  }

  /** One that exists may have arguments that a declaration would have to repeat. */
  function* findOrMake(queue: string): Steps<void> {
    writeMethod(wire.writer(), CHANNEL, "queue.declare", { queue, passive: true });
    const answer = yield;
    if (answer.name !== "channel.close" || answer.replyCode !== NOT_FOUND) {
      expected(answer, "queue.declare-ok");
      return;
    }
    writeMethod(wire.writer(), CHANNEL, "channel.close-ok");
    yield* call("channel.open");
    yield* call("queue.declare", { queue, durable: true });
  }

  const { destination, direction, clientId, maxInFlight } = request;
  const { exchange, key } = exchangeAddressOf(destination);
  const frameMax = yield* logIn(wire, request);
  yield* call("channel.open");
  if (direction === "out") {
    if (destination.kind === "queue" && !destination.isPattern) yield* findOrMake(key);
    yield* call("confirm.select");
    return frameMax;
  }
  const queue = destination.kind === "queue" ? key : clientId;
  yield* findOrMake(queue);
  if (destination.kind === "topic") yield* call("queue.bind", { queue, exchange, routingKey: key });
  yield* call("basic.qos", { prefetchCount: maxInFlight });
  yield* call("basic.consume", { queue });
  return frameMax;
}

function* logIn(wire: DialledWire, { login, clientId, vhost = "/", heartbeatMs }: DialRequest): Steps<number> {
  const offered = decodeText(expected(yield, "connection.start").mechanisms).split(" ");
  const mechanism = (login ? ["PLAIN"] : ["EXTERNAL", "ANONYMOUS"]).find((name) => offered.includes(name));
  if (mechanism === undefined) {
    const lack = login ? "takes no password" : "needs a login";
    throw new BrokerError("UNAUTHORIZED", `The other broker ${lack}: it offers ${quote(offered.join(", "))}.`);
  }
  const clientProperties = new Map<string, Value>([
    ["product", "Posthorn"],
    ["connection_name", clientId],
    ["capabilities", { type: "map", value: CAPABILITIES.map((name) => [name, true]) }],
  ]);
  const response = encodeText(login ? `\0${login.user}\0${login.password}` : "");
  writeMethod(wire.writer(), 0, "connection.start-ok", { clientProperties, mechanism, response, locale: "en_US" });

  const tune = expected(yield, "connection.tune");
  const frameMax = Math.max(MIN_FRAME_MAX, Math.min(tune.frameMax || FRAME_MAX, FRAME_MAX));
  const heartbeat = Math.ceil(heartbeatMs / 1000);
  writeMethod(wire.writer(), 0, "connection.tune-ok", { channelMax: CHANNEL, frameMax, heartbeat });
  writeMethod(wire.writer(), 0, "connection.open", { virtualHost: vhost });
  wire.keepAlive(HEARTBEAT, heartbeat * 500, heartbeat * 2000);
  expected(yield, "connection.open-ok");
  return frameMax;
}

function expected<Name extends MethodName>(method: Method, name: Name): Method<Name> {
  if (method.name === name) return method as Method as Method<Name>;
  throw unexpected(method);
}

export function unexpected(method: Method): Error {
  if (method.name === "basic.cancel") return new BrokerError("CLOSED", "The other broker cancelled the consumer.");
  if (method.name !== "channel.close" && method.name !== "connection.close")
    return new Error(`It sent ${method.name}.`);
  const code = /message size \d+ is larger/.test(method.replyText) ? "MESSAGE_TOO_LARGE" : "CLOSED";
  const what = method.name === "channel.close" ? "channel" : "connection";
  return new BrokerError(code, `The other broker closed the ${what}: ${method.replyText}`);
}
