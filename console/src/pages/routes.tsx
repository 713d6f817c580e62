import type { Item } from "../api/call.ts";
import { useCall } from "../api/use-call.ts";
import { Badge, DestinationLink, Empty, None, Page, When } from "../ui/parts.tsx";
import { type Column, figureColumn, PagedTable, usePaging } from "../ui/table.tsx";

type Route = Item<"routes.list">;

const COLUMNS: Column<Route>[] = [
  { title: "Route", cell: ({ name }) => name },
  { title: "State", cell: ({ state }) => <Badge tone={state === "running" ? "good" : "bad"}>{state}</Badge> },
  { title: "From", cell: ({ from }) => <End name={from} /> },
  { title: "To", minor: true, cell: ({ to }) => to.map((name) => <End key={name} name={name} />) },
  figureColumn("Taken", (route) => route.taken),
  figureColumn("Dropped", (route) => route.dropped, { minor: true }),
  figureColumn("Waiting", (route) => route.waiting),
  figureColumn("Dead letters", (route) => route.deadLettered, { minor: true }),
  { title: "Last error", minor: true, cell: (route) => <LastError {...route} /> },
];

export function RoutesPage() {
  return (
    <Page title="Routes">
      <PagedTable
        label="Routes"
        from={useCall("routes.list", usePaging("routes"))}
        cursorName="routes"
        columns={COLUMNS}
        keyOf={({ name }) => name}
        empty={<Empty>No route is configured. One filters, reshapes and forwards messages inside the broker.</Empty>}
      />
    </Page>
  );
}

/** A destination, or a kind of endpoint. */
function End({ name }: { name: string }) {
  return <div>{name.includes(":") ? <DestinationLink to={name} /> : name}</div>;
}

function LastError({ lastError, lastErrorAt }: Route) {
  if (lastErrorAt === null) return <None />;
  return (
    <>
      <When time={lastErrorAt} />
      <div class="muted">{lastError}</div>
    </>
  );
}
