import type { ConsumerOptions, Session } from "../../core/api/index.ts";
import type { Destination, DestinationKind } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { parseReplayStart, type ReplayStart } from "../../message/replay-start.ts";
import { isTagged, type Value } from "../../message/value.ts";
import { addressOf, addressOptions, kindOfCapabilities, parseAddress } from "./codec/address.ts";
import { invalidField } from "./codec/amqp-error.ts";
import { GROUPS_ONE_AT_A_TIME } from "./codec/extensions.ts";
import { integerOf, textOf } from "./codec/field-types.ts";
import type { Attach } from "./codec/performatives.ts";
import { filtersFor, readFilter, type Source } from "./codec/terminus.ts";
import type { Peer } from "./peer.ts";

/** Qpid JMS tells a shared subscription's links apart by what follows this in their names. */
const NAME_END = "|";

/** What a receiving link asks of the core, and the source that tells the client what it got. */
export interface Reading {
  readonly options: ConsumerOptions;
  readonly source: Source;
}

export function readSource(
  attach: Attach,
  { core, context }: Peer,
  create: (kind: DestinationKind) => Destination,
): Reading {
  const { source } = attach;
  if (source === undefined) return resumeSubscription(attach, core);
  const kind = kindOfCapabilities(source.capabilities);
  const address = source.dynamic ? addressOf(create(kind)) : source.address;
  if (!address) throw new BrokerError("INVALID_DESTINATION", "A receiving link needs a source address, or `dynamic`.");

  const sources = parseAddress(address, kind);
  const isTopic = sources.some((destination) => destination.kind === "topic");
  const { applied, ...filters } = readFilters(source.filter);
  const options: ConsumerOptions = {
    sources,
    ...filters,
    ...readPrecedence(attach, address),
    from: readReplayStart(attach, address, context.scheduler.now()),
    groupsOneAtATime: attach.properties?.get(GROUPS_ONE_AT_A_TIME) === true,
    browse: !isTopic && source.distributionMode === "copy",
    subscription: isTopic && !source.dynamic ? subscriptionOf(attach.name, source) : undefined,
  };
  return { options, source: { ...source, address, filter: applied.size > 0 ? applied : undefined } };
}

/** 3.5.3: a filter that is not applied is left out of the answer. */
function readFilters(filters: ReadonlyMap<string, Value> = new Map()) {
  const applied = new Map<string, Value>();
  let selector: string | undefined;
  let noLocal = false;
  for (const [key, value] of filters) {
    const filter = readFilter(value);
    if (filter === undefined) continue;
    if (filter.kind === "no-local") noLocal = true;
    else {
      const text = textOf(filter.value);
      if (text === undefined) throw invalidField(`The selector under ${quote(key)} must be a string.`);
      if (selector !== undefined) throw invalidField("A source may have one selector; join them with AND.");
      if (text.trim() !== "") selector = text;
    }
    applied.set(key, value);
  }
  return { selector, noLocal, applied };
}

function readPrecedence({ properties }: Attach, address: string): Pick<ConsumerOptions, "exclusive" | "priority"> {
  const options = addressOptions(address);
  const exclusive = properties?.get("exclusive") ?? options.get("consumer.exclusive") ?? false;
  if (typeof exclusive !== "boolean" && exclusive !== "true" && exclusive !== "false") {
    throw invalidField("A consumer's exclusive must be true or false.");
  }
  const given = properties?.get("priority") ?? options.get("consumer.priority") ?? "0";
  const priority = typeof given === "string" && /^-?\d{1,9}$/.test(given) ? Number(given) : integerOf(given);
  if (priority === undefined) throw invalidField("A consumer's priority must be a whole number.");
  return { exclusive: exclusive === true || exclusive === "true", priority };
}

function readReplayStart({ properties }: Attach, address: string, now: number): ReplayStart | undefined {
  const given = properties?.get("from") ?? addressOptions(address).get("consumer.from");
  if (given === null) return undefined;
  if (isTagged(given) && given.type === "timestamp") return { time: Number(given.value) };
  const written = textOf(given) ?? integerOf(given);
  if (written === undefined) throw invalidField("A consumer's from must be text, a whole number or a timestamp.");
  return parseReplayStart(String(written), now);
}

function subscriptionOf(linkName: string, source: Source): ConsumerOptions["subscription"] {
  const { capabilities = [] } = source;
  const durable = (source.durable ?? "none") !== "none";
  const shared = capabilities.includes("shared");
  if (!durable && !shared) return undefined;
  const name = shared ? stem(linkName) : linkName;
  return { name, durable, shared, global: shared && capabilities.includes("global") };
}

/** A link with no source names a durable subscription: to go on with it or, by closing the link, to unsubscribe. */
function resumeSubscription({ name: linkName, desiredCapabilities = [] }: Attach, core: Session): Reading {
  const global = desiredCapabilities.includes("global");
  const name = core.findDurableSubscription({ name: linkName, global }) ? linkName : stem(linkName);
  const found = core.findDurableSubscription({ name, global });
  if (found === undefined) throw new BrokerError("NOT_FOUND", `There is no durable subscription ${quote(name)}.`);
  const { topics, selector, noLocal, shared } = found;
  return {
    options: { sources: topics, selector, noLocal, subscription: { name, global, shared, durable: true } },
    source: {
      kind: "source",
      address: topics.map(addressOf).join(","),
      durable: "unsettled-state",
      expiryPolicy: "never",
      distributionMode: "copy",
      filter: filtersFor(selector, noLocal),
      capabilities: ["topic", ...(shared ? ["shared"] : []), ...(global ? ["global"] : [])],
    },
  };
}

function stem(linkName: string): string {
  return linkName.split(NAME_END, 1)[0] ?? linkName;
}
