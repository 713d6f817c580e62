import { useEffect, useState } from "preact/hooks";
import { Problem } from "../api/http.ts";
import { isVisible } from "../api/polling.ts";
import { watchTopic } from "../api/watch.ts";
import { href, useQuery } from "../state/place.ts";
import { useStore } from "../state/store.ts";
import { counted, shellWord, timeOfDay } from "../text/format.ts";
import { Button, Field, Question } from "../ui/controls.tsx";
import { Badge, Empty, Failure } from "../ui/parts.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { BodyPreview, type Message, MessageDetails } from "./message.tsx";

const KEPT = 100;
const PREVIEW_BYTES = 16_384;
const DRAW_EVERY_MS = 250;
const RETRY_MS = 2000;
/** Nobody can read more, and each one costs the broker a delivery. */
const MAX_PER_DRAW = 1000;

export function Tail({ topic }: { topic: string }) {
  const { selector } = useQuery();
  return (
    <>
      <Question submit="Filter">
        <Field label="Selector" name="selector" initial={selector} placeholder="market = 'Paris'" />
      </Question>
      <Messages key={selector} topic={topic} selector={selector} />
    </>
  );
}

function Messages({ topic, selector }: { topic: string; selector: string | undefined }) {
  const { messages, count, isOpen, error, isPaused, setPaused } = useTail(topic, selector);
  const [opened, setOpened] = useState<Message | undefined>(undefined);
  const columns: Column<Message>[] = [
    { title: "Time", kind: "id", cell: ({ receivedAt }) => timeOfDay(receivedAt) },
    { title: "Topic", minor: true, cell: ({ destination }) => destination.replace(/^topic:/, "") },
    { title: "Body", kind: "preview", cell: (message) => <BodyPreview of={message} /> },
    {
      title: "Actions",
      kind: "actions",
      cell: (message) => (
        <Button label={`Open message ${message.id}`} onClick={() => setOpened(message)}>
          Open
        </Button>
      ),
    },
  ];

  if (opened) {
    return (
      <>
        <div class="row">
          <button type="button" ref={focus} onClick={() => setOpened(undefined)}>
            Back to the tail
          </button>
          <a class="button" href={href(["trace", opened.id], { by: "id" })}>
            Follow its trace
          </a>
        </div>
        <MessageDetails message={opened} />
      </>
    );
  }
  return (
    <section>
      <div class="row">
        <Button onClick={() => setPaused(!isPaused)}>{isPaused ? "Resume" : "Pause"}</Button>
        <Badge tone={isOpen ? "good" : "neutral"}>{isOpen ? "Live" : "Not listening"}</Badge>
        <span class="muted">
          {counted(count, "message")} seen{count > KEPT && `, the latest ${KEPT} shown`}
        </span>
      </div>
      <Failure error={error} />
      {messages.length > 0 ? (
        <Table label="Live messages" rows={messages} columns={columns} keyOf={({ id }) => id} />
      ) : (
        <Empty command={`posthorn send ${shellWord(`topic:${topic.replace(/[*#>]/g, "test")}`)} hello`}>
          Messages appear here as they are published.
        </Empty>
      )}
    </section>
  );
}

function focus(element: HTMLElement | null): void {
  element?.focus();
}

/** The latest messages, newest first. It listens only while the tab is visible. */
function useTail(name: string, selector: string | undefined) {
  const [seen, setSeen] = useState({ messages: [] as Message[], count: 0 });
  const [status, setStatus] = useState<{ isOpen?: boolean; error?: Error }>({});
  const [isPaused, setPaused] = useState(false);
  const listens = useStore(isVisible) && !isPaused;

  useEffect(() => {
    if (!listens) return;
    const leaving = new AbortController();
    let fresh: Message[] = [];
    let retry: number | undefined;

    function stop(error: Error): void {
      setStatus({ error });
      setPaused(true);
      leaving.abort();
    }

    function draw(): void {
      const arrived = fresh.reverse();
      fresh = [];
      if (arrived.length === 0) return;
      setSeen(({ messages, count }) => ({
        messages: [...arrived, ...messages].slice(0, KEPT),
        count: count + arrived.length,
      }));
      if (arrived.length > MAX_PER_DRAW)
        stop(new Error("Messages come too fast to follow. Narrow them with a selector."));
    }

    function listen(): void {
      const watcher = {
        opened: () => setStatus({ isOpen: true }),
        received: (events: Message[]) => fresh.push(...events),
      };
      watchTopic({ name, selector, preview: PREVIEW_BYTES }, leaving.signal, watcher).catch((error: Error) => {
        if (leaving.signal.aborted) return;
        if (error instanceof Problem && !error.mayPass) return stop(error);
        setStatus({});
        retry = setTimeout(listen, RETRY_MS);
      });
    }

    listen();
    const drawing = setInterval(draw, DRAW_EVERY_MS);
    return () => {
      leaving.abort();
      clearInterval(drawing);
      clearTimeout(retry);
      setStatus(({ error }) => ({ error }));
    };
  }, [name, selector, listens]);

  return { ...seen, ...status, isPaused, setPaused };
}
