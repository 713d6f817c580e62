import { Deque } from "../../message/deque.ts";
import { messageIdToString } from "../../message/ids.ts";
import { asKey } from "../computations.ts";
import { andThen, type Computation, END, type Flow } from "../flow.ts";
import { asDedupId } from "../intake.ts";
import type { Site } from "../plan.ts";
import type { SettingsOf } from "./settings.ts";

const MESSAGE_ID: Computation<unknown> = { isSync: true, of: ({ headers }) => messageIdToString(headers.messageId) };

/** It has a stage of its own, so that the parts of a split are let through one by one, and others are not held up. */
export function throttle({ rate, per }: SettingsOf<"throttle">, site: Site): Flow {
  const { next } = site;
  /** When each of the last `rate` messages was let through, or is to be. */
  const turns = new Deque<number>();
  const waiting: Flow = {
    isSync: false,
    async of(message, run) {
      const { now, pause } = run.services;
      const turn = Math.max(now(), turns.length < rate ? 0 : (turns.shift() as number) + per);
      turns.push(turn);
      if (turn > now()) await pause(turn - now());
      return next.of(message, run);
    },
  };
  return site.plan.sending(addStage({ ...site, next: waiting }), END, site.label);
}

export function delay(delayMs: SettingsOf<"delay">, site: Site): Flow {
  const queue = addStage(site);
  return {
    isSync: true,
    of(message, run) {
      run.send(message, queue).deliverAt = run.services.now() + delayMs;
    },
  };
}

/** The queue remembers each key in the same change as the message. */
export function dropDuplicates(settings: SettingsOf<"dropDuplicates">, site: Site): Flow {
  const queue = addStage(site);
  const key = settings.key === undefined ? MESSAGE_ID : site.plan.computations.expression(settings.key);
  return andThen(key, [], (value, message, run) => {
    const text = asKey(value, settings.key === undefined ? "a message id" : "key");
    run.send(message, queue).dedupId = asDedupId(text);
  });
}

function addStage({ plan, path, label, next }: Site) {
  const queue = plan.queueAt(path);
  plan.stages.push({ queue, step: label, flow: next });
  return queue;
}
