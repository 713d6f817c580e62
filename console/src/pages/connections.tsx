import { call, type Item } from "../api/call.ts";
import { useCall } from "../api/use-call.ts";
import { href, useQuery } from "../state/place.ts";
import { clientName, counted, number } from "../text/format.ts";
import { Field, Search } from "../ui/controls.tsx";
import { ActionDialog, DialogButton } from "../ui/dialog.tsx";
import { Badge, Empty, Facts, Loaded, None, Page, Section, When } from "../ui/parts.tsx";
import { type Column, figureColumn, PagedTable, usePaging } from "../ui/table.tsx";
import { Consumers } from "./consumers.tsx";

type Connection = Item<"connections.list">;

const COLUMNS: Column<Connection>[] = [
  {
    title: "Client",
    cell: (connection) => <a href={href(["connections", connection.id])}>{clientName(connection)}</a>,
  },
  { title: "Protocol", kind: "id", cell: ({ protocol }) => <Badge>{protocol}</Badge> },
  { title: "User", minor: true, cell: ({ user }) => user ?? <None /> },
  { title: "Address", minor: true, cell: ({ address }) => address ?? <None /> },
  { title: "Connected", kind: "number", minor: true, cell: ({ connectedAt }) => <When time={connectedAt} /> },
  figureColumn("Consumers", (row) => row.consumers, { minor: true }),
  figureColumn("Holds", (row) => row.unacknowledged),
  {
    title: "Actions",
    kind: "actions",
    cell: (connection) => (
      <DialogButton label={`Close connection ${connection.id}`} dialog={<Close {...connection} />}>
        Close
      </DialogButton>
    ),
  },
];

export function ConnectionsPage() {
  return (
    <Page title="Connections" actions={<Search label="Search connections" />}>
      <PagedTable
        label="Connections"
        from={useCall("connections.list", { ...usePaging(), search: useQuery().search })}
        columns={COLUMNS}
        keyOf={({ id }) => id}
        empty={<Empty command="posthorn receive orders">No client is connected.</Empty>}
      />
    </Page>
  );
}

export function ConnectionPage({ id }: { id: string }) {
  const connection = useCall("connections.inspect", { id });
  const { data } = connection;
  return (
    <Page
      title={data ? clientName(data) : `Connection ${id}`}
      trail={[["Connections", ["connections"]]]}
      actions={
        data && (
          <DialogButton kind="danger" dialog={<Close {...data} />}>
            Close connection
          </DialogButton>
        )
      }
    >
      <Loaded from={connection}>
        {({ protocol, user, clientId, address, connectedAt, unacknowledged }) => (
          <>
            <Facts
              of={[
                ["Protocol", protocol],
                ["User", user],
                ["Client id", clientId],
                ["Address", address],
                ["Connected", <When key="connected" time={connectedAt} />],
                ["Unacknowledged", number(unacknowledged)],
              ]}
            />
            <Section title="Consumers">
              <Consumers of={{ connection: id }} empty={<Empty>It consumes nothing.</Empty>} />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Close(connection: Connection) {
  return (
    <ActionDialog
      title={`Close the connection of ${clientName(connection)}?`}
      confirm="Close connection"
      isDestructive
      leadsTo={href(["connections"])}
      run={({ reason }) =>
        call("connections.close", { id: connection.id, reason }).then(() => "Closed the connection.")
      }
    >
      <p>
        It holds <strong>{counted(connection.unacknowledged, "message")}</strong>, which will go back to their queues.
      </p>
      <Field label="Reason" name="reason" hint="The client is told this." />
    </ActionDialog>
  );
}
