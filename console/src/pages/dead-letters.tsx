import type { Item } from "../api/call.ts";
import { managesVhost, useMay } from "../api/session.ts";
import { SLOW, useCall } from "../api/use-call.ts";
import { SendBackDialog } from "../messages/transfers.tsx";
import { href } from "../state/place.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Badge, DestinationLink, Empty, Page, When } from "../ui/parts.tsx";
import { type Column, figureColumn, PagedTable, usePaging } from "../ui/table.tsx";

type Group = Item<"deadLetters.list">;

const COLUMNS: Column<Group>[] = [
  {
    title: "Cause",
    cell: ({ reason, description }) => (
      <>
        <Badge tone="bad">{reason}</Badge> {description && <small>{description}</small>}
      </>
    ),
  },
  {
    title: "Died in",
    cell: ({ origin, subscription }) => (
      <>
        <DestinationLink to={origin} /> {subscription}
      </>
    ),
  },
  { title: "Kept in", minor: true, cell: ({ queue }) => <DestinationLink to={`queue:${queue}`} /> },
  figureColumn("Letters", (row) => row.count),
  { title: "First", kind: "number", minor: true, cell: ({ firstAt }) => <When time={firstAt} /> },
  { title: "Last", kind: "number", minor: true, cell: ({ lastAt }) => <When time={lastAt} /> },
  { title: "Actions", kind: "actions", cell: (group) => <Actions {...group} /> },
];

export function DeadLettersPage() {
  return (
    <Page title="Dead letters">
      <PagedTable
        label="Dead letters"
        from={useCall("deadLetters.list", usePaging(), SLOW)}
        columns={COLUMNS}
        keyOf={({ queue, origin, subscription, reason }) => JSON.stringify([queue, origin, subscription, reason])}
        empty={
          <Empty command="posthorn send orders 'too late' --ttl 1s">
            There are no dead letters. A message becomes one when it fails too often, is rejected or expires.
          </Empty>
        }
      />
    </Page>
  );
}

function Actions({ queue, origin, subscription, reason }: Group) {
  const may = useMay(managesVhost() ? undefined : `queue:${queue}`);
  const choice = { reason, origin, subscription: subscription ?? undefined };
  const which = `${reason} in ${origin}${subscription === null ? "" : `, ${subscription}`}`;
  return (
    <>
      <a class="button" aria-label={`Inspect: ${which}`} href={href(["queues", queue, "messages"], choice)}>
        Inspect
      </a>
      {(managesVhost() || may("manage")) && (
        <DialogButton label={`Send back: ${which}`} dialog={<SendBackDialog queue={queue} choice={choice} />}>
          Send back
        </DialogButton>
      )}
    </>
  );
}
