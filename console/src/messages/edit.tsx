import { call, type Input, type Output } from "../api/call.ts";
import { runJob } from "../api/jobs.ts";
import { ONCE, useCall } from "../api/use-call.ts";
import { size } from "../text/format.ts";
import { Field, jsonObjectIn, type Typed } from "../ui/controls.tsx";
import { ActionDialog } from "../ui/dialog.tsx";
import { Loaded, Notice } from "../ui/parts.tsx";
import { describeOutcome, sumUp } from "./transfers.tsx";

type Letter = Output<"messages.inspect">;
type Edit = Pick<Input<"deadLetters.retry">, "body" | "encoding" | "contentType" | "properties">;

const MAX_EDITED_BYTES = 1024 * 1024;
/** Sending back removes these. */
const OF_ITS_DEATH = /^x-(dead-|death$|first-death-|last-death-)/;

interface EditProps {
  readonly queue: string;
  readonly id: string;
  readonly position: number;
  readonly leadsTo: string;
}

export function EditDialog({ queue, id, position, leadsTo }: EditProps) {
  const letter = useCall("messages.inspect", { name: queue, id, position, preview: MAX_EDITED_BYTES }, ONCE);
  const fieldsFor = (typed: Typed) => ({ queue, ids: [id], position, ...(letter.data && editOf(letter.data, typed)) });
  return (
    <ActionDialog
      title={`Edit message ${id}`}
      confirm="Send back"
      isReady={letter.data !== undefined}
      leadsTo={leadsTo}
      dryRun={async (typed) =>
        describeOutcome("Would send back", await call("deadLetters.retry", { ...fieldsFor(typed), dryRun: true }))
      }
      run={async (typed, watch) => sumUp("Sent back", await runJob("deadLetters.retry", fieldsFor(typed), watch))}
    >
      <Loaded from={letter}>
        {(data) => (
          <>
            {data.truncated ? (
              <Notice tone="neutral">
                A body of more than {size(MAX_EDITED_BYTES)} cannot be edited here, and stays as it is.
              </Notice>
            ) : (
              <>
                <Field
                  label="Body"
                  name="body"
                  rows={9}
                  initial={data.body}
                  hint={data.encoding === "base64" && "It is binary, and written in Base64."}
                />
                <Field label="Content type" name="contentType" initial={data.headers.contentType} />
              </>
            )}
            <Field
              label="Properties"
              name="properties"
              rows={4}
              initial={JSON.stringify(propertiesOf(data), null, 2)}
              hint="A JSON object. An edited message names you as its user."
            />
          </>
        )}
      </Loaded>
    </ActionDialog>
  );
}

function propertiesOf({ properties }: Letter): Record<string, unknown> {
  return Object.fromEntries(Object.entries(properties).filter(([name]) => !OF_ITS_DEATH.test(name)));
}

/** Only what was changed, so that the rest keeps its type on the wire. */
function editOf(letter: Letter, { body = "", contentType, properties }: Typed): Edit {
  const before = propertiesOf(letter);
  const after = jsonObjectIn("Properties", properties);
  const changes = Object.keys({ ...before, ...after })
    .filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]))
    .map((name) => [name, after[name] ?? null]);
  const edit: Edit = changes.length > 0 ? { properties: Object.fromEntries(changes) } : {};

  // A text area turns every line ending into \n.
  const hasNewBody = body.replace(/\r\n?/g, "\n") !== letter.body.replace(/\r\n?/g, "\n");
  const hasNewType = contentType !== undefined && contentType !== letter.headers.contentType;
  if (letter.truncated || !(hasNewBody || hasNewType)) return edit;
  const keepsItsKind = !hasNewType && (letter.bodyKind === "text" || letter.bodyKind === "bytes");
  return {
    ...edit,
    body: hasNewBody ? body : letter.body,
    encoding: letter.encoding,
    contentType: keepsItsKind ? undefined : contentType,
  };
}
