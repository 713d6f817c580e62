import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { type MessagePort, Worker } from "node:worker_threads";

/**
 * Runs in the worker, so it can use nothing else from its file. It gives the function that answers each question.
 * `load` imports one of the program's libraries.
 */
export type SetUp<Data, Question, Answer, Helpers = unknown> = (
  load: (library: string) => Promise<unknown>,
  data: Data,
  helpers: Helpers,
) => Promise<(question: Question) => Answer | Promise<Answer>>;

export interface WorkerProgram<Data, Question, Answer, Helpers = unknown> {
  readonly setUp: SetUp<Data, Question, Answer, Helpers>;
  /** Functions by name, for a program of several files. Like `setUp`, each can use nothing else from its file. */
  readonly helpers?: Helpers;
  readonly libraries: readonly string[];
  readonly data: Data;
}

/** The worker says "ready" once, and then answers each question in turn. After a failure it is of no further use. */
export type Report<Answer> = "ready" | { readonly answer: Answer } | { readonly failure: string };

interface WorkerData {
  readonly addresses: Readonly<Record<string, string>>;
  readonly memoryBytes: number;
  readonly data: unknown;
}

// @types/node does not declare it.
declare const WebAssembly: { Memory: { prototype: { buffer: ArrayBuffer; grow(pages: number): number } } };

/** The program is given as text, so that it is the same whether its file was built, bundled or neither. */
export function startWorker<Data, Question, Answer, Helpers>(
  { setUp, helpers, libraries, data }: WorkerProgram<Data, Question, Answer, Helpers>,
  memoryBytes: number,
): Worker {
  const { resolve } = createRequire(import.meta.url);
  const addresses = Object.fromEntries(libraries.map((name) => [name, pathToFileURL(resolve(name)).href]));
  const helperTexts = Object.entries(helpers ?? {}).map(([name, helper]) => `${name}: ${helper}`);
  const program = `import("node:worker_threads").then(({ parentPort, workerData }) =>
    (${serve})(parentPort, ${setUp}, { ${helperTexts.join()} }, (name) => import(workerData.addresses[name]), workerData));`;
  return new Worker(program, {
    eval: true,
    execArgv: [],
    workerData: { addresses, memoryBytes, data } satisfies WorkerData,
    resourceLimits: { maxOldGenerationSizeMb: Math.max(128, memoryBytes / 2 ** 20) },
  });
}

/** Runs in the worker too. */
async function serve(
  port: MessagePort,
  setUp: SetUp<unknown, unknown, unknown>,
  helpers: unknown,
  load: (library: string) => Promise<unknown>,
  { memoryBytes, data }: WorkerData,
): Promise<void> {
  // libxml2 prints each error as well as throwing it.
  console.error = () => {};

  // A worker's `resourceLimits` do not cover WebAssembly's memory, which is where XML documents go.
  const PAGE_BYTES = 65_536;
  const { prototype } = WebAssembly.Memory;
  const { grow } = prototype;
  let isOutOfMemory = false;
  prototype.grow = function (pages) {
    isOutOfMemory = this.buffer.byteLength + pages * PAGE_BYTES > memoryBytes;
    if (!isOutOfMemory) return grow.call(this, pages);
    throw new RangeError("out of memory");
  };

  const answerTo = await setUp(load, data, helpers);
  async function report(question: unknown): Promise<void> {
    let outcome: Report<unknown>;
    try {
      outcome = { answer: await answerTo(question) };
    } catch (error) {
      outcome = { failure: String(error) };
    }
    port.postMessage(isOutOfMemory ? { failure: `it needed more than ${memoryBytes} bytes of memory` } : outcome);
  }

  let last = Promise.resolve();
  port.on("message", (question: unknown) => {
    last = last.then(() => report(question));
  });
  port.postMessage("ready");
}
