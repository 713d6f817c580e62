// Pausing, purging and deleting: the same for a queue, a topic and a subscription.
import type { JobWatcher } from "../api/jobs.ts";
import { href } from "../state/place.ts";
import { counted } from "../text/format.ts";
import { Button } from "../ui/controls.tsx";
import { ActionDialog, DialogButton } from "../ui/dialog.tsx";
import type { Parent } from "../ui/parts.tsx";
import { act } from "../ui/toast.tsx";

interface RemovalProps extends Parent {
  readonly name: string;
  /** What a deletion deletes. Without it, this is a purge. */
  readonly deletes?: "queue" | "topic" | "subscription";
  remove(watch: JobWatcher): Promise<{ removed: number }>;
}

/** Its children say what will be lost. */
export function RemovalButton({ name, deletes, remove, children }: RemovalProps) {
  const verb = deletes ? "Delete" : "Purge";
  async function run(_typed: unknown, watch: JobWatcher): Promise<string> {
    const messages = counted((await remove(watch)).removed, "message");
    return deletes ? `Deleted the ${deletes} and ${messages}.` : `Removed ${messages}.`;
  }
  const dialog = (
    <ActionDialog
      title={`${verb} ${name}?`}
      confirm={verb}
      isDestructive
      leadsTo={deletes && href([`${deletes}s`])}
      run={run}
    >
      {children}
      <p>Any that arrive before you confirm are removed too.</p>
    </ActionDialog>
  );
  return (
    <DialogButton kind="danger" dialog={dialog}>
      {verb}
    </DialogButton>
  );
}

interface PauseProps {
  readonly name: string;
  readonly paused: boolean;
  perform(verb: "pause" | "resume"): Promise<unknown>;
}

export function PauseButton({ name, paused, perform }: PauseProps) {
  const toggle = () => act(perform(paused ? "resume" : "pause"), `${paused ? "Resumed" : "Paused"} ${name}.`);
  return <Button onClick={toggle}>{paused ? "Resume" : "Pause"}</Button>;
}
