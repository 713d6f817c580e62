/** One broker, or one group. Its URLs have no credentials. */
export interface Found {
  readonly name?: string;
  readonly urls: readonly string[];
}

/** One way of finding brokers. */
export interface Source {
  /** For the log. */
  readonly description: string;
  /** All that it knows of now. It rejects if it cannot tell. */
  look(): Promise<readonly Found[]>;
}
