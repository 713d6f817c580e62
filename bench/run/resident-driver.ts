import type { ChildProcess } from "node:child_process";
import { createInterface } from "node:readline";
import type { Workspace } from "./workspace.ts";

/** A Java or Node program that takes loadgen's place. It stays between runs, so that it stays warm. */
export class ResidentDriver {
  readonly #workspace: Workspace;
  readonly #process: ChildProcess;
  readonly #answers: AsyncIterator<string> | undefined;

  constructor(command: readonly string[], workspace: Workspace) {
    this.#workspace = workspace;
    this.#process = workspace.spawn(workspace.cores.generator, command, ["pipe", "pipe", "inherit"]);
    this.#answers = this.#process.stdout ? createInterface(this.#process.stdout)[Symbol.asyncIterator]() : undefined;
  }

  /** Resolves to loadgen's line of JSON, or to what went wrong. */
  async run(options: readonly string[]): Promise<string> {
    this.#process.stdin?.write(`${options.join(" ")}\n`);
    const answer = await this.#answers?.next();
    return answer?.value ?? "the driver ended";
  }

  stop(): void {
    this.#workspace.signal(this.#process, "SIGKILL");
  }
}
