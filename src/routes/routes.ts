import { isDeepStrictEqual } from "node:util";
import { routesIn } from "../config/routes/check-routes.ts";
import { SUBSCRIPTION_PREFIX } from "../config/routes/layout.ts";
import { pathsServedBy } from "../config/routes/served-paths.ts";
import type { Settings } from "../config/schema.ts";
import type { Logger, Scheduler } from "../core/api/index.ts";
import type { Core } from "../core/core.ts";
import { ROUTES_LEVEL } from "../core/routing/reserved.ts";
import type { SchemaValidator } from "../core/routing/schema-checks.ts";
import type { MessageFormat } from "../message/content.ts";
import type { XPathEvaluator } from "../selector/index.ts";
import { type Mount, Mounts } from "./mounts.ts";
import type { Route } from "./route.ts";
import type { RouteStatus } from "./status.ts";

export interface RouteContext {
  readonly core: Core;
  readonly scheduler: Scheduler;
  readonly logger: Logger;
  readonly xpath: XPathEvaluator;
  readonly schemas: SchemaValidator;
  /** That of the messages that routes make. */
  readonly format: MessageFormat;
  readonly mounts: Mounts;
  brokerId(): string;
}

/** The routes that the configuration has now. A broker without any loads nothing but this. */
export class Routes {
  readonly #context: RouteContext;
  /** By virtual host and name. */
  #running = new Map<string, Route>();
  readonly #stopping = new Set<Promise<void>>();
  #started: Promise<unknown> = Promise.resolve();

  constructor(context: Omit<RouteContext, "mounts">) {
    this.#context = { ...context, mounts: new Mounts() };
  }

  /** Resolves once the routes that were last put in force take messages. */
  get started(): Promise<unknown> {
    return this.#started;
  }

  mounted(path: string): Mount | undefined {
    return this.#context.mounts.find(path);
  }

  statuses(vhost: string): RouteStatus[] {
    return [...this.#running.values()].filter(({ plan }) => plan.route.vhost === vhost).map(({ status }) => status);
  }

  async prepare(settings: Settings): Promise<() => void> {
    const wanted = new Map<string, Route>();
    for (const configured of routesIn(settings)) {
      const key = JSON.stringify([configured.vhost, configured.name]);
      const running = this.#running.get(key);
      const isSame = isDeepStrictEqual(running?.plan.route.settings, configured.settings);
      const stays = running !== undefined && isSame && !running.namesFiles;
      wanted.set(key, stays ? running : await (await import("./route.ts")).Route.prepare(configured, this.#context));
    }
    return () => this.#switchTo(wanted);
  }

  async stop(): Promise<void> {
    for (const route of this.#running.values()) this.#stop(route);
    this.#running.clear();
    await Promise.all(this.#stopping);
  }

  #switchTo(wanted: Map<string, Route>): void {
    const before = this.#running;
    const stopped = new Map(
      [...before].filter(([key, route]) => wanted.get(key) !== route).map(([key, route]) => [key, this.#stop(route)]),
    );
    const fresh = [...wanted].filter(([key, route]) => before.get(key) !== route);
    this.#running = wanted;
    const served = [...wanted.values()].flatMap(({ plan }) => pathsServedBy(plan.route));
    this.#context.mounts.expected = new Set(served.map(({ path }) => path));
    this.#started = Promise.all(fresh.map(([key, route]) => route.start(stopped.get(key))));
    void this.#started.then(() => this.#clearUp());
  }

  #stop(route: Route): Promise<void> {
    const stopped = route.stop().finally(() => this.#stopping.delete(stopped));
    this.#stopping.add(stopped);
    return stopped;
  }

  /** What a route that has gone leaves behind is deleted if it is empty, and otherwise is an operator's to deal with. */
  #clearUp(): void {
    const { core, logger } = this.#context;
    for (const { queues, subscriptions, context } of core.virtualHosts()) {
      const routes = [...this.#running.values()].filter(({ plan }) => plan.route.vhost === context.vhost);
      const wanted = new Set(routes.map(({ subscriptionName }) => subscriptionName));
      const warn = (place: string, messages: number) =>
        logger.warn("Messages wait for a route or step that is not in the configuration", {
          vhost: context.vhost,
          place,
          messages,
        });
      for (const subscription of subscriptions.all()) {
        const { name = "", clientId, owner, home, shared } = subscription.definition;
        const { table, dispatcher } = subscription.queue;
        const isOwn = shared && name.startsWith(SUBSCRIPTION_PREFIX) && (clientId ?? owner ?? home) === undefined;
        if (!isOwn || dispatcher.taps.size > 0 || wanted.has(name)) continue;
        if (table.size === 0 && context.abroad === undefined) subscriptions.delete(subscription);
        else if (table.size > 0) warn(name, table.size);
      }
      for (const { destination, table, dispatcher } of queues.all()) {
        if (destination.levels[0] === ROUTES_LEVEL && table.size > 0 && dispatcher.taps.size === 0)
          warn(destination.key, table.size);
      }
    }
  }
}
