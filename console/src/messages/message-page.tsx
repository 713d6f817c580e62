import { type Output, prepare } from "../api/call.ts";
import { useMay } from "../api/session.ts";
import { ONCE, useCall } from "../api/use-call.ts";
import { href, useQuery } from "../state/place.ts";
import { plain } from "../text/format.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Badge, DestinationLink, Loaded, Notice, Page } from "../ui/parts.tsx";
import { EditDialog } from "./edit.tsx";
import { MessageDetails } from "./message.tsx";
import { DeleteDialog, MoveDialog, SendBackDialog } from "./transfers.tsx";

type Message = Output<"messages.inspect">;

export function MessagePage({ queue, id }: { queue: string; id: string }) {
  const { position } = useQuery();
  const fields = { name: queue, id, position: position === undefined ? undefined : Number(position) };
  const message = useCall("messages.inspect", fields, ONCE);
  const may = useMay(`queue:${queue}`);
  const { data } = message;
  const actions = (
    <>
      <a class="button" href={href(["trace", id], { by: "id" })}>
        Follow its trace
      </a>
      {data && data.state !== "unacknowledged" && may("manage") && <Actions queue={queue} message={data} />}
    </>
  );
  return (
    <Page
      title={`Message ${id}`}
      trail={[
        ["Queues", ["queues"]],
        [queue, ["queues", queue, "messages"]],
      ]}
      badges={data && <Badge>{data.state}</Badge>}
      actions={actions}
    >
      <Loaded from={message}>
        {(data) => (
          <>
            <Death {...data} />
            <MessageDetails message={data} download={prepare("messages.body", fields).url} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Death({ death, properties }: Message) {
  if (death === null) return null;
  const description = properties["x-dead-description"];
  return (
    <Notice tone="bad">
      It died in <DestinationLink to={death.origin} />
      {death.subscription && `, subscription ${death.subscription}`}: <strong>{death.reason}</strong>.{" "}
      {description !== undefined && plain(description)}
    </Notice>
  );
}

function Actions({ queue, message: { id, position, death } }: { queue: string; message: Message }) {
  const one = { queue, choice: { ids: [id], position }, leadsTo: href(["queues", queue, "messages"]) };
  const trace = href(["trace", id], { by: "id" });
  return (
    <>
      <DialogButton dialog={<MoveDialog {...one} />}>Move</DialogButton>
      <DialogButton kind="danger" dialog={<DeleteDialog {...one} />}>
        Delete
      </DialogButton>
      {death && (
        <>
          <DialogButton dialog={<EditDialog queue={queue} id={id} position={position} leadsTo={trace} />}>
            Edit
          </DialogButton>
          <DialogButton kind="primary" dialog={<SendBackDialog {...one} leadsTo={trace} />}>
            Send back
          </DialogButton>
        </>
      )}
    </>
  );
}
