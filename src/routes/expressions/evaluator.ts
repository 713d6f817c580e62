import type { SplitSettings, TransformSettings } from "../../config/routes/data-schema.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { BoundedWorker } from "../../system/bounded-worker.ts";
import { type Content, contentOf, headOf } from "../content.ts";
import { unfit } from "../failure.ts";
import type { Declared, Evaluator, Extras, Query } from "./api.ts";
import { STEP_LIMITS, type StepLimits } from "./limits.ts";
import { compileStylesheet, readStylesheet } from "./stylesheets.ts";
import { type Answer, programFor, type Question, type Tools } from "./worker/program.ts";
import type { Input, Made } from "./worker/tasks.ts";
import type { Stylesheet } from "./worker/xslt.ts";

const MAX_FAULT_LENGTH = 500;

type Section<Settings> = Exclude<Declared<Settings>, string>;
type SettingsOf<Task> = Task extends (settings: infer Settings, input: Input) => unknown ? Settings : never;
type ResultOf<Task> = Task extends (...parameters: never[]) => infer Result ? Awaited<Result> : never;

export function createEvaluator(limits: Partial<StepLimits> = {}): Evaluator {
  return new WorkerEvaluator({ ...STEP_LIMITS, ...limits });
}

class WorkerEvaluator implements Evaluator {
  readonly #limits: StepLimits;
  readonly #worker: BoundedWorker<Question, Answer>;

  constructor(limits: StepLimits) {
    this.#limits = limits;
    this.#worker = BoundedWorker.running(programFor(limits), limits);
  }

  async holds({ jsonata = "", xpath, namespaces }: Query, message: Message): Promise<boolean> {
    if (xpath !== undefined) return this.#ask("xpathTool", "holds", { xpath, namespaces }, await inputOf(message));
    return this.#ask("jsonataTool", "holds", jsonata, await jsonataInput(jsonata, message));
  }

  async value({ jsonata = "", xpath, namespaces }: Query, message: Message, extras?: Extras): Promise<unknown> {
    if (xpath !== undefined) return this.#ask("xpathTool", "value", { xpath, namespaces }, await inputOf(message));
    const json = await this.#ask("jsonataTool", "value", jsonata, await jsonataInput(jsonata, message, extras));
    return json === undefined ? undefined : JSON.parse(json);
  }

  async prepareSplit(settings: Declared<SplitSettings>) {
    const chosen = typeof settings === "string" ? { jsonata: settings } : settings;
    return async (message: Message) => contentsOf(await this.#split(chosen, message));
  }

  async prepareTransform(settings: Declared<TransformSettings>, setting: string) {
    const chosen: Section<TransformSettings> = typeof settings === "string" ? { jsonata: settings } : settings;
    const stylesheet = chosen.xslt === undefined ? undefined : await this.#compile(chosen.xslt, setting);
    return async (message: Message) => contentsOf(await this.#transform(chosen, stylesheet, message))[0] as Content;
  }

  close(): Promise<void> {
    return this.#worker.close();
  }

  async #split(
    { jsonata = "", xpath, namespaces, lines, csv }: Section<SplitSettings>,
    message: Message,
  ): Promise<Made> {
    if (xpath) return this.#ask("xpathTool", "split", { xpath, namespaces }, await inputOf(message));
    if (lines) return this.#ask("linesTool", "split", orDefaults(lines), await inputOf(message));
    if (csv) return this.#ask("csvTool", "split", orDefaults(csv), await inputOf(message));
    return this.#ask("jsonataTool", "split", jsonata, await jsonataInput(jsonata, message));
  }

  async #transform(
    { jsonata = "", xmlToJson, jsonToXml }: Section<TransformSettings>,
    stylesheet: Stylesheet | undefined,
    message: Message,
  ): Promise<Made> {
    if (stylesheet) return this.#ask("xsltTool", "transform", stylesheet, await inputOf(message));
    if (xmlToJson) return this.#ask("xmlToJsonTool", "transform", orDefaults(xmlToJson), await inputOf(message));
    if (jsonToXml) return this.#ask("jsonToXmlTool", "transform", orDefaults(jsonToXml), await inputOf(message));
    return this.#ask("jsonataTool", "transform", jsonata, await jsonataInput(jsonata, message));
  }

  async #compile(path: string, setting: string): Promise<Stylesheet> {
    try {
      const file = { body: await readStylesheet(path) };
      return await compileStylesheet(await this.#ask("stylesheetTool", "inspect", undefined, file));
    } catch (error) {
      const cause = (error as Error).message;
      throw new BrokerError("INVALID_CONFIG", `The setting ${setting} cannot use the stylesheet ${path}. ${cause}`);
    }
  }

  async #ask<Tool extends keyof Tools, Task extends keyof Tools[Tool] & string>(
    tool: Tool,
    task: Task,
    settings: SettingsOf<Tools[Tool][Task]>,
    input: Input,
  ): Promise<ResultOf<Tools[Tool][Task]>> {
    const size = Object.values(input.variables ?? {}).reduce((sum, { body }) => sum + body.length, input.body.length);
    const timeMs = this.#limits.timeMs + Math.floor((size / 2 ** 20) * this.#limits.timePerMiBMs);
    const answer = await this.#worker.ask({ tool, task, settings, input }, timeMs).catch((error: BrokerError) => {
      throw error.code === "CLOSED" ? error : unfit(`The step was stopped: ${error.message}.`);
    });
    if ("result" in answer) return answer.result as ResultOf<Tools[Tool][Task]>;
    // A library's complaint may quote any amount of the body.
    throw unfit(answer.fault.length > MAX_FAULT_LENGTH ? `${answer.fault.slice(0, MAX_FAULT_LENGTH)}…` : answer.fault);
  }
}

function orDefaults<Settings>(written: Settings | true): Partial<Settings> {
  return written === true ? {} : written;
}

async function inputOf(message: Message): Promise<Input> {
  const { body, contentType } = await contentOf(message);
  // Posting a view would copy all of the buffer behind it.
  const isView = typeof body !== "string" && body.byteLength < body.buffer.byteLength;
  return { body: isView ? new Uint8Array(body) : body, contentType };
}

async function jsonataInput(source: string, message: Message, { variables }: Extras = {}): Promise<Input> {
  const head = /\$(?:properties|message|eval)/.test(source) ? jsonHeadOf(message) : undefined;
  return { ...(await inputOf(message)), head, variables };
}

function jsonHeadOf(message: Message): Input["head"] {
  const json = JSON.stringify(headOf(message), function (this: Record<string, unknown>, key, value) {
    const original = this[key];
    if (original instanceof Uint8Array) return Buffer.from(original).toString("base64");
    return typeof value === "bigint" ? String(value) : value;
  });
  return JSON.parse(json);
}

function contentsOf({ bodies, contentType, plain = [] }: Made): Content[] {
  const contents: Content[] = bodies.map((body) => ({ body, contentType }));
  for (const index of plain) contents[index] = { body: bodies[index] as string };
  return contents;
}
