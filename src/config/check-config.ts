import { examine, type Findings, settingsOf } from "./examine.ts";
import { configSchema, type Settings } from "./schema.ts";

/** Throws `INVALID_CONFIG`, with a line for each mistake. */
export function checkConfig(config: unknown): Settings {
  return settingsOf(examineConfig(config));
}

export function examineConfig(config: unknown): Findings {
  return examine(config, configSchema);
}
