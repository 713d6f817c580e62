import type { Item, Output } from "../api/call.ts";
import { session } from "../api/session.ts";
import { useCall } from "../api/use-call.ts";
import { Badge, DestinationLink, Empty, Loaded, None, Notice, Page, Section, type Tone, When } from "../ui/parts.tsx";
import { type Column, figureColumn, PagedTable, Table, usePaging } from "../ui/table.tsx";

type Member = Output<"group.show">["members"][number];
type Link = Item<"links.list">;
type Bridge = Item<"bridges.list">;

const TONES: Record<Member["state"] | Link["state"] | Bridge["state"], Tone> = {
  active: "good",
  standby: "neutral",
  absent: "bad",
  up: "good",
  down: "bad",
  "outside-hours": "neutral",
  connected: "good",
  connecting: "warning",
  waiting: "bad",
};

const MEMBER_COLUMNS: Column<Member>[] = [
  { title: "Address", cell: ({ url }) => url ?? <None /> },
  { title: "State", cell: ({ state }) => <State state={state} /> },
  { title: "Machine", minor: true, cell: ({ host }) => host },
  { title: "Version", minor: true, cell: ({ version }) => version },
  { title: "Started", kind: "number", minor: true, cell: ({ startedAt }) => <When time={startedAt} /> },
  { title: "Last seen", kind: "number", cell: ({ seenAt }) => <When time={seenAt} /> },
];

const LINK_COLUMNS: Column<Link>[] = [
  { title: "Broker", cell: ({ name }) => name },
  { title: "State", cell: ({ state, lastError }) => <State state={state} cause={lastError} /> },
  {
    title: "Dialled",
    minor: true,
    cell: ({ direction, address }) => (address ? `${direction === "out" ? "to" : "from"} ${address}` : <None />),
  },
  { title: "Reaches", minor: true, cell: ({ reaches }) => reaches.join(", ") || <None /> },
  { title: "Since", kind: "number", minor: true, cell: ({ since }) => <When time={since} /> },
  figureColumn("Waiting", (link) => link.waiting),
  figureColumn("Sent", (link) => link.sent, { minor: true }),
  figureColumn("Received", (link) => link.received, { minor: true }),
];

const BRIDGE_COLUMNS: Column<Bridge>[] = [
  { title: "Bridge", cell: ({ name }) => name },
  { title: "State", cell: ({ state, lastError }) => <State state={state} cause={lastError} /> },
  { title: "From", cell: (bridge) => <End name={bridge.from} at={bridge.direction === "in" && bridge.url} /> },
  { title: "To", cell: (bridge) => <End name={bridge.to} at={bridge.direction === "out" && bridge.url} /> },
  { title: "Since", kind: "number", minor: true, cell: ({ since }) => <When time={since} /> },
  figureColumn("Forwarded", (bridge) => bridge.forwarded),
  figureColumn("In flight", (bridge) => bridge.inFlight, { minor: true }),
  figureColumn("Dead letters", (bridge) => bridge.deadLettered, { minor: true }),
];

export function NetworkPage() {
  return (
    <Page title="Other brokers">
      {session.value?.managesBroker && <Group />}
      <Section title="Links">
        <PagedTable
          label="Links"
          from={useCall("links.list", usePaging("links"))}
          cursorName="links"
          columns={LINK_COLUMNS}
          keyOf={({ name }) => name}
          empty={<Empty>This broker is in no network. A link carries messages to where their consumers are.</Empty>}
        />
      </Section>
      <Section title="Bridges">
        <PagedTable
          label="Bridges"
          from={useCall("bridges.list", usePaging("bridges"))}
          cursorName="bridges"
          columns={BRIDGE_COLUMNS}
          keyOf={({ name }) => name}
          empty={<Empty>No bridge is configured. One carries messages to or from a broker of any make.</Empty>}
        />
      </Section>
    </Page>
  );
}

function Group() {
  const group = useCall("group.show", {});
  const epoch = group.data?.epoch;
  return (
    <Section title="Failover group" actions={epoch !== undefined && <Badge>epoch {epoch}</Badge>}>
      <Loaded from={group}>
        {({ members, synchronousStandby }) => {
          if (members.length === 0)
            return <Empty>This broker is in no group, because its store is not PostgreSQL.</Empty>;
          return (
            <>
              {!members.some(({ state }) => state === "standby") && (
                <Notice tone="warning">No standby is there to take over.</Notice>
              )}
              {!synchronousStandby && (
                <Notice tone="warning">
                  PostgreSQL has no synchronous standby, so its disk holds the only sure copy of each message.
                </Notice>
              )}
              <Table
                label="Members"
                rows={members}
                columns={MEMBER_COLUMNS}
                keyOf={({ host, url }) => `${host} ${url}`}
              />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}

/** An error is kept after it has passed, and is then left out here. */
function State({ state, cause }: { state: keyof typeof TONES; cause?: string | null }) {
  const tone = TONES[state];
  return (
    <>
      <Badge tone={tone}>{state}</Badge>
      {tone !== "good" && cause && <div class="muted">{cause}</div>}
    </>
  );
}

/** `at` is the other broker, if this end is there. */
function End({ name, at }: { name: string; at: string | false }) {
  if (at === false) return <DestinationLink to={name} />;
  return (
    <>
      {name}
      <div class="muted">{at}</div>
    </>
  );
}
