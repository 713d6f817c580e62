import type { SplitSettings, TransformSettings } from "../../config/routes/data-schema.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { BoundedWorker } from "../../system/bounded-worker.ts";
import { type Content, contentOf, headOf } from "../content.ts";
import { unfit } from "../failure.ts";
import type { Declared, Evaluator, Extras, Query } from "./api.ts";
import { STEP_LIMITS, type StepLimits } from "./limits.ts";
import { type Answer, programFor, type Question, type Tools } from "./worker/program.ts";
import type { Input, Made } from "./worker/tasks.ts";

const MAX_FAULT_LENGTH = 500;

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

  async holds({ jsonata = "" }: Query, message: Message): Promise<boolean> {
    return this.#ask("jsonataTool", "holds", jsonata, await jsonataInput(jsonata, message));
  }

  async value({ jsonata = "" }: Query, message: Message, extras?: Extras): Promise<unknown> {
    const json = await this.#ask("jsonataTool", "value", jsonata, await jsonataInput(jsonata, message, extras));
    return json === undefined ? undefined : JSON.parse(json);
  }

  async prepareSplit(settings: Declared<SplitSettings>) {
    return async (message: Message) =>
      contentsOf(await this.#ask("jsonataTool", "split", settings, await jsonataInput(settings, message)));
  }

  async prepareTransform(settings: Declared<TransformSettings>) {
    return async (message: Message) =>
      contentsOf(
        await this.#ask("jsonataTool", "transform", settings, await jsonataInput(settings, message)),
      )[0] as Content;
  }

  close(): Promise<void> {
    return this.#worker.close();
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
