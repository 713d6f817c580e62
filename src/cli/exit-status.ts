import { CommanderError } from "commander";
import { BrokerError, type ErrorCode } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";

const DONE = 0;
const FAILED = 1;
const WRONG_USAGE = 2;

const USAGE_CODES: readonly ErrorCode[] = [
  "INVALID_ARGUMENT",
  "INVALID_CONFIG",
  "INVALID_DESTINATION",
  "INVALID_SELECTOR",
];

/** Tells the user what a command threw, and returns the exit status for it. */
export function reportFailure(error: unknown): number {
  // Commander has had its say already. It also throws after --help and --version.
  if (error instanceof CommanderError) return error.exitCode === DONE ? DONE : WRONG_USAGE;
  console.error(`error: ${describeError(error)}`);
  return exitStatusOf(error);
}

export function exitStatusOf(error: unknown): number {
  return error instanceof BrokerError && USAGE_CODES.includes(error.code) ? WRONG_USAGE : FAILED;
}
