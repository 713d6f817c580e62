import type { TimerSettings } from "../../config/routes/timer-schema.ts";
import { nextCronTime } from "../../core/routing/recurrence.ts";
import { contentFrom } from "../content.ts";
import type { Source } from "./endpoint.ts";

const LAST = "last";

/** The time of the last message is stored with it. Of the times that a stopped broker has missed, one is made up. */
export function prepareTimer({ every = 0, cron, body }: TimerSettings): Source {
  const after = (time: number) => (cron === undefined ? time + every : nextCronTime(cron, time));
  return {
    async run({ scheduler, signal, state, accept, pause }) {
      if (state.get(LAST) === undefined) await state.set(LAST, scheduler.now());
      for (let due = after(Number(state.get(LAST))); due !== undefined; due = after(Number(state.get(LAST)))) {
        while (!signal.aborted && scheduler.now() < due) await pause(due - scheduler.now());
        if (signal.aborted) return;
        const now = scheduler.now();
        const at = new Date(due).toISOString();
        const last = cron === undefined ? now - ((now - due) % every) : now;
        await accept([{ ...contentFrom(body ?? { at }), properties: { "x-timer-at": at } }], { [LAST]: last });
      }
    },
  };
}
