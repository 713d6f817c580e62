import { call, type Item } from "../api/call.ts";
import { runJob } from "../api/jobs.ts";
import { managesVhost } from "../api/session.ts";
import { SLOW, useCall } from "../api/use-call.ts";
import { href } from "../state/place.ts";
import { counted, duration, shellWord } from "../text/format.ts";
import { Button } from "../ui/controls.tsx";
import { ActionDialog, DialogButton } from "../ui/dialog.tsx";
import { DestinationLink, Empty, Page, When } from "../ui/parts.tsx";
import { type Column, PagedTable, usePaging } from "../ui/table.tsx";
import { act } from "../ui/toast.tsx";

type Waiting = Item<"scheduled.list">;

const COLUMNS: Column<Waiting>[] = [
  { title: "Id", kind: "id", cell: ({ id }) => <a href={href(["trace", id], { by: "id" })}>{id}</a> },
  {
    title: "Destination",
    cell: ({ destination, subscription }) => (
      <>
        <DestinationLink to={destination} /> {subscription}
      </>
    ),
  },
  { title: "Due", kind: "id", cell: ({ dueAt }) => <When time={dueAt} /> },
  { title: "Schedule", minor: true, cell: scheduleOf },
];

const ACTIONS: Column<Waiting> = {
  title: "Actions",
  kind: "actions",
  cell: (waiting) => {
    const { id } = waiting;
    const deliver = () => act(call("scheduled.deliver", choiceOf(waiting)), `Message ${id} is due now.`);
    return (
      <>
        <Button label={`Deliver now: message ${id}`} onClick={deliver}>
          Deliver now
        </Button>
        <DialogButton kind="danger" label={`Cancel message ${id}`} dialog={<Cancel {...waiting} />}>
          Cancel
        </DialogButton>
      </>
    );
  },
};

export function ScheduledPage() {
  return (
    <Page title="Scheduled messages">
      <Scheduled mayManage={managesVhost()} />
    </Page>
  );
}

export function Scheduled({ destination, mayManage }: { destination?: string; mayManage: boolean }) {
  const command = `posthorn send ${shellWord(destination ?? "reminders")} 'call back' --delay 10m`;
  return (
    <PagedTable
      label="Scheduled messages"
      from={useCall("scheduled.list", { destination, ...usePaging() }, SLOW)}
      columns={mayManage ? [...COLUMNS, ACTIONS] : COLUMNS}
      keyOf={({ id, destination, subscription }) => JSON.stringify([id, destination, subscription])}
      empty={<Empty command={command}>No message is waiting for its time.</Empty>}
    />
  );
}

function choiceOf({ id, destination }: Waiting) {
  return { id, destination };
}

function scheduleOf({ attempts, recurrence }: Waiting): string {
  if (recurrence === null) return attempts > 0 ? `A retry, after ${counted(attempts, "attempt")}` : "Once";
  const { cron, period = 0, repeat } = recurrence;
  return `${cron ? `At ${cron}` : `Every ${duration(period)}`}, ${repeat < 0 ? "with no end" : counted(repeat, "more time")}`;
}

function Cancel(waiting: Waiting) {
  return (
    <ActionDialog
      title={`Cancel message ${waiting.id}?`}
      confirm="Remove message"
      isDestructive
      run={async (_, watch) =>
        `Removed ${counted((await runJob("scheduled.cancel", choiceOf(waiting), watch)).removed, "message")}.`
      }
    >
      <p>
        This removes <strong>1 message</strong> for good{waiting.recurrence && ", with all its later deliveries"}
        {waiting.subscription && ", from each subscription in which it is scheduled"}.
      </p>
    </ActionDialog>
  );
}
