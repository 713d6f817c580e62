import type { ComponentChildren } from "preact";
import { call, type Input, type Item } from "../api/call.ts";
import { runJob } from "../api/jobs.ts";
import { managesVhost, useMay } from "../api/session.ts";
import { useCall } from "../api/use-call.ts";
import { href } from "../state/place.ts";
import { Search } from "../ui/controls.tsx";
import { Badge, Empty, Facts, Loaded, Page, Section } from "../ui/parts.tsx";
import { type Column, PagedTable, useListing } from "../ui/table.tsx";
import { BACKLOG_COLUMNS, BacklogFigures, DeleteWarning, PurgeWarning } from "./backlog.tsx";
import { PauseButton, RemovalButton } from "./management.tsx";
import { Policy } from "./policy.tsx";

type Subscription = Item<"subscriptions.list">;

const NAME: Column<Subscription> = {
  title: "Subscription",
  cell: (subscription) => (
    <>
      <a href={href(["subscriptions", subscription.id])}>{nameOf(subscription)}</a> <Badges of={subscription} />
      <small>
        {subscription.topics.slice(0, 3).join(", ")}
        {subscription.topics.length > 3 && ", …"}
      </small>
    </>
  ),
};

function nameOf({ id, name }: Subscription): string {
  return name || `Subscription ${id}`;
}

export function SubscriptionsPage() {
  return (
    <Page title="Subscriptions" actions={<Search label="Search subscriptions" />}>
      <Subscriptions
        empty={<Empty command="posthorn subscriptions create 'prices.#' audit">There are no subscriptions.</Empty>}
      />
    </Page>
  );
}

export function Subscriptions({ topic, empty }: { topic?: string; empty: ComponentChildren }) {
  const listing = useListing<Input<"subscriptions.list">["sort"]>();
  return (
    <PagedTable<Subscription>
      label="Subscriptions"
      from={useCall("subscriptions.list", { ...listing, topic, series: true })}
      columns={[NAME, ...BACKLOG_COLUMNS]}
      keyOf={({ id }) => id}
      empty={empty}
    />
  );
}

export function SubscriptionPage({ id }: { id: string }) {
  const subscription = useCall("subscriptions.inspect", { id, series: true });
  const { data } = subscription;
  const may = useMay(data?.topics[0] && `topic:${data.topics[0]}`);
  return (
    <Page
      title={data ? nameOf(data) : `Subscription ${id}`}
      trail={[["Subscriptions", ["subscriptions"]]]}
      badges={data && <Badges of={data} />}
      actions={data && (may("manage") || managesVhost()) && <Management subscription={data} />}
    >
      <Loaded from={subscription}>
        {(data) => (
          <>
            <BacklogFigures of={data} />
            <div class="pair">
              <Section title="Definition">
                <Facts
                  of={[
                    [
                      "Topics",
                      <div key="topics" class="row">
                        {data.topics.map((topic) => (
                          <a key={topic} href={href(["topics", topic])}>
                            {topic}
                          </a>
                        ))}
                      </div>,
                    ],
                    ["Selector", data.selector],
                    ["Client id", data.clientId],
                    ["Owner", data.owner],
                  ]}
                />
              </Section>
              <Section title="Settings">
                <Policy policy={data.policy} />
              </Section>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Badges({ of: { durable, shared, paused } }: { of: Subscription }) {
  return (
    <>
      {durable && <Badge>Durable</Badge>} {shared && <Badge>Shared</Badge>}{" "}
      {paused && <Badge tone="warning">Paused</Badge>}
    </>
  );
}

function Management({ subscription }: { subscription: Subscription }) {
  const { id, paused } = subscription;
  const name = nameOf(subscription);
  return (
    <>
      <PauseButton name={name} paused={paused} perform={(verb) => call(`subscriptions.${verb}`, { id })} />
      <RemovalButton name={name} remove={(watch) => runJob("subscriptions.purge", { id }, watch)}>
        <PurgeWarning of={subscription} />
      </RemovalButton>
      <RemovalButton name={name} deletes="subscription" remove={() => call("subscriptions.delete", { id })}>
        <DeleteWarning of={subscription} />
      </RemovalButton>
    </>
  );
}
