import { LOG_FORMATS, LOG_LEVELS } from "../system/console-logger.ts";
import { choice, flag, orEmpty, section, whole } from "./fields.ts";

const trace = section({
  enabled: flag.default(true).describe("Records what happens to each message, for `posthorn trace`."),
  events: whole({ min: 1000, max: 50_000_000 })
    .default(250_000)
    .describe(
      "How many of the latest events are kept, at 40 bytes each. A message that is sent and consumed has four.",
    ),
});

const log = section({
  format: choice(LOG_FORMATS).default("text").describe("With `json`, each line of the log is an object."),
  level: choice(LOG_LEVELS)
    .optional()
    .meta({ byDefault: "`info`; for `startBroker`, `warn`", description: "The least that is logged." }),
});

export const monitoringSettings = {
  log: orEmpty(log).prefault({}),
  trace: orEmpty(trace).prefault({}),
};
