export const BRIDGE_STATES = ["connecting", "connected", "waiting"] as const;

/** Since the bridge started. */
export interface BridgeCounts {
  forwarded: number;
  refused: number;
  deadLettered: number;
  skipped: number;
  connections: number;
}

export interface BridgeStatus extends Readonly<BridgeCounts> {
  readonly name: string;
  readonly vhost: string;
  readonly direction: "in" | "out";
  /** The address in use or last tried, without its login. */
  readonly url: string;
  readonly from: string;
  readonly to: string;
  readonly state: (typeof BRIDGE_STATES)[number];
  readonly since: number;
  readonly inFlight: number;
  readonly lastError: { readonly message: string; readonly at: number } | undefined;
}
