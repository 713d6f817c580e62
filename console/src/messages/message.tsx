import { useMemo, useState } from "preact/hooks";
import type { Output } from "../api/call.ts";
import { BODY_VIEWS, type BodyView, bestView, bytesOf } from "../text/body.ts";
import { dateAndTime, plain, size } from "../text/format.ts";
import { Switch } from "../ui/controls.tsx";
import { Empty, Facts, Listing, Section } from "../ui/parts.tsx";

/** What a browsed message and a delivered one both have. */
export type Message = Omit<Output<"messages.inspect">, "position" | "state" | "dueAt" | "death">;

const PREVIEW_LENGTH = 256;

export function BodyPreview({ of: { body, encoding, bodyBytes } }: { of: Message }) {
  if (bodyBytes === 0) return <span class="muted">Empty</span>;
  if (encoding === "base64" || body === "")
    return (
      <span class="muted">
        {encoding === "base64" ? "Binary" : "Large"}, {size(bodyBytes)}
      </span>
    );
  return <code>{body.slice(0, PREVIEW_LENGTH)}</code>;
}

export function MessageDetails({ message, download }: { message: Message; download?: string }) {
  const properties = Object.entries(message.properties).map(([name, value]) => [name, plain(value)] as const);
  return (
    <>
      <Body message={message} download={download} />
      <div class="pair">
        <Section title="Properties">
          {properties.length === 0 ? <Empty>It has none.</Empty> : <Facts of={properties} />}
        </Section>
        <Section title="Headers">
          <Facts
            of={[
              ["Sent to", message.destination],
              ["Received", dateAndTime(message.receivedAt)],
              ["Expires", message.expiresAt && dateAndTime(message.expiresAt)],
              ["Persistent", message.persistent ? "Yes" : "No"],
              ["Priority", message.priority],
              ["Deliveries", message.deliveryCount],
              ["Body", `${message.bodyKind}, ${size(message.bodyBytes)}`],
              ...Object.entries(message.headers),
            ]}
          />
        </Section>
      </div>
    </>
  );
}

function Body({ message, download }: { message: Message; download: string | undefined }) {
  const [view, setView] = useState(bestView(message));
  const text = useMemo(() => BODY_VIEWS[view](message), [view, message]);
  if (message.bodyBytes === 0)
    return (
      <Section title="Body">
        <Empty>The body is empty.</Empty>
      </Section>
    );
  const actions = (
    <>
      <Switch<BodyView>
        label="Show the body as"
        choices={Object.keys(BODY_VIEWS) as BodyView[]}
        chosen={view}
        onChoose={setView}
      />
      {download && (
        <a class="button" href={download} download>
          Download
        </a>
      )}
    </>
  );
  return (
    <Section title="Body" actions={actions}>
      <Listing label="Body" wraps={view !== "Hex"}>
        {text}
      </Listing>
      {message.truncated && (
        <p class="muted">
          This is the first {size(bytesOf(message).length)} of {size(message.bodyBytes)}.
        </p>
      )}
    </Section>
  );
}
