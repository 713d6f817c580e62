import { call, type Input, type Item } from "../api/call.ts";
import { managesVhost } from "../api/session.ts";
import { useCall } from "../api/use-call.ts";
import { href } from "../state/place.ts";
import { Field, Search, type Typed } from "../ui/controls.tsx";
import { ActionDialog, DialogButton } from "../ui/dialog.tsx";
import { Badge, Empty, Page } from "../ui/parts.tsx";
import { type Column, PagedTable, useListing } from "../ui/table.tsx";
import { BACKLOG_COLUMNS } from "./backlog.tsx";

type Queue = Item<"queues.list">;

const NAME: Column<Queue> = {
  title: "Name",
  sort: "",
  cell: (queue) => (
    <>
      <a href={href(["queues", queue.name])}>{queue.name}</a> <QueueBadges of={queue} />
    </>
  ),
};

export function QueuesPage() {
  const queues = useCall("queues.list", { ...useListing<Input<"queues.list">["sort"]>(), series: true });
  const actions = (
    <>
      <Search label="Search queues" />
      {managesVhost() && <DialogButton dialog={<NewQueue />}>New queue</DialogButton>}
    </>
  );
  return (
    <Page title="Queues" actions={actions}>
      <PagedTable<Queue>
        label="Queues"
        from={queues}
        columns={[NAME, ...BACKLOG_COLUMNS]}
        keyOf={({ name }) => name}
        empty={
          <Empty command="posthorn send orders 'two coffees'">There are no queues. Sending a message makes one.</Empty>
        }
      />
    </Page>
  );
}

export function QueueBadges({ of: { paused, temporary } }: { of: Queue }) {
  return (
    <>
      {paused && <Badge tone="warning">Paused</Badge>} {temporary && <Badge>Temporary</Badge>}
    </>
  );
}

function NewQueue() {
  async function create({ name = "" }: Typed) {
    const made = await call("queues.create", { name: name.trim() });
    return (
      <>
        Created the queue <a href={href(["queues", made.name])}>{made.name}</a>.
      </>
    );
  }
  return (
    <ActionDialog title="New queue" confirm="Create" run={create}>
      <Field label="Name" name="name" required hint="It takes the settings of the patterns that match it." />
    </ActionDialog>
  );
}
