import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../api/call.ts";
import type { Job, JobWatcher } from "../api/jobs.ts";
import { refresh } from "../api/polling.ts";
import { go, place } from "../state/place.ts";
import { Store } from "../state/store.ts";
import { number } from "../text/format.ts";
import { Button, type Typed, typedIn } from "./controls.tsx";
import { Failure, type Parent } from "./parts.tsx";
import { report } from "./toast.tsx";

/** Kept apart from the page, whose rows may come and go while it is open. */
export const openDialog = new Store<VNode | undefined>(undefined);
place.subscribe(() => openDialog.set(undefined));

export function DialogButton({ dialog, ...button }: Omit<Parameters<typeof Button>[0], "onClick"> & { dialog: VNode }) {
  return <Button {...button} onClick={() => openDialog.set(dialog)} />;
}

interface ActionProps extends Parent {
  readonly title: string;
  readonly confirm: string;
  readonly isDestructive?: boolean;
  readonly isReady?: boolean;
  /** Where to go afterwards, if this page will be gone. */
  readonly leadsTo?: string;
  /** Does it, and says what was done. */
  run(typed: Typed, watch: JobWatcher): Promise<ComponentChildren>;
  /** Says what would be done. */
  dryRun?(typed: Typed): Promise<ComponentChildren>;
}

export function ActionDialog({
  title,
  confirm,
  isDestructive,
  isReady = true,
  leadsTo,
  run,
  dryRun,
  children,
}: ActionProps) {
  const titleId = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const [state, setState] = useState<{ isBusy?: boolean; job?: Job; error?: Error; forecast?: ComponentChildren }>({});
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function attempt(work: (typed: Typed) => Promise<void>): Promise<void> {
    if (state.isBusy || !form.current?.reportValidity()) return;
    setState({ isBusy: true });
    try {
      await work(typedIn(form.current));
    } catch (error) {
      if (dialog.current?.open) setState({ error: error as Error });
      else report((error as Error).message, "bad");
    }
  }

  async function perform(typed: Typed): Promise<void> {
    report(await run(typed, (job) => setState({ isBusy: true, job })));
    if (!dialog.current?.open) return refresh();
    dialog.current.close();
    openDialog.set(undefined);
    if (leadsTo !== undefined && leadsTo !== location.hash) go(leadsTo);
    else refresh();
  }

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={() => openDialog.set(undefined)}>
      <form
        ref={form}
        onSubmit={(event) => {
          event.preventDefault();
          void attempt(perform);
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        {state.forecast && (
          <p class="notice neutral" role="status">
            {state.forecast}
          </p>
        )}
        {state.job && <Progress job={state.job} />}
        <Failure error={state.error} />
        <div class="row buttons">
          <Button onClick={() => dialog.current?.close()}>{state.isBusy ? "Close" : "Cancel"}</Button>
          {dryRun && (
            <Button onClick={() => attempt(async (typed) => setState({ forecast: await dryRun(typed) }))}>
              Dry run
            </Button>
          )}
          <button
            type="submit"
            class={isDestructive ? "primary danger" : "primary"}
            disabled={!isReady}
            aria-disabled={state.isBusy}
          >
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

function Progress({ job: { id, total, examined, changed, waitingFor } }: { job: Job }) {
  const stop = () => call("jobs.cancel", { id }).catch((error: Error) => report(error.message, "bad"));
  return (
    <div class="field">
      <div class="row">
        <progress aria-label="Progress" max={total} value={examined} />
        <Button onClick={stop}>Stop</Button>
      </div>
      <small>
        {number(changed)} done, {number(examined)} of {number(total)} looked at.
        {waitingFor && ` Waiting for ${waitingFor}.`} It goes on if you close this.
      </small>
    </div>
  );
}
