import { Command, InvalidArgumentError, Option } from "commander";
import { PROTOCOLS } from "./catalog/protocols.ts";
import type { Choice } from "./plan.ts";
import { DEFAULT_REPEAT, DEFAULT_SECONDS, type Timing } from "./run/benchmark.ts";
import { USAGE_STATUS } from "./run/tools.ts";

export interface Options extends Choice, Timing {
  readonly timeout: number;
  readonly scale: number;
  readonly list?: boolean;
  readonly json?: boolean;
  readonly writeDocs?: boolean;
  readonly from?: readonly string[];
}

function names(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",").map((name) => name.trim())];
}

function protocols(value: string, earlier?: string[]): string[] {
  const chosen = names(value, earlier);
  if (chosen.every((name) => Object.hasOwn(PROTOCOLS, name))) return chosen;
  throw new InvalidArgumentError(`Choose from: ${Object.keys(PROTOCOLS).join(", ")}.`);
}

function seconds(least: number): (value: string) => number {
  return (value) => {
    if (Number(value) >= least && Number(value) <= 86_400) return Number(value);
    throw new InvalidArgumentError(`Give a number of seconds from ${least} to 86400.`);
  };
}

function count(value: string): number {
  if (/^[1-9]\d{0,2}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("Give a whole number from 1 to 999.");
}

function factor(value: string): number {
  if (Number(value) > 0 && Number(value) <= 1) return Number(value);
  throw new InvalidArgumentError("Give a number above 0 and up to 1, such as 0.01.");
}

export function parseOptions(): Options {
  return new Command("npm run bench --")
    .description("Measures Posthorn beside other brokers. docs/benchmark.md has the method.")
    .option("--row <names>", "only these rows, separated by commas", names)
    .option("--broker <names>", "only these brokers", names)
    .option("--protocol <names>", "only these protocols", protocols)
    .option("--all", "also the rows and brokers that are not run by default")
    .option("--baseline <dir>", "also the build of Posthorn in another checkout")
    .option("--node <path>", "also Posthorn on this Node program")
    .option("--unpinned", "let the brokers and the generator use all cores")
    .option("--repeat <n>", `runs of each line (default: ${DEFAULT_REPEAT})`, count)
    .option("--seconds <s>", `length of each run (default: ${DEFAULT_SECONDS})`, seconds(0.05))
    .option("--warmup <s>", "warm-up of each broker, instead of its own", seconds(0))
    .option("--timeout <s>", "fail a run after this long without progress", seconds(0.05), 10)
    .option(
      "--scale <factor>",
      "shrink the rows that have a broker of their own; their targets are then not judged",
      factor,
      1,
    )
    .option("--list", "list the rows and brokers")
    .addOption(
      new Option("--from <files>", "report these saved results, separated by commas, instead of measuring")
        .argParser(names)
        .conflicts(["row", "broker", "protocol", "all", "baseline", "node", "unpinned", "repeat", "seconds", "warmup"]),
    )
    .option("--json", "print every run's figures as JSON")
    .addOption(new Option("--write-docs", "put the figures and charts in the docs").conflicts(["baseline", "scale"]))
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_STATUS))
    .parse()
    .opts<Options>();
}
