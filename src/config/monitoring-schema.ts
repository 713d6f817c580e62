import { flag, orEmpty, section, whole } from "./fields.ts";

const trace = section({
  enabled: flag.default(true).describe("Records what happens to each message, for `posthorn trace`."),
  events: whole({ min: 1000, max: 50_000_000 })
    .default(250_000)
    .describe(
      "How many of the latest events are kept, at 40 bytes each. A message that is sent and consumed has four.",
    ),
});

export const monitoringSettings = {
  trace: orEmpty(trace).prefault({}),
};
