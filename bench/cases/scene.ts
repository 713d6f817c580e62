import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Broker, Route } from "../catalog/broker.ts";
import type { Sample } from "../catalog/metrics.ts";
import type { LoadRow } from "../catalog/rows.ts";
import { Instance } from "../run/instance.ts";
import type { Loadgen } from "../run/loadgen.ts";
import { peakResidentMB } from "../run/machine.ts";
import { BenchError } from "../run/tools.ts";
import type { Workspace } from "../run/workspace.ts";
import { StompClient } from "./stomp-client.ts";

export interface Tools {
  readonly workspace: Workspace;
  readonly loadgen: Loadgen;
  readonly timeoutSeconds: number;
  /** What a case's sizes are multiplied by. */
  readonly scale: number;
  /** The programs that the cases have started, by title. */
  readonly versions: Record<string, string>;
}

/** A row with a broker of its own. It throws a `BenchError` if a message is unaccounted for. */
export interface Case {
  /** What it cannot leave at the default. */
  readonly settings?: object;
  /** One that has rounds of its own may give a sample for each. */
  run(scene: Scene): Promise<Sample | Sample[]>;
}

/** A broker that serves one case alone, and what the cases do to it. */
export class Scene {
  readonly instance: Instance;
  readonly tools: Tools;
  #earlierPeakMB = 0;

  static async start(broker: Broker, { settings }: Pick<Case, "settings">, tools: Tools): Promise<Scene> {
    const prepare: Broker["prepare"] = (directory, port) => {
      const launch = broker.prepare(directory, port);
      if (settings === undefined) return launch;
      const file = join(directory, "posthorn.yaml");
      writeFileSync(file, JSON.stringify(settings));
      return { ...launch, command: [...launch.command, "--config", file] };
    };
    const { instance } = await Instance.start({ ...broker, prepare }, tools.workspace);
    return new Scene(instance, tools);
  }

  private constructor(instance: Instance, tools: Tools) {
    this.instance = instance;
    this.tools = tools;
  }

  get port(): number {
    return this.instance.launch.port("amqp1");
  }

  get dataDirectory(): string {
    return join(this.instance.directory, "data");
  }

  /** Over all the broker's lives. */
  get peakMB(): number {
    return Math.max(this.#earlierPeakMB, peakResidentMB(this.instance.pid));
  }

  scaled(size: number): number {
    return Math.max(1, Math.round(size * this.tools.scale));
  }

  connect(): Promise<StompClient> {
    return StompClient.connect(this.port, this.tools.timeoutSeconds);
  }

  /** Runs loadgen on a queue, with persistent messages over AMQP 1.0. */
  load(queue: string, options: string): Promise<Sample> {
    return this.loadBy(this.instance.broker.setups[0].routes[0], queue, `--durable ${options}`);
  }

  async loadBy(route: Route, name: string, options: string): Promise<Sample> {
    const row: LoadRow = { kind: "load", id: name, title: name, options: options.split(" ") };
    const outcome = await this.tools.loadgen.runOn(this.instance, route, row, name);
    if ("failure" in outcome) throw new BenchError(outcome.failure);
    return outcome.sample;
  }

  /** Returns the seconds from `kill -9` until a send is confirmed again. */
  async killAndRestart(): Promise<number> {
    this.#earlierPeakMB = this.peakMB;
    const killedAt = performance.now();
    await this.instance.restart();
    const client = await this.connect();
    await client.send("after-restart");
    client.close();
    return (performance.now() - killedAt) / 1000;
  }

  async expectWaiting(queue: string, count: number): Promise<void> {
    const signal = AbortSignal.timeout(this.tools.timeoutSeconds * 1000);
    const response = await fetch(`http://127.0.0.1:${this.port}/api/v1/queues/${queue}`, { signal });
    const { ready = 0 } = (await response.json()) as { ready?: number };
    if (ready !== count) throw new BenchError(`the queue ${queue} holds ${ready} messages, and should hold ${count}`);
  }
}
