import { BrokerError } from "../message/errors.ts";
import type { StandardResult, StandardSchema } from "./api/destinations.ts";
import type { Send } from "./destinations.ts";
import { ignore } from "./promises.ts";

/** What the schema makes of the body. Throws with the path of the first fault. */
export function valueIn<Value>(result: StandardResult<Value>): Value {
  if (result.issues === undefined) return result.value;
  const [{ message, path = [] } = { message: "it is not valid" }] = result.issues;
  const place = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
  const cause = result.issues;
  throw new BrokerError("INVALID_MESSAGE", `The body does not meet its schema${place && ` at ${place}`}: ${message}`, {
    cause,
  });
}

/** The body is sent as it was given, since its receiver applies the schema too. Sends keep their order. */
export function checkingFirst<Options, Result>(
  schema: StandardSchema,
  send: Send<Options, Result>,
): Send<Options, Result> {
  let lastToWait: Promise<unknown> | undefined;
  return (address, body, options) => {
    const result = schema["~standard"].validate(body);
    if (!(result instanceof Promise) && lastToWait === undefined) {
      valueIn(result);
      return send(address, body, options);
    }
    // In an object, so that the next waits for this one to start, and not for its confirm.
    const started = Promise.allSettled([result, lastToWait]).then(async () => {
      valueIn(await result);
      return { sent: send(address, body, options) };
    });
    const turn = started.then(ignore, ignore).then(() => {
      if (lastToWait === turn) lastToWait = undefined;
    });
    lastToWait = turn;
    return started.then(({ sent }) => sent);
  };
}
