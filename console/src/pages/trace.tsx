import type { Input, Output } from "../api/call.ts";
import { useCall } from "../api/use-call.ts";
import { go, href, useQuery } from "../state/place.ts";
import { type Client, clientName, dateAndTime, duration, timeOfDay } from "../text/format.ts";
import { Field, Question } from "../ui/controls.tsx";
import { Badge, DestinationLink, Empty, Loaded, Notice, Page, Section, type Tone, When } from "../ui/parts.tsx";

type Trace = Output<"messages.trace">;
type Event = Trace["events"][number];

const TONES: Partial<Record<Event["event"], Tone>> = {
  acknowledged: "good",
  retried: "good",
  forwarded: "good",
  held: "warning",
  failed: "warning",
  released: "warning",
  duplicate: "warning",
  unrouted: "warning",
  "rolled-back": "warning",
  refused: "bad",
  rejected: "bad",
  expired: "bad",
  "dead-lettered": "bad",
  dropped: "bad",
  purged: "bad",
  deleted: "bad",
  cancelled: "bad",
};

export function TracePage({ id }: { id: string | undefined }) {
  return (
    <Page title={id === undefined ? "Trace" : `Trace of ${id}`}>
      <Question submit="Trace" onAsk={(typed) => go(href(["trace", typed.id ?? ""]))}>
        <Field label="Message id or correlation id" name="id" initial={id} required />
      </Question>
      {id === undefined ? (
        <Empty command="posthorn send orders 'two coffees'">
          Give the broker's id for a message, its sender's id or a correlation id, to see where it went.
        </Empty>
      ) : (
        <Life id={id} />
      )}
    </Page>
  );
}

function Life({ id }: { id: string }) {
  const by = useQuery().by as Input<"messages.trace">["by"];
  return (
    <Loaded from={useCall("messages.trace", { id, by }, 5000)}>
      {({ events, now, complete, truncated, since }) => {
        const hasSeveral = events.some((event) => event.id !== events[0]?.id);
        return (
          <>
            {!complete && (
              <Notice tone="warning">
                {events.some(({ link }) => link !== undefined)
                  ? "Some events are missing: a broker on its way is out of reach, or its trace does not go back so far."
                  : `The trace reaches back only to ${dateAndTime(since)}, and this message is older.`}
              </Notice>
            )}
            {truncated && (
              <Notice tone="warning">There is more than one answer can hold. These are the oldest events.</Notice>
            )}
            <Section title="Now">
              {now.length === 0 && <Notice tone="neutral">No queue or subscription holds it any more.</Notice>}
              {now.map((copy, index) => (
                <Copy key={index} {...copy} />
              ))}
            </Section>
            <Section title="Timeline">
              <ol class="card timeline" aria-label="Timeline">
                {events.map((event, index) => (
                  <Step key={index} event={event} before={events[index - 1]} showsId={hasSeveral} />
                ))}
              </ol>
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}

function Copy({ id, state, destination, subscription, client, dueAt, broker, link }: Trace["now"][number]) {
  const where = broker === undefined ? "" : ` on ${broker}`;
  if (link !== undefined)
    return <Notice tone="neutral">{`Message ${id}${where} waits for the link to ${link}.`}</Notice>;
  // Its id may be another broker's, and mean some other message here.
  const queue = broker === undefined ? /^queue:(.*)/s.exec(destination)?.[1] : undefined;
  return (
    <Notice tone="neutral">
      {queue === undefined ? (
        `Message ${id}${where}`
      ) : (
        <a href={href(["queues", queue, "messages", id])}>Message {id}</a>
      )}{" "}
      is <strong>{state}</strong> in <DestinationLink to={destination} />
      {subscription && `, subscription ${subscription}`}
      {client && `, with ${describe(client)}`}
      {dueAt && (
        <>
          , due <When time={dueAt} />
        </>
      )}
      .
    </Notice>
  );
}

function Step({ event, before, showsId }: { event: Event; before: Event | undefined; showsId: boolean }) {
  const { at, id, destination, subscription, client, reason, user, to, originalId, inTransaction, broker, link } =
    event;
  const tone = TONES[event.event] ?? "neutral";
  const gap = Date.parse(at) - Date.parse(before?.at ?? at);
  const details = [
    broker && `on ${broker}`,
    showsId && `message ${id}`,
    subscription && `subscription ${subscription}`,
    client && `${event.event === "delivered" ? "to" : "by"} ${describe(client)}`,
    user && `by ${user}`,
    link && `${event.event === "arrived" ? "from" : "to"} broker ${link}`,
    originalId && `${link ? "as its" : "from"} message ${originalId}`,
    inTransaction && "in a transaction",
  ];
  return (
    <li class={tone}>
      <div class="when">
        <time dateTime={at} title={dateAndTime(at)}>
          {timeOfDay(at)}
        </time>
        {gap > 0 && <small>+{duration(gap)}</small>}
      </div>
      <div class="what">
        <p>
          <strong>{event.event}</strong> <DestinationLink to={destination} />{" "}
          {to && (
            <>
              to <DestinationLink to={to} />
            </>
          )}{" "}
          {reason && <Badge tone={tone}>{reason}</Badge>}
        </p>
        <small>{details.filter(Boolean).join(", ")}</small>
      </div>
    </li>
  );
}

function describe(client: Client): string {
  const name = clientName(client);
  const more = [client.protocol, client.user, client.address].filter((part) => part && part !== name);
  return more.length === 0 ? name : `${name} (${more.join(", ")})`;
}
