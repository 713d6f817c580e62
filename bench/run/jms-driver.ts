import type { ChildProcess } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buildOnce, ROOT, runTool } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

const FOLDER = join(ROOT, "bench/jms");

/** Returns the driver's class path. */
export function buildJmsDriver(): string {
  const pom = join(FOLDER, "pom.xml");
  const sources = readdirSync(join(FOLDER, "driver")).map((name) => join(FOLDER, "driver", name));
  const built = buildOnce("jms-driver", [pom, ...sources], (output) => {
    const copyLibraries = ["--activate-profiles", "driver", "dependency:copy-dependencies"];
    runTool(["mvn", "--batch-mode", "--quiet", "--file", pom, ...copyLibraries, `-DoutputDirectory=${output}`]);
    runTool(["javac", "-Xlint:all,-path", "-Werror", "-cp", join(output, "*"), "-d", output, ...sources]);
  });
  return `${built}:${join(built, "*")}`;
}

/** The Java program that takes loadgen's place on OpenWire. It stays between runs, so that it stays warm. */
export class JmsDriver {
  readonly #workspace: Workspace;
  readonly #process: ChildProcess;
  readonly #answers: AsyncIterator<string> | undefined;

  constructor(classPath: string, workspace: Workspace) {
    const java = ["java", "-Xms512M", "-Xmx512M", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"];
    const command = [...java, "-cp", classPath, "Driver"];
    this.#workspace = workspace;
    this.#process = workspace.spawn(workspace.cores.generator, command, ["pipe", "pipe", "inherit"]);
    this.#answers = this.#process.stdout ? createInterface(this.#process.stdout)[Symbol.asyncIterator]() : undefined;
  }

  /** Resolves to loadgen's line of JSON, or to what went wrong. */
  async run(options: readonly string[]): Promise<string> {
    this.#process.stdin?.write(`${options.join(" ")}\n`);
    const answer = await this.#answers?.next();
    return answer?.value ?? "the JMS driver ended";
  }

  stop(): void {
    this.#workspace.signal(this.#process, "SIGKILL");
  }
}
