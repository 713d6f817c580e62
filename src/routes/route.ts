import type { ConfiguredRoute } from "../config/routes/check-routes.ts";
import { namesFiles } from "../config/routes/files-named.ts";
import { kindOf, ownQueue, pathText, placesIn, SUBSCRIPTION_PREFIX } from "../config/routes/layout.ts";
import type { ConsumerOptions } from "../core/api/index.ts";
import type { CoreSession } from "../core/session/session.ts";
import type { Destination } from "../message/destination.ts";
import { BrokerError } from "../message/errors.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { compileSelector } from "../selector/index.ts";
import { Computations } from "./computations.ts";
import type { Source } from "./endpoints/endpoint.ts";
import { prepareSource } from "./endpoints/index.ts";
import { createEvaluator } from "./expressions/evaluator.ts";
import { causeOf, Failures } from "./failures.ts";
import type { Flow } from "./flow.ts";
import { Plan, type StagePlan } from "./plan.ts";
import type { RouteContext } from "./routes.ts";
import { Shift } from "./shift.ts";
import { Stage, type StageParts, type StageSetup } from "./stage.ts";
import { type RouteStatus, Tally } from "./status.ts";

const DEFAULT_CONCURRENCY = 16;
const RESTART_MS = 1000;
const LONGEST_SOURCE_WAIT_MS = 30_000;
/** For an endpoint to close its connections. */
const PARTING_MS = 2000;

/** One route at work. If the core closes its session or one of its consumers, it starts again. */
export class Route {
  readonly plan: Plan;
  readonly #context: RouteContext;
  readonly #source: Source | undefined;
  readonly #tally: Tally;
  #endShift: ((cause: BrokerError) => void) | undefined = undefined;
  #sourceEnded: Promise<unknown> = Promise.resolve();
  #isStopped = false;

  /** Reads the files that it names, and starts nothing. */
  static async prepare(configured: ConfiguredRoute, context: RouteContext): Promise<Route> {
    const { from } = configured.settings;
    const source =
      typeof from === "string" ? undefined : await prepareSource(from, pathText([...configured.path, "from"]));
    const computations = new Computations(createEvaluator(), (text) => compileSelector(text, context.xpath));
    return new Route(await Plan.of(configured, computations), source, context);
  }

  private constructor(plan: Plan, source: Source | undefined, context: RouteContext) {
    this.plan = plan;
    this.#source = source;
    this.#context = context;
    this.#tally = new Tally(plan.route.name, context.scheduler, context.logger);
  }

  get input(): Destination {
    const { name, settings } = this.plan.route;
    return typeof settings.from === "string" ? parseDestination(settings.from) : ownQueue(name);
  }

  /** It has the topic in it, because a subscription that is given another topic loses what it holds. */
  get subscriptionName(): string | undefined {
    const { kind, name } = this.input;
    return kind === "topic" ? `${SUBSCRIPTION_PREFIX}${this.plan.route.name}:${name}` : undefined;
  }

  /** Such as a stylesheet or a certificate, which may change under the same name. */
  get namesFiles(): boolean {
    return namesFiles(this.plan.route.settings, this.plan.route.path);
  }

  get status(): RouteStatus {
    const { name, vhost, settings } = this.plan.route;
    const { taken, dropped, failures, deadLettered, lastError, troubles } = this.#tally;
    const { queues } = this.#context.core.virtualHost(vhost);
    const own = [ownQueue(name), ...this.plan.stages.map(({ queue }) => queue)];
    const nameOf = (end: string | object) => (typeof end === "string" ? parseDestination(end).key : kindOf(end));
    const endpoints = new Map(typeof settings.from === "string" ? [] : [[ownQueue(name).key, kindOf(settings.from)]]);
    for (const [ownName, { kind }] of this.plan.endpoints) endpoints.set(ownQueue(name, ownName).key, kind);
    return {
      name,
      endpoints,
      from: nameOf(settings.from),
      to: [...new Set(placesIn(settings).flatMap(({ target }) => (target === undefined ? [] : nameOf(target))))],
      state: troubles.size > 0 ? "troubled" : "running",
      waiting: own.reduce((sum, queue) => sum + (queues.find(queue)?.table.size ?? 0), 0),
      ...{ taken, dropped, failures, deadLettered, lastError },
    };
  }

