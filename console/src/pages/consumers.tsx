import type { ComponentChildren } from "preact";
import { call, type Input, type Item } from "../api/call.ts";
import { managesVhost } from "../api/session.ts";
import { useCall } from "../api/use-call.ts";
import { href } from "../state/place.ts";
import { clientName, counted, number } from "../text/format.ts";
import { ActionDialog, DialogButton } from "../ui/dialog.tsx";
import { Badge, DestinationLink, When } from "../ui/parts.tsx";
import { type Column, figureColumn, PagedTable, usePaging } from "../ui/table.tsx";

type Consumer = Item<"consumers.list">;

const CLIENT: Column<Consumer> = {
  title: "Client",
  cell: (consumer) => (
    <>
      {managesVhost() ? (
        <a href={href(["connections", consumer.connection])}>{clientName(consumer)}</a>
      ) : (
        clientName(consumer)
      )}{" "}
      <Badge>{consumer.protocol}</Badge> <Traits of={consumer} />
    </>
  ),
};

const SOURCE: Column<Consumer> = {
  title: "Reads",
  cell: (consumer) => (
    <div class="row">
      {consumer.sources.map((source) => (
        <DestinationLink key={source} to={source} />
      ))}
      {consumer.subscription} <Traits of={consumer} />
    </div>
  ),
};

const FIGURES: Column<Consumer>[] = [
  figureColumn("Holds", (row) => row.unacknowledged),
  { title: "Oldest taken", kind: "number", cell: (row) => <When time={row.unacknowledgedSince} /> },
  { title: "Room for", kind: "number", minor: true, cell: ({ room }) => (room === null ? "any" : number(room)) },
  figureColumn("Delivered", (row) => row.delivered, { minor: true }),
];

const CLOSE: Column<Consumer> = {
  title: "Actions",
  kind: "actions",
  cell: (consumer) => (
    <DialogButton label={`Close consumer ${consumer.id}`} dialog={<CloseConsumer {...consumer} />}>
      Close
    </DialogButton>
  ),
};

export function Consumers({ of, empty }: { of: Input<"consumers.list">; empty: ComponentChildren }) {
  return (
    <PagedTable
      label="Consumers"
      from={useCall("consumers.list", { ...of, ...usePaging() })}
      columns={[of.queue === undefined ? SOURCE : CLIENT, ...FIGURES, ...(managesVhost() ? [CLOSE] : [])]}
      keyOf={({ id }) => id}
      empty={empty}
    />
  );
}

function Traits({ of: { browsing, exclusive, selector } }: { of: Consumer }) {
  return (
    <>
      {browsing && <Badge>Browsing</Badge>} {exclusive && <Badge>Exclusive</Badge>}{" "}
      {selector && <code>{selector}</code>}
    </>
  );
}

function CloseConsumer(consumer: Consumer) {
  const close = () => call("consumers.close", { id: consumer.id }).then(() => "Closed the consumer.");
  return (
    <ActionDialog
      title={`Close the consumer of ${clientName(consumer)}?`}
      confirm="Close consumer"
      isDestructive
      run={close}
    >
      <p>
        It holds <strong>{counted(consumer.unacknowledged, "message")}</strong>, which will be delivered again.
      </p>
    </ActionDialog>
  );
}
