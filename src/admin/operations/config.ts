import * as z from "zod";
import { planSchema } from "../../config/live/plan.ts";
import { describePlan } from "../../config/live/plan-text.ts";
import { shown } from "../../config/secrets.ts";
import { operation } from "../operation.ts";

const withConfig = z.strictObject({
  config: z
    .record(z.string(), z.unknown(), "must be an object, with what a configuration file has")
    .describe("the whole configuration, in which no variable is replaced"),
});

/** The command reads the file and its variables itself, so that the broker is asked to read neither. */
const fromFile = {
  argument: { name: "file", description: "the YAML file" },
  gathered: ["config"],
  async gather({ file }: Record<string, unknown>) {
    const { readConfig } = await import("../../config/file/read-config.ts");
    return { config: await readConfig(String(file), process.env) };
  },
};

const UNTIL_RESTART = "A restart or a reload goes back to the broker's own file.";

export const configOperations = [
  operation({
    name: "config.show",
    summary: "show the configuration in force, with its secrets hidden",
    permission: "broker",
    changes: false,
    input: z.strictObject({}),
    output: z.object({ config: z.record(z.string(), z.unknown()).describe("in milliseconds and bytes") }),
    http: { method: "GET", path: "/config" },
    cli: {
      command: ["config", "show"],
      format: async ({ config }) => (await import("yaml")).stringify(config, { lineWidth: 0 }).trimEnd(),
    },
    handle: (_input, call) => ({ config: shown(call.config.settings) as Record<string, unknown> }),
  }),

  operation({
    name: "config.plan",
    summary: "show what a configuration would change, and what that would do to messages and connections",
    permission: "broker",
    secretFields: ["config"],
    changes: false,
    takesJson: true,
    input: withConfig,
    output: planSchema,
    http: { method: "POST", path: "/config/plan" },
    cli: { command: ["config", "plan"], ...fromFile, format: describePlan },
    handle: ({ config }, call) => call.config.plan(config, "api"),
  }),

  operation({
    name: "config.apply",
    summary: "put a configuration in force, until the next reload or restart",
    permission: "broker",
    secretFields: ["config"],
    changes: true,
    takesJson: true,
    input: withConfig,
    output: planSchema,
    http: { method: "PUT", path: "/config" },
    cli: { command: ["config", "apply"], ...fromFile, format: (plan) => `${describePlan(plan)}\n\n${UNTIL_RESTART}` },
    handle: ({ config }, call) => call.config.apply(config, "api"),
  }),

  operation({
    name: "config.reload",
    summary: "have the broker read its own file again, as SIGHUP does",
    permission: "broker",
    changes: true,
    input: z.strictObject({}),
    output: planSchema,
    http: { method: "POST", path: "/config/reload" },
    cli: { command: ["config", "reload"], format: describePlan },
    handle: (_input, call) => call.config.reload(),
  }),
];
