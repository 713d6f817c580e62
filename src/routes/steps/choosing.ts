import type { Target } from "../../config/routes/endpoint-schema.ts";
import type { Steps } from "../../config/routes/route-schema.ts";
import { quote } from "../../message/errors.ts";
import { contentOf } from "../content.ts";
import { unfit } from "../failure.ts";
import { andThen, type Flow } from "../flow.ts";
import type { Site } from "../plan.ts";
import type { SettingsOf } from "./settings.ts";

export function filter(condition: SettingsOf<"filter">, { plan, next }: Site): Flow {
  return andThen(plan.computations.condition(condition), [next], (holds, message, run) =>
    holds ? next.of(message, run) : undefined,
  );
}

/** What a branch makes goes on to the steps after the choice, and so does a message that takes none. */
export async function choice(branches: SettingsOf<"choice">, { plan, path, next }: Site): Promise<Flow> {
  let flow = next;
  for (const [index, branch] of [...branches.entries()].reverse()) {
    const key = (["to", "steps", "otherwise"] as const).find((each) => branch[each] !== undefined) ?? "to";
    const taken = await plan.way(branch[key] as Target | Steps, [...path, "choice", index, key], next);
    const otherwise = flow;
    flow =
      branch.when === undefined
        ? taken
        : andThen(plan.computations.condition(branch.when), [taken, otherwise], (holds, message, run) =>
            (holds ? taken : otherwise).of(message, run),
          );
  }
  return flow;
}

export function validate(settings: SettingsOf<"validate">, { plan, next }: Site): Flow {
  if (typeof settings !== "string") {
    const { that } = settings;
    const written = typeof that === "object" ? (that.jsonata ?? that.xpath) : that;
    return andThen(plan.computations.condition(that), [next], (holds, message, run) => {
      if (!holds) throw unfit(`It does not meet ${typeof written === "string" ? quote(written) : "the function"}.`);
      return next.of(message, run);
    });
  }
  return {
    isSync: false,
    async of(message, run) {
      const fault = await run.services.faultIn(settings, await contentOf(message));
      if (fault !== undefined) throw unfit(`It does not meet the schema ${quote(settings)}: ${fault}.`);
      return next.of(message, run);
    },
  };
}
