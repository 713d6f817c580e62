import { useState } from "preact/hooks";
import type { Item } from "../api/call.ts";
import { refresh } from "../api/polling.ts";
import { ONCE, useCall } from "../api/use-call.ts";
import { href, hrefWith, narrow, useQuery } from "../state/place.ts";
import { counted, shellWord, size } from "../text/format.ts";
import { Field, Question, type Typed } from "../ui/controls.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Badge, Empty, Notice, When } from "../ui/parts.tsx";
import { type Column, PagedTable, usePaging } from "../ui/table.tsx";
import { BodyPreview } from "./message.tsx";
import { type Choice, DeleteDialog, MoveDialog, SendBackDialog } from "./transfers.tsx";

type Message = Item<"messages.list">;

const STATES = ["ready", "unacknowledged", "scheduled"] as const;

const COLUMNS: Column<Message>[] = [
  { title: "Body", kind: "preview", cell: (message) => <BodyPreview of={message} /> },
  {
    title: "State",
    minor: true,
    cell: ({ state, death }) => <Badge tone={death ? "bad" : "neutral"}>{death?.reason ?? state}</Badge>,
  },
  { title: "Received", kind: "number", cell: ({ receivedAt }) => <When time={receivedAt} /> },
  { title: "Size", kind: "number", minor: true, cell: ({ bodyBytes }) => size(bodyBytes) },
];

/** A queue's messages. The list holds still until it is asked for again, so that rows can be read and ticked. */
export function Browser({ queue, mayManage }: { queue: string; mayManage: boolean }) {
  const { selector, reason, origin, subscription, state: asked } = useQuery();
  const state = STATES.find((each) => each === asked);
  const filter = { selector, reason, origin, subscription };
  const messages = useCall("messages.list", { name: queue, state, ...filter, ...usePaging() }, ONCE);
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());

  const shown = messages.data?.items ?? [];
  const ids = [...new Set(shown.map(({ id }) => id).filter((id) => ticked.has(id)))];
  const isFiltered = Object.values(filter).some(Boolean);
  const everyMatch = isFiltered ? filter : { all: true };
  // The broker cannot choose by state, and must not take more than is shown.
  const choice = ids.length > 0 ? { ...filter, ids } : state === undefined ? everyMatch : undefined;

  const tick: Column<Message> = {
    title: "Select",
    kind: "tick",
    cell: ({ id, state }) => (
      <input
        type="checkbox"
        aria-label={`Select message ${id}`}
        disabled={state === "unacknowledged"}
        checked={ticked.has(id)}
        onChange={() => setTicked(new Set(ticked.has(id) ? ids.filter((each) => each !== id) : [...ids, id]))}
      />
    ),
  };
  const link: Column<Message> = {
    title: "Id",
    kind: "id",
    cell: ({ id, position }) => (
      <a aria-label={`Message ${id}`} href={href(["queues", queue, "messages", id], { position })}>
        {id}
      </a>
    ),
  };

  function browse(typed: Typed): void {
    narrow({ selector: typed.selector, state: STATES.find((each) => each === typed.state) });
    refresh();
  }

  return (
    <>
      <Question submit="Browse" onAsk={browse}>
        <Field label="Selector" name="selector" initial={selector} placeholder="market = 'Paris' AND amount > 100" />
        <Field label="State" name="state" choices={["any", ...STATES]} initial={state} />
      </Question>
      {(reason || origin || subscription) && (
        <Notice tone="neutral">
          Only dead letters: {[reason, origin, subscription].filter(Boolean).join(", ")}.{" "}
          <a href={hrefWith({ reason: undefined, origin: undefined, subscription: undefined, cursor: undefined })}>
            Show all messages
          </a>
        </Notice>
      )}
      <section>
        {mayManage && shown.length > 0 && (
          <Actions queue={queue} choice={choice} hasDeadLetters={shown.some(({ death }) => death)} />
        )}
        <PagedTable
          label="Messages"
          from={messages}
          columns={[...(mayManage ? [tick] : []), link, ...COLUMNS]}
          keyOf={({ position }) => position}
          empty={
            isFiltered || state ? (
              <Empty>No message matches.</Empty>
            ) : (
              <Empty command={`posthorn send ${shellWord(queue)} 'two coffees'`}>The queue is empty.</Empty>
            )
          }
        />
      </section>
    </>
  );
}

function Actions({
  queue,
  choice,
  hasDeadLetters,
}: {
  queue: string;
  choice: Choice | undefined;
  hasDeadLetters: boolean;
}) {
  if (choice === undefined) return <p class="row toolbar muted">Select messages to move or delete them.</p>;
  const which = choice.ids ? "selected" : choice.all ? "all" : "all matching";
  return (
    <div class="row toolbar">
      {hasDeadLetters && (
        <DialogButton dialog={<SendBackDialog queue={queue} choice={choice} />}>Send back {which}</DialogButton>
      )}
      <DialogButton dialog={<MoveDialog queue={queue} choice={choice} />}>Move {which}</DialogButton>
      <DialogButton kind="danger" dialog={<DeleteDialog queue={queue} choice={choice} />}>
        Delete {which}
      </DialogButton>
      {choice.ids && <span class="muted">{counted(choice.ids.length, "message")} selected</span>}
    </div>
  );
}
