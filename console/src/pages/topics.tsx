import { call, type Input, type Item, type Output } from "../api/call.ts";
import { runJob } from "../api/jobs.ts";
import { usePolled } from "../api/polling.ts";
import { useMay } from "../api/session.ts";
import { LIVE, useCall } from "../api/use-call.ts";
import { SendDialog } from "../messages/send.tsx";
import { Tail } from "../messages/tail.tsx";
import { go, href } from "../state/place.ts";
import { counted, shellWord } from "../text/format.ts";
import { Field, Question, Search } from "../ui/controls.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Badge, Empty, Loaded, Page, Section, Tabs } from "../ui/parts.tsx";
import { type Column, figureColumn, PagedTable, useListing } from "../ui/table.tsx";
import { RemovalButton } from "./management.tsx";
import { Policy } from "./policy.tsx";
import { Scheduled } from "./scheduled.tsx";
import { Subscriptions } from "./subscriptions.tsx";

type Topic = Output<"topics.inspect">;

const TABS = { "": "Subscriptions", tail: "Live tail", scheduled: "Scheduled", settings: "Settings" };

const COLUMNS: Column<Item<"topics.list">>[] = [
  { title: "Name", sort: "", cell: ({ name }) => <a href={href(["topics", name])}>{name}</a> },
  figureColumn("Subscriptions", (row) => row.subscriptionCount, { sort: "subscriptionCount" }),
  figureColumn("Retained", (row) => row.retained, { minor: true }),
];

export function TopicsPage() {
  return (
    <Page title="Topics" actions={<Search label="Search topics" />}>
      <PagedTable
        label="Topics"
        from={useCall("topics.list", useListing<Input<"topics.list">["sort"]>())}
        columns={COLUMNS}
        keyOf={({ name }) => name}
        empty={
          <Empty command="posthorn receive 'topic:prices.#'">
            No topic is declared, has a subscription or retains a message.
          </Empty>
        }
      />
      <Section title="Watch any topic">
        <Question submit="Watch" onAsk={({ topic = "" }) => go(href(["topics", topic, "tail"]))}>
          <Field label="Topic or pattern" name="topic" placeholder="prices.#" required />
        </Question>
      </Section>
    </Page>
  );
}

export function TopicPage({ name, tab }: { name: string; tab: string | undefined }) {
  // The tail's own subscription would be all that some topics have.
  const topic = usePolled(`${name} ${tab === "tail"}`, LIVE, async (signal) =>
    tab === "tail" ? undefined : call("topics.inspect", { name }, { signal }),
  );
  const may = useMay(`topic:${name}`);
  const command = `posthorn receive ${shellWord(`topic:${name}`)} --durable audit`;
  const actions = (
    <>
      {may("send") && <DialogButton dialog={<SendDialog kind="topic" name={name} />}>Send a message</DialogButton>}
      {may("manage") && topic.data && <Management topic={topic.data} />}
    </>
  );
  const retained = topic.data?.retained ? <Badge>{counted(topic.data.retained, "retained message")}</Badge> : undefined;

  // A topic can be sent to and watched while it does not exist.
  function content() {
    if (tab === "tail") return <Tail topic={name} />;
    if (tab === "scheduled") return <Scheduled destination={`topic:${name}`} mayManage={may("manage")} />;
    if (tab === "settings") return <Loaded from={topic}>{(data) => data && <Policy {...data} />}</Loaded>;
    return (
      <Subscriptions
        topic={name}
        empty={
          <Empty command={command}>No subscription has this very name, though one to a pattern may match it.</Empty>
        }
      />
    );
  }

  return (
    <Page title={name} trail={[["Topics", ["topics"]]]} badges={retained} actions={actions}>
      <Tabs label="Topic" base={["topics", name]} tabs={TABS} current={tab} />
      {content()}
    </Page>
  );
}

function Management({ topic: { name, retained, subscriptions, subscriptionCount } }: { topic: Topic }) {
  const waiting = subscriptions.reduce((sum, { ready, scheduled }) => sum + ready + scheduled, retained);
  const held = subscriptions.reduce((sum, { unacknowledged }) => sum + unacknowledged, 0);
  const atLeast = subscriptionCount > subscriptions.length ? "at least " : "";
  const warning = (count: number) => (
    <>
      This removes <strong>{atLeast + counted(count, "message")}</strong> for good, and any that are scheduled for the
      topic.
    </>
  );
  return (
    <>
      <RemovalButton name={name} remove={(watch) => runJob("topics.purge", { name }, watch)}>
        <p>{warning(waiting)} A subscription to several topics keeps the messages of the others.</p>
      </RemovalButton>
      <RemovalButton name={name} deletes="topic" remove={(watch) => runJob("topics.delete", { name }, watch)}>
        <p>
          {warning(waiting + held)} It ends {counted(subscriptionCount, "subscription")}, durable ones too.
        </p>
      </RemovalButton>
    </>
  );
}