  /** Resolves once it takes messages. Its endpoint begins after `predecessor`, which may hold the same files or rows. */
  async start(predecessor?: Promise<unknown>): Promise<void> {
    const { core, scheduler } = this.#context;
    const { name, vhost } = this.plan.route;
    const lost = (cause: BrokerError): void => {
      this.#endShift?.(cause);
      if (this.#isStopped || cause.code === "SHUTTING_DOWN") return;
      this.#tally.setTrouble("session", cause.message);
      scheduler.after(RESTART_MS, () => void (this.#isStopped || this.start(this.#sourceEnded)));
    };
    try {
      const session = await core.openSession({ protocol: "route", clientId: name, vhost }, { closed: lost });
      if (this.#isStopped) session.close("unseen");
      else this.#work(session, lost, predecessor);
    } catch (error) {
      lost(error instanceof BrokerError ? error : new BrokerError("INTERNAL", causeOf(error)));
    }
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#endShift?.(new BrokerError("SHUTTING_DOWN", "The route has stopped."));
    const patience = new Promise((resolve) => setTimeout(resolve, PARTING_MS).unref());
    await Promise.all([Promise.race([this.#sourceEnded, patience]), this.plan.computations.evaluator.close()]);
  }

  #work(session: CoreSession, lost: (cause: BrokerError) => void, predecessor: Promise<unknown> | undefined): void {
    const { plan } = this;
    const { name, vhost, settings } = plan.route;
    const { core, scheduler } = this.#context;
    const tally = this.#tally;
    const ending = new AbortController();
    const stages: Stage[] = [];
    this.#endShift = (cause) => {
      this.#endShift = undefined;
      for (const stage of stages) stage.stop();
      ending.abort(cause);
      session.close("unseen");
    };
    const shift = new Shift({ ...this.#context, host: core.virtualHost(vhost), session, plan, tally }, ending.signal);
    const { poster, state } = shift;
    const failures = new Failures(name, settings, poster, tally);
    const parts: StageParts = { session, scheduler, services: shift, poster, state, failures, lost };
    for (const stage of plan.stages) stages.push(new Stage(parts, this.#setUp(stage, shift)));
    stages.push(new Stage(parts, this.#setUpEntry()));
    tally.troubles.clear();
    if (this.#source !== undefined) this.#sourceEnded = this.#runSource(this.#source, shift, predecessor);
  }

  #setUpEntry(): StageSetup {
    const { settings } = this.plan.route;
    const { input, subscriptionName: name } = this;
    const source: ConsumerOptions = {
      sources: [input],
      subscription: name === undefined ? undefined : { name, global: true, durable: true, shared: true },
      exclusive: name !== undefined,
    };
    const onDone = (sends: number): void => {
      this.#tally.taken++;
      if (sends === 0) this.#tally.dropped++;
    };
    const concurrency = settings.concurrency ?? DEFAULT_CONCURRENCY;
    return { source, flow: this.plan.entry, step: "from", concurrency, keepsOrder: true, onDone };
  }

  #setUp(stage: StagePlan, shift: Shift): StageSetup {
    const { concurrency } = this.plan.route.settings;
    // Only a queue's one reader gets the messages of different groups in their order.
    const common = { source: { sources: [stage.queue], exclusive: true }, step: stage.step, keepsOrder: true };
    if ("flow" in stage) return { ...common, flow: stage.flow, concurrency: concurrency ?? DEFAULT_CONCURRENCY };
    if ("gatherer" in stage) return { ...common, flow: stage.gatherer(shift), concurrency: 1 };
    const flow: Flow = {
      isSync: false,
      async of(message, run) {
        const receipt = await shift.deliver(stage.endpoint, message);
        for (const other of receipt?.instead ?? []) run.send(other, stage.queue);
      },
    };
    return {
      ...common,
      // So that a group's next message waits while one is being tried again.
      source: { ...common.source, groupsOneAtATime: true },
      flow,
      keepsOrder: false,
      concurrency: concurrency ?? shift.sinkNamed(stage.endpoint).concurrency ?? 1,
    };
  }

  async #runSource(source: Source, shift: Shift, predecessor: Promise<unknown> | undefined): Promise<void> {
    const context = shift.sourceContext();
    if (predecessor !== undefined) await predecessor;
    for (let waitMs = RESTART_MS; !shift.signal.aborted; waitMs = Math.min(2 * waitMs, LONGEST_SOURCE_WAIT_MS)) {
      const began = shift.now();
      try {
        await source.run(context);
        return;
      } catch (error) {
        context.report(error);
      }
      if (shift.now() - began > LONGEST_SOURCE_WAIT_MS) waitMs = RESTART_MS;
      await shift.pause(waitMs);
    }
  }
}
