const MiB = 2 ** 20;

/** For one step on one message. docs/route-expressions.md states them. */
export const STEP_LIMITS = {
  timeMs: 10_000,
  /** Added for each MiB of the body. */
  timePerMiBMs: 3000,
  /** For JavaScript's heap, and again for libxml2's. */
  memoryBytes: 1024 * MiB,
  /** Of all the parts together. */
  resultCharacters: 256 * MiB,
  parts: 500_000,
};

export type StepLimits = typeof STEP_LIMITS;
