import type { Path } from "../config/mistake.ts";
import type { ConfiguredRoute } from "../config/routes/check-routes.ts";
import type { Target as TargetSetting } from "../config/routes/endpoint-schema.ts";
import { isSteps, kindOf, ownQueue, pathText, placesIn } from "../config/routes/layout.ts";
import type { Step, Steps } from "../config/routes/route-schema.ts";
import type { Destination } from "../message/destination.ts";
import type { Message } from "../message/message.ts";
import { parseDestination } from "../message/parse-destination.ts";
import type { Computations } from "./computations.ts";
import type { Target } from "./endpoints/endpoint.ts";
import { prepareTarget } from "./endpoints/index.ts";
import { END, type Flow, type Gatherer, type Services } from "./flow.ts";
import { compileFunction, compileStep } from "./steps/index.ts";

/** What reads one of the route's own queues. A gatherer is made anew whenever its messages are delivered anew. */
export type StagePlan = { readonly queue: Destination; readonly step: string } & (
  | { readonly flow: Flow }
  | { readonly gatherer: (services: Services) => Gatherer }
  | { readonly endpoint: string }
);

export interface EndpointPlan {
  readonly kind: string;
  readonly target: Target;
}

/** They give the next step what they were given. */
const ONLY_SENDING = ["to", "wireTap", "recipientList", "reply"];

/** Hears what each step gives the next. */
export type Watcher = (step: string, message: Message) => void;

/**
 * A route's steps, compiled. They are cut into stages wherever a message has to wait or to leave the broker, and each
 * stage takes from one queue and sends in one atomic change.
 */
export class Plan {
  readonly route: ConfiguredRoute;
  readonly computations: Computations;
  readonly stages: StagePlan[] = [];
  /** By their own names. */
  readonly endpoints = new Map<string, EndpointPlan>();
  /** The first stage's. */
  entry: Flow = END;
  readonly #ownNames: ReadonlyMap<string, string | undefined>;
  readonly #watcher: Watcher | undefined;

  static async of(route: ConfiguredRoute, computations: Computations, watcher?: Watcher): Promise<Plan> {
    const plan = new Plan(route, computations, watcher);
    plan.entry = await plan.way(route.settings.steps, ["steps"], END);
    for (const { target } of plan.endpoints.values()) if (target.atEntry) plan.#setFirst(target.atEntry);
    return plan;
  }

  private constructor(route: ConfiguredRoute, computations: Computations, watcher: Watcher | undefined) {
    this.route = route;
    this.computations = computations;
    this.#watcher = watcher;
    this.#ownNames = new Map(placesIn(route.settings).map(({ path, ownName }) => [pathText(path), ownName]));
  }

  /** As a message about the configuration names it. */
  settingAt(path: Path): string {
    return pathText([...this.route.path, ...path]);
  }

  ownNameAt(path: Path): string {
    return this.#ownNames.get(pathText(path)) as string;
  }

  queueAt(path: Path, ...more: string[]): Destination {
    return ownQueue(this.route.name, this.ownNameAt(path), ...more);
  }

  /** Steps, or a target that stands for a step with `to`. */
  async way(way: TargetSetting | Steps, path: Path, next: Flow): Promise<Flow> {
    if (!isSteps(way)) return this.sending(await this.destinationOf(way, path, pathText(path)), next, pathText(path));
    let flow = next;
    for (const [index, step] of [...way.entries()].reverse()) flow = await this.#step(step, [...path, index], flow);
    return flow;
  }

  sending(destination: Destination, next: Flow, step: string): Flow {
    return {
      isSync: next.isSync,
      of(message, run) {
        run.step = step;
        run.send(message, destination);
        return next.of(message, run);
      },
    };
  }

  /** For an endpoint, that is the queue from which it is tried until it succeeds. */
  async destinationOf(target: TargetSetting, path: Path, step: string): Promise<Destination> {
    if (typeof target === "string") return parseDestination(target);
    const queue = this.queueAt(path);
    this.stages.push({ queue, step, endpoint: await this.addEndpoint(target, path) });
    return queue;
  }

  async addEndpoint(section: Exclude<TargetSetting, string>, path: Path): Promise<string> {
    const target = await prepareTarget(section, this.settingAt(path));
    this.endpoints.set(this.ownNameAt(path), { kind: kindOf(section), target });
    return this.ownNameAt(path);
  }

  #setFirst(propertiesFor: NonNullable<Target["atEntry"]>): void {
    const next = this.entry;
    this.entry = {
      isSync: next.isSync,
      of: (message, run) => next.of(run.services.composer.change(message, { properties: propertiesFor(message) }), run),
    };
  }

  async #step(step: Step, path: Path, next: Flow): Promise<Flow> {
    const { name = pathText(path), ...settings } = typeof step === "function" ? {} : step;
    const label = `${name} (${kindOf(settings) || "function"})`;
    const rest = ONLY_SENDING.includes(kindOf(settings)) ? next : this.#watched(label, next);
    const flow =
      typeof step === "function"
        ? compileFunction(step, rest)
        : await compileStep(step, { plan: this, path, label, next: rest });
    return {
      isSync: flow.isSync,
      of(message, run) {
        run.step = label;
        return flow.of(message, run);
      },
    };
  }

  #watched(label: string, next: Flow): Flow {
    const watcher = this.#watcher;
    if (watcher === undefined) return next;
    return {
      isSync: next.isSync,
      of(message, run) {
        watcher(label, message);
        return next.of(message, run);
      },
    };
  }
}

/** Where in a plan a step is being compiled. */
export interface Site {
  readonly plan: Plan;
  readonly path: Path;
  readonly label: string;
  readonly next: Flow;
}
