import type { RouteConfig, RouteSource, RouteStep, RouteTarget } from "../config/public-types.ts";
import type { PropertyValue } from "../message/js-values.ts";
import type { RouteMessage } from "./api.ts";

/** The settings of each kind of step, as the configuration has them. */
export type StepSettings = Required<Exclude<RouteStep, (...parameters: never[]) => unknown>>;
/** A setting as the configuration has it, or a function of the message in its place. */
export type OrFunction<Setting, Body, Result> =
  | Exclude<Setting, undefined | ((...parameters: never[]) => unknown)>
  | ((message: RouteMessage<Body>) => Result | Promise<Result>);
/** A step's settings, in which a function under one of these names is given the route's `Body`. */
export type WithFunctions<Settings, Names extends keyof Settings, Body> = Omit<Settings, Names> & {
  readonly [Name in keyof Pick<Settings, Names>]: OrFunction<Settings[Name], Body, unknown>;
};
export type Way<Body> = RouteTarget | ((steps: RouteBuilder<Body>) => { readonly steps: readonly RouteStep[] });
export type Branch<Body> =
  | { readonly when: OrFunction<StepSettings["filter"], Body, boolean>; readonly to: Way<Body> }
  | { readonly otherwise: Way<Body> };
export type RouteOptions = Omit<RouteConfig, "from" | "steps">;

/** Starts a route, for `routes` in the configuration of `startBroker`. `Body` is what its messages are taken to hold. */
export function route<Body = unknown>(from: RouteSource, options: RouteOptions = {}): RouteBuilder<Body> {
  return new RouteBuilder({ ...options, from, steps: [] });
}

/** A route's configuration, with methods that give a copy with one more step. */
export class RouteBuilder<Body> {
  declare readonly from: RouteSource;
  declare readonly steps: readonly RouteStep[];

  constructor(config: RouteConfig) {
    Object.assign(this, config);
  }

  /** Any step, as the configuration has it. */
  step<Next = Body>(step: RouteStep): RouteBuilder<Next> {
    return new RouteBuilder({ ...this, steps: [...this.steps, step] });
  }

  filter(condition: OrFunction<StepSettings["filter"], Body, boolean>): RouteBuilder<Body> {
    return this.step({ filter: condition });
  }

  /** Later steps get what a branch has made, so its body is known only if the branches keep it. */
  choice<Next = Body>(...branches: readonly Branch<Body>[]): RouteBuilder<Next> {
    const choice = branches.map((branch) => {
      if ("otherwise" in branch) return { otherwise: this.#written(branch.otherwise) };
      const { when, to } = branch;
      return typeof to === "function" ? { when, steps: this.#stepsOf(to) } : { when, to };
    });
    return this.step({ choice });
  }

  multicast(...ways: readonly Way<Body>[]): RouteBuilder<Body> {
    return this.step({ multicast: ways.map((way) => this.#written(way)) });
  }

  to(target: RouteTarget): RouteBuilder<Body> {
    return this.step({ to: target });
  }

  wireTap(target: RouteTarget): RouteBuilder<Body> {
    return this.step({ wireTap: target });
  }

  recipientList(settings: WithFunctions<NonNullable<StepSettings["recipientList"]>, "from", Body>): RouteBuilder<Body> {
    return this.step({ recipientList: settings });
  }

  routingSlip<Next = unknown>(
    settings: WithFunctions<NonNullable<StepSettings["routingSlip"]>, "from", Body>,
  ): RouteBuilder<Next> {
    return this.step({ routingSlip: settings });
  }

  reply(): RouteBuilder<Body> {
    return this.step({ reply: true });
  }

  split<Part = unknown>(how: OrFunction<StepSettings["split"], Body, readonly Part[]>): RouteBuilder<Part> {
    return this.step({ split: how });
  }

  aggregate(
    settings: WithFunctions<NonNullable<StepSettings["aggregate"]>, "key" | "count" | "until", Body> = {},
  ): RouteBuilder<Body[]> {
    return this.step({ aggregate: settings });
  }

  resequence(settings: WithFunctions<NonNullable<StepSettings["resequence"]>, "by" | "key", Body>): RouteBuilder<Body> {
    return this.step({ resequence: settings });
  }

  transform<Next = unknown>(how: OrFunction<StepSettings["transform"], Body, Next>): RouteBuilder<Next> {
    return this.step({ transform: how });
  }

  /** For its effect. The message goes on as it is. */
  run(effect: (message: RouteMessage<Body>) => unknown): RouteBuilder<Body> {
    return this.step(async (message: RouteMessage<Body>) => void (await effect(message)));
  }

  set(
    properties: Readonly<
      Record<string, OrFunction<NonNullable<StepSettings["set"]>[string], Body, PropertyValue | undefined>>
    >,
  ): RouteBuilder<Body> {
    return this.step({ set: properties });
  }

  remove(...names: readonly string[]): RouteBuilder<Body> {
    return this.step({ remove: names });
  }

  enrich<Next = unknown>(
    settings: WithFunctions<NonNullable<StepSettings["enrich"]>, "request", Body>,
  ): RouteBuilder<Next> {
    return this.step({ enrich: settings });
  }

  /** A schema's name, or a function. */
  validate(check: string | ((message: RouteMessage<Body>) => boolean | Promise<boolean>)): RouteBuilder<Body> {
    return this.step({ validate: typeof check === "string" ? check : { that: check } });
  }

  throttle(settings: NonNullable<StepSettings["throttle"]>): RouteBuilder<Body> {
    return this.step({ throttle: settings });
  }

  delay(duration: NonNullable<StepSettings["delay"]>): RouteBuilder<Body> {
    return this.step({ delay: duration });
  }

  dropDuplicates(
    settings: WithFunctions<NonNullable<StepSettings["dropDuplicates"]>, "key", Body> = {},
  ): RouteBuilder<Body> {
    return this.step({ dropDuplicates: settings });
  }

  #written(way: Way<Body>): RouteTarget | readonly RouteStep[] {
    return typeof way === "function" ? this.#stepsOf(way) : way;
  }

  #stepsOf(build: Exclude<Way<Body>, RouteTarget>): readonly RouteStep[] {
    return build(route<Body>(this.from)).steps;
  }
}
