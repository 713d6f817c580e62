import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { scratchDirectory } from "./scratch-directory.ts";

export const PROGRAM = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

// No test may leave a process behind, even one that timed out before it could clean up.
const LONGEST_RUN_MS = 300_000;

export interface ProgramOptions {
  readonly env?: Record<string, string>;
  readonly cwd?: string;
  readonly limitMs?: number;
  /** As `ulimit -n` sets it. */
  readonly maxOpenFiles?: number;
}

export interface Exit {
  readonly status: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs `posthorn` from dist/ to its end. */
export function runProgram(args: string[], options: ProgramOptions & { input?: string | Uint8Array } = {}) {
  const { child, exited } = launch(args, options);
  child.stdin.on("error", () => {}).end(options.input);
  return exited;
}

/**
 * Starts the real program and waits until it is ready. It gets a free port, and without `data` a directory that
 * goes when it is disposed of. `args` and `env` can override both.
 */
export async function spawnBroker(options: ProgramOptions & { data?: string; args?: string[] } = {}) {
  const scratch = options.data === undefined ? scratchDirectory() : undefined;
  const data = options.data ?? (scratch?.path as string);
  const env = { POSTHORN_PORT: "0", POSTHORN_DATA: data, ...options.env };
  const { child, output, exited } = launch(["start", ...(options.args ?? [])], { ...options, env });

  /** Resolves once the process has gone. */
  const kill = (signal: NodeJS.Signals = "SIGTERM"): Promise<Exit> => {
    child.kill(signal);
    return exited;
  };
  const dispose = async (): Promise<void> => {
    await kill("SIGKILL");
    scratch?.[Symbol.dispose]();
  };

  const url = await new Promise<string | undefined>((resolve) => {
    child.stderr.on("data", () => {
      const ready = /ready on (amqps?:\/\/\S+).*\n/.exec(output.stderr);
      if (ready) resolve(ready[1]);
    });
    exited.then(() => resolve(undefined));
  });
  if (url === undefined) {
    await dispose();
    throw new Error(`The broker ended with status ${child.exitCode} before it was ready:\n${output.stderr}`);
  }

  const port = Number(new URL(url).port);
  const stderr = (): string => output.stderr;
  return { url, port, data, pid: child.pid as number, stderr, exited, kill, [Symbol.asyncDispose]: dispose };
}

export type SpawnedBroker = Awaited<ReturnType<typeof spawnBroker>>;

export function launch(args: string[], { env, cwd, maxOpenFiles, limitMs = LONGEST_RUN_MS }: ProgramOptions) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("POSTHORN_"));
  const limiter = maxOpenFiles ? ["sh", "-c", `ulimit -n ${maxOpenFiles} && exec "$@"`, "sh"] : [];
  const [command, ...commandArgs] = [...limiter, process.execPath, PROGRAM, ...args];
  const child = spawn(command, commandArgs, {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
    timeout: limitMs,
    killSignal: "SIGKILL",
  });
  const killChild = () => child.kill("SIGKILL");
  process.once("exit", killChild);

  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  const exited = new Promise<Exit>((resolve) => {
    child.once("close", (status, signal) => {
      process.off("exit", killChild);
      resolve({ status, signal, ...output });
    });
  });
  return { child, output, exited };
}
