import * as z from "zod";
import { nextCronTime } from "../../core/routing/recurrence.ts";
import { BrokerError } from "../../message/errors.ts";
import { attempt, checkedBy, duration, section } from "../fields.ts";
import { exactlyOneOf } from "./expression-schema.ts";

const cron = checkedBy((written) => {
  const next = attempt(() => nextCronTime(written, Date.now()));
  if (next instanceof BrokerError) return `is not usable: ${next.message.replace(/^.*?because /, "")}`;
  return next === undefined ? "names no time in the future" : undefined;
});

export const timerSource = section({
  every: duration({ min: "10ms", max: "3650d" }).optional().describe("The time between two messages."),
  cron: cron.optional().describe("Or their times, in UTC unless it starts with `TZ=Europe/Paris`."),
  body: z.unknown().optional().describe("Text, or anything else as JSON. By default it says the time."),
}).check(exactlyOneOf(["every", "cron"]));

export type TimerSettings = z.output<typeof timerSource>;
