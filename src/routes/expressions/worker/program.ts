import type { WorkerProgram } from "../../../system/worker-program.ts";
import type { StepLimits } from "../limits.ts";
import { hasSaxon } from "../stylesheets.ts";
import { jsonataTool } from "./jsonata.ts";
import { makeKit } from "./kit.ts";
import { longIntegersIn } from "./long-integers.ts";
import type { Input } from "./tasks.ts";
import { csvTool, linesTool } from "./text.ts";
import { jsonToXmlTool, xmlToJsonTool } from "./xml-json.ts";
import { xmlReader } from "./xml-reader.ts";
import { xpathTool } from "./xpath.ts";
import { stylesheetTool, xsltTool } from "./xslt.ts";

const TOOLS = { jsonataTool, xpathTool, stylesheetTool, xsltTool, xmlToJsonTool, jsonToXmlTool, linesTool, csvTool };
const HELPERS = { ...TOOLS, makeKit, longIntegersIn, xmlReader };

/** Each tool's tasks, which take their settings and a message's body. */
export type Tools = { [Name in keyof typeof TOOLS]: Awaited<ReturnType<(typeof TOOLS)[Name]>> };

export interface Question {
  readonly tool: keyof Tools;
  readonly task: string;
  readonly settings: unknown;
  readonly input: Input;
}

export type Answer = { readonly result: unknown } | { readonly fault: string };

type Tasks = Record<string, (settings: never, input: Input) => unknown>;

export function programFor(limits: StepLimits): WorkerProgram<StepLimits, Question, Answer, typeof HELPERS> {
  return {
    libraries: [
      "@exodus/bytes/encoding.js",
      "jsonata",
      "libxml2-wasm",
      "csv-parse/sync",
      ...(hasSaxon() ? ["saxon-js"] : []),
    ],
    helpers: HELPERS,
    data: limits,
    setUp: async (load, data, helpers) => {
      const kit = helpers.makeKit(load, data);
      // A tool loads its library when it is first asked for.
      const tools: Partial<Record<keyof Tools, Tasks>> = {};
      return async ({ tool, task, settings, input }) => {
        tools[tool] ??= await helpers[tool](kit, helpers);
        try {
          return { result: await tools[tool][task]?.(settings as never, input) };
        } catch (error) {
          // The worker is replaced after one of these, since a library may have been left in any state.
          if (error instanceof RangeError || (error as Error).name === "RuntimeError") throw error;
          return { fault: (error as Error).message };
        }
      };
    },
  };
}
