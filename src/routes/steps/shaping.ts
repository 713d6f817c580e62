import { setImmediate as nextTurn } from "node:timers/promises";
import type { Message } from "../../message/message.ts";
import type { RouteFunction } from "../api.ts";
import { asProperty, calling } from "../computations.ts";
import { type Content, contentFrom, type Properties, WITHOUT_KEYS, withNewId } from "../content.ts";
import { unfit } from "../failure.ts";
import { andThen, type Computation, type Flow, MAX_SENDS } from "../flow.ts";
import type { Site } from "../plan.ts";
import type { SettingsOf } from "./settings.ts";

export const SPLIT_ID = "x-split-id";
export const SPLIT_INDEX = "x-split-index";
export const SPLIT_SIZE = "x-split-size";
const PARTS_PER_TURN = 500;

/** What it returns is the new body. If it returns nothing, the message goes on as it is. */
export function compileFunction(given: RouteFunction, next: Flow): Flow {
  return andThen(calling(given), [next], (body, message, run) =>
    next.of(body === undefined ? message : run.services.composer.change(message, { content: contentFrom(body) }), run),
  );
}

export async function transform(settings: SettingsOf<"transform">, { plan, path, next }: Site): Promise<Flow> {
  if (typeof settings === "function") return compileFunction(settings, next);
  const of = await plan.computations.evaluator.prepareTransform(settings, plan.settingAt([...path, "transform"]));
  return andThen({ isSync: false, of }, [next], (content, message, run) =>
    next.of(run.services.composer.change(message, { content }), run),
  );
}

export async function split(settings: SettingsOf<"split">, { plan, path, next }: Site): Promise<Flow> {
  const setting = plan.settingAt([...path, "split"]);
  const parts =
    typeof settings === "function"
      ? partsBy(settings)
      : { isSync: false, of: await plan.computations.evaluator.prepareSplit(settings, setting) };
  return andThen(parts, [next], async (contents, message, run) => {
    if (contents.length > MAX_SENDS) throw unfit(`It has ${contents.length} parts, and may have ${MAX_SENDS}.`);
    const id = run.services.idFor(setting, run);
    const whole = run.part;
    for (const [index, content] of contents.entries()) {
      const properties = { ...WITHOUT_KEYS, [SPLIT_ID]: id, [SPLIT_INDEX]: index, [SPLIT_SIZE]: contents.length };
      const headers = withNewId(message, `ID:${id}:${index}`);
      run.part = `${whole}.${index}`;
      await next.of(run.services.composer.change(message, { content, properties, headers }), run);
      if ((index + 1) % PARTS_PER_TURN === 0) await nextTurn();
    }
    run.part = whole;
  });
}

function partsBy(given: RouteFunction): Computation<Content[]> {
  const call = calling(given);
  return {
    isSync: false,
    async of(message, run) {
      const parts = await call.of(message, run);
      if (!Array.isArray(parts)) throw unfit("The function gave something that is not an array.");
      return parts.map((part) => contentFrom(part ?? null));
    },
  };
}

/** Each is computed from the message as it came to the step. One that comes to nothing is removed. */
export function set(settings: SettingsOf<"set">, { plan, next }: Site): Flow {
  const names = Object.keys(settings);
  const values = Object.values(settings).map((setting) => plan.computations.value(setting));
  const isSync = values.every((value) => value.isSync);
  const all: Computation<unknown[]> = {
    isSync,
    of(message, run) {
      const results = values.map((value) => value.of(message, run));
      return isSync ? results : Promise.all(results);
    },
  };
  return andThen(all, [next], (results, message, run) => {
    const properties = Object.fromEntries(names.map((name, index) => [name, asProperty(results[index])]));
    return next.of(run.services.composer.change(message, { properties }), run);
  });
}

export function remove(names: SettingsOf<"remove">, { next }: Site): Flow {
  const properties: Properties = Object.fromEntries(names.map((name) => [name, undefined]));
  return {
    isSync: next.isSync,
    of: (message: Message, run) => next.of(run.services.composer.change(message, { properties }), run),
  };
}
