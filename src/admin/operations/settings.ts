// Creating and changing a single queue or topic, outside the configuration.
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { checkOwnSettings, patched } from "../../config/check-own-settings.ts";
import { faultInForwarding } from "../../config/check-targets.ts";
import { messageEffect } from "../../config/live/plan.ts";
import { describeEffect } from "../../config/live/plan-text.ts";
import { existingQueue, noSuch } from "../../core/inspect/queues.ts";
import { gatherTopic, topicExists } from "../../core/inspect/topics.ts";
import { effectsOf } from "../../core/live/effects.ts";
import { storedSettings } from "../../core/live/own-settings.ts";
import { fillTemplate } from "../../core/policy.ts";
import { isAdminAddress, isNamedByBroker } from "../../core/routing/reserved.ts";
import { Guard } from "../../core/session/guard.ts";
import type { AnySettings } from "../../core/settings.ts";
import type { Destination, DestinationKind } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { namesAnExchange } from "../../message/exchange-address.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { FieldError, flag, gatherTable, input, nameOf, table } from "../fields.ts";
import { type Call, type Operation, onName, operation } from "../operation.ts";

type Verb = "create" | "change";
type Patch = Record<string, unknown>;

const output = z.object({
  name: z.string(),
  settings: z.record(z.string(), z.unknown()).describe("all that it has been given through the API"),
  messages: z.array(messageEffect).describe("what happens to messages that are waiting"),
  applied: z.boolean(),
});

function operationFor(kind: DestinationKind, verb: Verb): Operation {
  const isNew = verb === "create";
  const help = `as under ${kind}s in the configuration, such as "maxMessages: 1000, ttl: 1h"`;
  return operation({
    name: `${kind}s.${verb}`,
    summary: isNew ? `declare a ${kind}, with settings of its own` : `change a ${kind}'s own settings`,
    permission: onName("create"),
    changes: true,
    takesJson: true,
    input: input({
      name: nameOf(kind),
      settings: isNew ? table.default({}).describe(help) : table.describe(`${help}; null takes one away`),
      dryRun: flag.default(false).describe("only say what would happen"),
    }),
    output,
    http: { method: isNew ? "PUT" : "PATCH", path: `/${kind}s/{name}` },
    cli: {
      command: [`${kind}s`, verb],
      gather: gatherTable("settings"),
      report({ name, messages, applied }) {
        const outcome = `${applied ? (isNew ? "Created" : "Changed") : `Would ${verb}`} ${kind} ${quote(name)}.`;
        return [outcome, ...messages.map(describeEffect)].join(" ");
      },
    },
    handle: ({ name, settings, dryRun }, call) => perform(verb, name, settings, dryRun, call),
  });
}

async function perform(verb: Verb, destination: Destination, patch: Patch, dryRun: boolean, call: Call) {
  const { host, slices } = call;
  checkName(destination);
  const needsTopic = verb === "change" && destination.kind === "topic";
  if (needsTopic && !topicExists(await gatherTopic(host, slices, destination))) throw noSuch(destination);

  const trial = host.context.policies.withOwn(destination, judge(verb, destination, patch, call));
  const messages = await effectsOf(host, trial, slices, destination);
  if (messages.some(({ outcome }) => outcome === "drop" || outcome === "dead-letter")) {
    new Guard(call.access).check("receive", destination, "from which the change would take messages");
  }
  // Others have had turns since, and may have changed or deleted it.
  const settings = judge(verb, destination, patch, call);
  if (!dryRun) await host.giveSettings(destination, settings);
  return { name: destination.name, settings: storedSettings(settings), messages, applied: !dryRun };
}

function checkName(destination: Destination): void {
  if (destination.isPattern)
    throw new FieldError("name", "is a pattern, which only the configuration can give settings");
  if (destination.isTemporary || [isNamedByBroker, namesAnExchange, isAdminAddress].some((is) => is(destination))) {
    throw new FieldError("name", "is one of the broker's own");
  }
}

/** The settings that the destination would then have. */
function judge(verb: Verb, destination: Destination, patch: Patch, call: Call): AnySettings {
  const { policies } = call.host.context;
  if (verb === "change" && destination.kind === "queue") existingQueue(call.host, destination);
  const own = policies.ownOf(destination);
  const before = own && storedSettings(own);
  const settings = settingsFrom(destination, patched(verb === "change" ? before : {}, patch));
  if (verb === "create" && before !== undefined && !isDeepStrictEqual(before, storedSettings(settings))) {
    const cause = `The ${destination.kind} ${quote(destination.name)} exists with other settings. Change it, or delete it.`;
    throw new BrokerError("DEFINITION_CONFLICT", cause);
  }
  if (settings.schema !== undefined && !Object.hasOwn(call.config.settings.schemas ?? {}, settings.schema)) {
    throw new FieldError("settings.schema", "must be one of the names under schemas in the configuration");
  }
  checkReach(destination, settings, patch, call);
  const fault = faultInForwarding(destination, policies.withOwn(destination, settings));
  if (fault !== undefined) throw new FieldError("settings.forwardTo", fault);
  return settings;
}

function settingsFrom(destination: Destination, written: Patch): AnySettings {
  try {
    return checkOwnSettings(destination, written);
  } catch (error) {
    throw error instanceof BrokerError ? new FieldError("settings", `is not valid: ${error.message}`) : error;
  }
}

/** Each target takes messages from here and sends them there, so the caller must be able to do both. */
function checkReach(origin: Destination, settings: AnySettings, patch: Patch, { host, access }: Call): void {
  const guard = new Guard(access);
  if (Object.keys(patch).length > 0) guard.checkFeed(origin);
  for (const key of ["deadLetter", "forwardTo", "mirror", "unroutable"] as const) {
    const templates = key in patch ? [settings[key] ?? []].flat() : [];
    for (const template of templates) {
      if (template === "discard" && (key === "deadLetter" || key === "unroutable")) continue;
      const target = fillTemplate(parseDestination(template, key === "mirror" ? "topic" : "queue").key, origin);
      guard.check("receive", origin, `from which ${key} would take`);
      guard.check("send", target, `where ${key} would lead`);
      if (namesAnExchange(target)) host.targets.checkExchange(target);
      else if (!guard.allows("create", target)) host.targets.checkExists(target);
    }
  }
}

export const settingsOperations = (["queue", "topic"] as const).flatMap((kind) => [
  operationFor(kind, "create"),
  operationFor(kind, "change"),
]);
