import { call, type Output } from "../api/call.ts";
import { runJob } from "../api/jobs.ts";
import { useMay } from "../api/session.ts";
import { useCall } from "../api/use-call.ts";
import { Browser } from "../messages/browser.tsx";
import { SendDialog } from "../messages/send.tsx";
import { shellWord } from "../text/format.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Empty, Loaded, Notice, Page, Section, Tabs, type Tone } from "../ui/parts.tsx";
import { BacklogFigures, DeleteWarning, PurgeWarning } from "./backlog.tsx";
import { Consumers } from "./consumers.tsx";
import { PauseButton, RemovalButton } from "./management.tsx";
import { Policy } from "./policy.tsx";
import { QueueBadges } from "./queues.tsx";
import { Scheduled } from "./scheduled.tsx";

type Queue = Output<"queues.inspect">;

const TABS = { "": "Summary", messages: "Messages", scheduled: "Scheduled", settings: "Settings" };
const TONES: Partial<Record<Output<"queues.explain">["cause"], Tone>> = {
  empty: "neutral",
  scheduled: "neutral",
  draining: "good",
  alarm: "bad",
};

export function QueuePage({ name, tab }: { name: string; tab: string | undefined }) {
  const queue = useCall("queues.inspect", { name, series: true });
  const may = useMay(`queue:${name}`);
  const actions = queue.data && (
    <>
      {may("send") && <DialogButton dialog={<SendDialog kind="queue" name={name} />}>Send a message</DialogButton>}
      {may("manage") && <Management queue={queue.data} />}
    </>
  );
  return (
    <Page
      title={name}
      trail={[["Queues", ["queues"]]]}
      badges={queue.data && <QueueBadges of={queue.data} />}
      actions={actions}
    >
      <Tabs label="Queue" base={["queues", name]} tabs={TABS} current={tab} />
      <Loaded from={queue}>
        {(data) => {
          if (tab === "messages") return <Browser queue={name} mayManage={may("manage")} />;
          if (tab === "scheduled") return <Scheduled destination={`queue:${name}`} mayManage={may("manage")} />;
          return tab === "settings" ? <Policy {...data} /> : <Summary queue={data} />;
        }}
      </Loaded>
    </Page>
  );
}

function Summary({ queue }: { queue: Queue }) {
  const { name } = queue;
  const why = useCall("queues.explain", { name }).data;
  return (
    <>
      <Notice tone={why ? (TONES[why.cause] ?? "warning") : "neutral"}>{why?.explanation ?? "…"}</Notice>
      <BacklogFigures of={queue} />
      <Section title="Consumers">
        <Consumers
          of={{ queue: name }}
          empty={<Empty command={`posthorn receive ${shellWord(name)}`}>Nobody is consuming from this queue.</Empty>}
        />
      </Section>
    </>
  );
}

function Management({ queue }: { queue: Queue }) {
  const { name, paused, temporary, declared } = queue;
  return (
    <>
      <PauseButton name={name} paused={paused} perform={(verb) => call(`queues.${verb}`, { name })} />
      <RemovalButton name={name} remove={(watch) => runJob("queues.purge", { name }, watch)}>
        <PurgeWarning of={queue} />
      </RemovalButton>
      {!temporary && (
        <RemovalButton name={name} deletes="queue" remove={() => call("queues.delete", { name })}>
          <DeleteWarning of={queue} />
          {declared && <p>If the configuration declares it, it comes back at once, empty.</p>}
        </RemovalButton>
      )}
    </>
  );
}
