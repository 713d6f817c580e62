// Tries a sample on a route with no broker. Nothing is sent, and nothing waits.
import { randomUUID } from "node:crypto";
import type { ConfiguredRoute } from "../config/routes/check-routes.ts";
import { ownQueue } from "../config/routes/layout.ts";
import type { SchemaValidator } from "../core/routing/schema-checks.ts";
import type { MessageFormat } from "../message/content.ts";
import { BrokerError } from "../message/errors.ts";
import type { Message } from "../message/message.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { compileSelector, type XPathEvaluator } from "../selector/index.ts";
import { Computations } from "./computations.ts";
import { asId, Composer, type Content, type Properties } from "./content.ts";
import { createEvaluator } from "./expressions/evaluator.ts";
import { causeOf } from "./failures.ts";
import { type Flow, type Gatherer, Run, type Services } from "./flow.ts";
import { Plan } from "./plan.ts";

export type Happening = { readonly step: string } & (
  | { readonly kind: "made"; readonly message: Message }
  | { readonly kind: "would-send" | "would-ask"; readonly message: Message; readonly to: string }
  | { readonly kind: "dropped" }
  | { readonly kind: "failed"; readonly error: string }
);

export interface Bench {
  readonly format: MessageFormat;
  readonly xpath: XPathEvaluator;
  readonly schemas: SchemaValidator;
}

export async function tryRoute(
  route: ConfiguredRoute,
  sample: { content: Content; properties: Properties },
  bench: Bench,
): Promise<Happening[]> {
  const computations = new Computations(createEvaluator(), (text) => compileSelector(text, bench.xpath));
  try {
    const trial = new Trial(bench);
    const plan = await Plan.of(route, computations, (step, message) =>
      trial.happenings.push({ kind: "made", step, message }),
    );
    const { from } = route.settings;
    const source = typeof from === "string" ? parseDestination(from) : ownQueue(route.name);
    await trial.run(plan, trial.composer.create(source, { ...sample, headers: { messageId: asId("ID:sample") } }));
    return trial.happenings;
  } finally {
    await computations.evaluator.close();
  }
}

class Trial implements Services {
  readonly happenings: Happening[] = [];
  readonly composer: Composer;
  readonly #schemas: SchemaValidator;
  readonly #startedAt = Date.now();
  readonly #seen = new Set<string>();
  readonly #stages = new Map<string, { readonly step: string; readonly work: Flow | Gatherer | string }>();
  #run: Run | undefined = undefined;

  constructor({ format, schemas }: Bench) {
    this.composer = new Composer(format, this.now);
    this.#schemas = schemas;
  }

  async run(plan: Plan, sample: Message): Promise<void> {
    for (const stage of plan.stages) {
      const work =
        "flow" in stage
          ? stage.flow
          : "gatherer" in stage
            ? stage.gatherer(this)
            : plan.endpoints.get(stage.endpoint)?.kind;
      this.#stages.set(stage.queue.key, { step: stage.step, work: work ?? "" });
    }
    await this.#pass("from", (run) => plan.entry.of(sample, run));
    // Later steps were compiled first.
    for (const { step, work } of [...this.#stages.values()].reverse()) {
      if (typeof work === "string" || !("releaseDue" in work)) continue;
      while (work.isHolding) await this.#pass(step, (run) => work.releaseDue(run));
    }
  }

  readonly now = (): number => this.#startedAt;
  readonly pause = async (): Promise<void> => {};

  within<Result>(_ms: number, _what: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    return work(new AbortController().signal);
  }

  faultIn(schema: string, { body }: Content): Promise<string | undefined> {
    return this.#schemas.faultIn(schema, body);
  }

  async request(message: Message, to: { readonly key: string }): Promise<undefined> {
    this.happenings.push({ kind: "would-ask", step: this.#run?.step ?? "", message, to: to.key });
  }

  call(ownName: string, message: Message): Promise<undefined> {
    return this.request(message, { key: ownName });
  }

  idFor(): string {
    return randomUUID();
  }

  stateOf() {
    return { get: () => undefined, entries: () => [] };
  }

  async #pass(step: string, work: (run: Run) => unknown): Promise<void> {
    const run = new Run(this, [{ messageId: 0, queueId: 0 }]);
    run.step = step;
    this.#run = run;
    try {
      await work(run);
    } catch (error) {
      if (error instanceof BrokerError && error.code === "INVALID_CONFIG") throw error;
      this.happenings.push({ kind: "failed", step: run.step, error: causeOf(error) });
      return;
    }
    if (run.sends.length === 0 && run.deliveries.length > 0) this.happenings.push({ kind: "dropped", step: run.step });
    for (const send of run.sends) await this.#follow(send.step, send.message);
  }

  async #follow(step: string, message: Message): Promise<void> {
    const { destination, dedupId } = message;
    const stage = this.#stages.get(destination.key);
    const work = stage?.work ?? destination.key;
    const sighting = JSON.stringify([destination.key, dedupId]);
    if (typeof work === "string") {
      this.happenings.push({ kind: "would-send", step, message, to: work });
    } else if (dedupId !== undefined && this.#seen.has(sighting)) {
      this.happenings.push({ kind: "dropped", step });
    } else {
      this.#seen.add(sighting);
      await this.#pass(stage?.step ?? step, (run) => work.of(Object.assign(message, { dedupId: undefined }), run));
    }
  }
}
