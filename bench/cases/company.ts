import { join } from "node:path";
import type { Broker, Launch } from "../catalog/broker.ts";
import { POSTGRES } from "../catalog/peers.ts";
import { runTool } from "../run/tools.ts";
import { type Case, Scene, type Tools } from "./scene.ts";

/** The further programs of a case, which end with it. */
export class Company {
  readonly #tools: Tools;
  readonly #scenes: Scene[] = [];

  static async during<T>(tools: Tools, work: (company: Company) => Promise<T>): Promise<T> {
    const company = new Company(tools);
    try {
      return await work(company);
    } finally {
      for (const { instance } of company.#scenes.toReversed()) await instance.stop();
    }
  }

  private constructor(tools: Tools) {
    this.#tools = tools;
  }

  async start(
    broker: Broker,
    change: (launch: Launch) => Partial<Launch>,
    settings?: Case["settings"],
  ): Promise<Scene> {
    if (!broker.ours) broker.install();
    const prepare: Broker["prepare"] = (directory, port) => {
      const launch = broker.prepare(directory, port);
      return { ...launch, ...change(launch) };
    };
    const scene = await Scene.start({ ...broker, prepare }, { settings }, this.#tools);
    this.#scenes.push(scene);
    this.#tools.versions[broker.title] = scene.instance.launch.version;
    return scene;
  }

  /** For what would have a machine of its own. */
  besideGenerator = ({ command }: Launch): Partial<Launch> => ({
    command: ["taskset", "--cpu-list", this.#tools.workspace.cores.generator, ...command],
  });

  /** Resolves once it takes connections, which is later than it answers. */
  async startDatabase(): Promise<{ url: string; jdbcUrl: string }> {
    const { launch } = (await this.start(POSTGRES, this.besideGenerator)).instance;
    // Without the library of its other rows.
    this.#tools.versions[POSTGRES.title] = launch.version.replace(/ .*/, "");
    const port = launch.port("pgboss");
    const isReady = [join(launch.home, "bin/pg_isready"), "-q", "-h", "127.0.0.1", "-p", String(port), "-U", "bench"];
    runTool(["timeout", "60", "sh", "-c", 'until "$@"; do sleep 0.1; done', "sh", ...isReady]);
    const place = `127.0.0.1:${port}/postgres`;
    return { url: `postgres://bench@${place}`, jdbcUrl: `jdbc:postgresql://${place}?user=bench` };
  }
}
