import { isNamedByBroker } from "../../core/routing/reserved.ts";
import { fromWireValue } from "../../message/js-values.ts";
import type { Message } from "../../message/message.ts";
import type { Changes } from "../content.ts";
import { unfit } from "../failure.ts";
import { andThen, END, type Flow, type Run } from "../flow.ts";
import type { Site } from "../plan.ts";
import { namedDestinations } from "./named-destinations.ts";
import type { SettingsOf } from "./settings.ts";

/** A loop that messages name for themselves cannot be found in the configuration. */
const HOPS_PROPERTY = "x-route-hops";
const MAX_HOPS = 100;

export async function to(target: SettingsOf<"to">, { plan, path, label, next }: Site): Promise<Flow> {
  return plan.sending(await plan.destinationOf(target, [...path, "to"], label), next, label);
}

export async function wireTap(target: SettingsOf<"wireTap">, { plan, path, label, next }: Site): Promise<Flow> {
  const destination = await plan.destinationOf(target, [...path, "wireTap"], label);
  return {
    isSync: next.isSync,
    of(message, run) {
      const hasReplyTo = message.headers.replyTo !== undefined;
      run.send(
        hasReplyTo ? run.services.composer.change(message, { headers: { replyTo: undefined } }) : message,
        destination,
      );
      return next.of(message, run);
    },
  };
}

export async function multicast(ways: SettingsOf<"multicast">, { plan, path, next }: Site): Promise<Flow> {
  let flow = next;
  for (const [index, way] of [...ways.entries()].reverse()) {
    const rest = flow;
    flow = andThen(await plan.way(way, [...path, "multicast", index], END), [rest], (_, message, run) =>
      rest.of(message, run),
    );
  }
  return flow;
}

export function recipientList({ from, allow }: SettingsOf<"recipientList">, { plan, next }: Site): Flow {
  const read = namedDestinations(allow);
  return andThen(plan.computations.expression(from), [next], (named, message, run) => {
    const hops = (Number(fromWireValue(message.headers.properties.get(HOPS_PROPERTY) ?? null)) || 0) + 1;
    if (hops > MAX_HOPS) throw unfit(`It has been through ${MAX_HOPS} recipient lists, and so is in a loop.`);
    const counted = run.services.composer.change(message, { properties: { [HOPS_PROPERTY]: Math.max(1, hops) } });
    for (const destination of new Map(read(named).map((each) => [each.key, each])).values())
      run.send(counted, destination);
    return next.of(message, run);
  });
}

export function reply(_: true, { next }: Site): Flow {
  return {
    isSync: next.isSync,
    of(message, run) {
      sendReply(message, run);
      return next.of(message, run);
    },
  };
}

/** Does nothing for a message that wants none. */
export function sendReply(request: Message, run: Run, changes: Changes = {}): void {
  const { replyTo, correlationId, messageId } = request.headers;
  if (replyTo === undefined) return;
  const headers = { replyTo: undefined, messageId: undefined, correlationId: correlationId ?? messageId };
  const sent = run.send(run.services.composer.change(request, { ...changes, headers }), replyTo);
  // Whoever asked may have gone.
  sent.neverCreates = replyTo.isTemporary || isNamedByBroker(replyTo);
}
