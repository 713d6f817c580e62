import { type Broker, carries, type Route, type Setup } from "./catalog/broker.ts";
import { OTHER_NODE_ID, onOtherNode } from "./catalog/other-node.ts";
import { PEERS } from "./catalog/peers.ts";
import { baseline, POSTHORN } from "./catalog/posthorn.ts";
import { type CaseRow, type LoadRow, ROWS, type Row } from "./catalog/rows.ts";
import { MAIN_PROTOCOLS, UNPINNED_ROWS } from "./catalog/table.ts";
import { TARGETS } from "./catalog/targets.ts";
import { UsageError } from "./run/tools.ts";

const RAMP_PEER = "activemq6";

export interface Choice {
  readonly row?: readonly string[];
  readonly broker?: readonly string[];
  readonly protocol?: readonly string[];
  readonly baseline?: string;
  readonly node?: string;
  readonly unpinned?: boolean;
  readonly all?: boolean;
}

/** One line of a table: a row on one set-up and protocol. */
export interface Trial {
  readonly row: LoadRow;
  readonly broker: Broker;
  readonly setup: Setup;
  readonly route: Route;
}

export interface Plan {
  readonly rows: readonly Row[];
  /** The ids of the rows that are not there only for comparison. */
  readonly asked: readonly string[];
  /** Those that take turns at the start-up and load rows. */
  readonly brokers: readonly Broker[];
  readonly trials: readonly Trial[];
  readonly caseTrials: readonly { readonly row: CaseRow; readonly broker: Broker }[];
  readonly rampBrokers: readonly Broker[];
}

function pick<T extends { id: string; optional?: boolean }>(
  what: string,
  known: readonly T[],
  named: readonly string[] | undefined,
  all: boolean | undefined,
): T[] {
  const ids = known.map(({ id }) => id);
  const unknown = named?.find((id) => !ids.includes(id));
  if (unknown !== undefined) {
    throw new UsageError(`There is no ${what} ${JSON.stringify(unknown)}. Choose from: ${ids.join(", ")}.`);
  }
  return known.filter(({ id, optional }) => (named ? named.includes(id) : all || !optional));
}

/** The rows that targets compare these with. */
function referenceRows(rows: readonly Row[]): string[] {
  return TARGETS.filter((target) => rows.some(({ id }) => target.rows.includes(id))).flatMap(({ against }) =>
    against && "row" in against ? [against.row] : [],
  );
}

/** Where fewer than all will do, to save time. */
function usualProtocols(row: LoadRow, { id, ours }: Broker, { unpinned, all }: Choice): readonly string[] | undefined {
  if (!ours || all || row.jms || row.libraries || row.perfTest) return undefined;
  if (id === OTHER_NODE_ID) return MAIN_PROTOCOLS.slice(0, 1);
  return unpinned ? MAIN_PROTOCOLS : undefined;
}

function trialsOf(row: LoadRow, broker: Broker, choice: Choice): Trial[] {
  const everything = choice.all || choice.broker !== undefined;
  const protocols = choice.protocol ?? usualProtocols(row, broker, choice);
  return broker.setups
    .filter((setup) => (setup.supports?.(row) ?? true) && (everything || !setup.optional?.(row)))
    .flatMap((setup) => setup.routes.map((route) => ({ row, broker, setup, route })))
    .filter(({ route }) => carries(route, row) && (everything || !route.optional?.(row)))
    .filter(({ route }) => (route.supports?.(row) ?? true) && (protocols?.includes(route.protocol) ?? true));
}

export function makePlan(choice: Choice): Plan {
  const other = [
    ...(choice.baseline === undefined ? [] : [baseline(choice.baseline)]),
    ...(choice.node === undefined ? [] : [onOtherNode(choice.node)]),
  ];
  const named = choice.broker && [...choice.broker, ...other.map(({ id }) => id)];
  const candidates = pick("broker", [POSTHORN, ...other, ...PEERS], named, choice.all);
  const usualRows = choice.unpinned && !choice.all ? UNPINNED_ROWS : undefined;
  const asked = pick("row", ROWS, choice.row ?? usualRows, choice.all);
  const references = referenceRows(asked);
  const rows = ROWS.filter((row) => asked.includes(row) || references.includes(row.id));

  const trials = rows
    .filter((row) => row.kind === "load")
    .flatMap((row) => {
      const withPeers = asked.includes(row) && !row.posthornOnly;
      return candidates.filter(({ ours }) => ours || withPeers).flatMap((broker) => trialsOf(row, broker, choice));
    });
  const timesStarts = rows.some(({ kind }) => kind === "startup");
  const brokers = candidates.filter((broker) => timesStarts || trials.some((trial) => trial.broker === broker));
  const builds = candidates.filter(({ id, ours }) => ours && (id !== OTHER_NODE_ID || choice.row));
  const caseTrials = rows
    .filter((row) => row.kind === "case")
    .flatMap((row) => builds.map((broker) => ({ row, broker })));
  const ramps = rows.some(({ kind }) => kind === "ramp");
  const rampBrokers = ramps ? candidates.filter(({ id, ours }) => ours || id === RAMP_PEER || choice.broker) : [];
  if (brokers.length + caseTrials.length + rampBrokers.length === 0)
    throw new UsageError("None of these brokers runs these rows on these protocols.");
  return { rows, asked: asked.map(({ id }) => id), brokers, trials, caseTrials, rampBrokers };
}
