// Moving, deleting and sending back. Each first counts what it would take, by a dry run.
import { call, type Input, type Output } from "../api/call.ts";
import { runJob } from "../api/jobs.ts";
import type { Polled } from "../api/polling.ts";
import { ONCE, useCall } from "../api/use-call.ts";
import { counted, number } from "../text/format.ts";
import { Field, type Typed, wholeNumberIn } from "../ui/controls.tsx";
import { ActionDialog } from "../ui/dialog.tsx";
import { Failure, type Parent } from "../ui/parts.tsx";

export type Choice = Pick<
  Input<"messages.delete">,
  "ids" | "position" | "selector" | "reason" | "origin" | "subscription" | "all"
>;
type Outcome = Output<"messages.move">;

interface TransferProps {
  readonly queue: string;
  readonly choice: Choice;
  readonly leadsTo?: string;
}

export function describeOutcome(verb: string, { count, missing, skipped }: Outcome): string {
  return [
    `${verb} ${counted(count, "message")}.`,
    ...skipped.map(({ cause, count }) => `Skipped ${number(count)}: ${cause.replace(/\.?$/, ".")}`),
    ...(missing.length > 0 ? [`${number(missing.length)} could not be found, or a consumer has taken them.`] : []),
  ].join(" ");
}

/** To do nothing at all is a failure, which keeps the dialog open with its reason. */
export function sumUp(verb: string, outcome: Outcome): string {
  const words = describeOutcome(verb, outcome);
  if (outcome.count === 0) throw new Error(words);
  return words;
}

export function MoveDialog({ queue: name, choice, leadsTo }: TransferProps) {
  // A move takes what a deletion would, and its target is not known yet.
  const forecast = useCall("messages.delete", { name, ...choice, dryRun: true }, ONCE);
  return (
    <ActionDialog
      title={`Move from ${name}`}
      confirm="Move"
      isReady={forecast.data !== undefined}
      leadsTo={leadsTo}
      run={async (typed, watch) =>
        sumUp(
          "Moved",
          await runJob("messages.move", { name, ...choice, to: typed.to?.trim() ?? "", rate: rateIn(typed) }, watch),
        )
      }
    >
      <Forecast of={forecast} choice={choice} verb="moves">
        to the end of another destination
      </Forecast>
      <Field label="Move to" name="to" required hint="A queue, or topic:name." />
      <RateField choice={choice} />
    </ActionDialog>
  );
}

export function DeleteDialog({ queue: name, choice, leadsTo }: TransferProps) {
  const forecast = useCall("messages.delete", { name, ...choice, dryRun: true }, ONCE);
  return (
    <ActionDialog
      title={`Delete from ${name}?`}
      confirm="Delete"
      isDestructive
      isReady={forecast.data !== undefined}
      leadsTo={leadsTo}
      run={async (_, watch) => sumUp("Deleted", await runJob("messages.delete", { name, ...choice }, watch))}
    >
      <Forecast of={forecast} choice={choice} verb="removes">
        for good, and makes no dead letters
      </Forecast>
    </ActionDialog>
  );
}

export function SendBackDialog({ queue, choice, leadsTo }: TransferProps) {
  const forecast = useCall("deadLetters.retry", { queue, ...choice, dryRun: true }, ONCE);
  return (
    <ActionDialog
      title={`Send back from ${queue}`}
      confirm="Send back"
      isReady={forecast.data !== undefined}
      leadsTo={leadsTo}
      dryRun={async () =>
        describeOutcome("Would send back", await call("deadLetters.retry", { queue, ...choice, dryRun: true }))
      }
      run={async (typed, watch) =>
        sumUp("Sent back", await runJob("deadLetters.retry", { queue, ...choice, rate: rateIn(typed) }, watch))
      }
    >
      <Forecast of={forecast} choice={choice} verb="sends">
        back to where each died, with its attempts counted from 0
      </Forecast>
      <RateField choice={choice} />
    </ActionDialog>
  );
}

interface ForecastProps extends Parent {
  readonly of: Polled<Outcome>;
  readonly choice: Choice;
  readonly verb: string;
}

function Forecast({ of: { data, error }, choice, verb, children }: ForecastProps) {
  if (error) return <Failure error={error} />;
  return (
    <p aria-live="polite">
      {data === undefined ? (
        "Counting…"
      ) : (
        <>
          This {verb} <strong>{counted(data.count, "message")}</strong> {children}.
          {choice.ids === undefined &&
            ` It also takes any that ${choice.all ? "" : "match and "}arrive before you confirm.`}
        </>
      )}
    </p>
  );
}

function RateField({ choice }: { choice: Choice }) {
  return choice.ids?.length === 1 ? null : (
    <Field label="Messages a second" name="rate" placeholder="As fast as possible" />
  );
}

function rateIn({ rate }: Typed): number | undefined {
  return wholeNumberIn("Messages a second", rate);
}
