/** The values of `x-dead-reason`. The journal stores each as its place here, from 1, so new ones go at the end. */
export const DEAD_REASONS = ["expired", "rejected", "max-deliveries", "queue-full", "unroutable"] as const;
export type DeadReason = (typeof DEAD_REASONS)[number];

export interface Death {
  readonly reason: DeadReason;
  /** What the consumer said, if it did. */
  readonly description?: string | undefined;
  readonly details?: Readonly<Record<string, string>> | undefined;
  readonly attempts?: number;
}
