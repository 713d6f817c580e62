import type { StepSection } from "../../config/routes/route-schema.ts";
import type { Flow, Maybe } from "../flow.ts";
import type { Site } from "../plan.ts";
import { aggregate } from "./aggregate.ts";
import { choice, filter, validate } from "./choosing.ts";
import { delay, dropDuplicates, throttle } from "./pacing.ts";
import { enrich, routingSlip } from "./requesting.ts";
import { resequence } from "./resequence.ts";
import { multicast, recipientList, reply, to, wireTap } from "./sending.ts";
import { remove, set, split, transform } from "./shaping.ts";

export { compileFunction } from "./shaping.ts";

type Kind = Exclude<keyof StepSection, "name">;
type Settings = { [Each in Kind]: NonNullable<StepSection[Each]> };

const STEPS: { [Each in Kind]: (settings: Settings[Each], site: Site) => Maybe<Flow> } = {
  filter,
  choice,
  validate,
  to,
  wireTap,
  multicast,
  recipientList,
  reply,
  routingSlip,
  enrich,
  split,
  transform,
  set,
  remove,
  aggregate,
  resequence,
  throttle,
  delay,
  dropDuplicates,
};

export function compileStep(step: StepSection, site: Site): Maybe<Flow> {
  const compile = <Each extends Kind>(kind: Each) => STEPS[kind](step[kind] as Settings[Each], site);
  return compile((Object.keys(STEPS) as Kind[]).find((kind) => step[kind] !== undefined) as Kind);
}
