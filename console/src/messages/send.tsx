import { call, type Input } from "../api/call.ts";
import { href } from "../state/place.ts";
import { Field, jsonObjectIn, type Typed, wholeNumberIn } from "../ui/controls.tsx";
import { ActionDialog } from "../ui/dialog.tsx";

const TYPES = ["text/plain", "application/json", "application/xml", "application/octet-stream"];

export function SendDialog({ kind, name }: { kind: "queue" | "topic"; name: string }) {
  async function send({ body = "", type = "", properties, priority, delay, ttl }: Typed) {
    // The text goes as it was typed, so that the broker can refuse a number that JavaScript would round.
    jsonObjectIn("Properties", properties);
    const fields = {
      name,
      properties: properties as Input<"queues.send">["properties"],
      priority: wholeNumberIn("Priority", priority),
      delay,
      ttl,
    };
    const { id } = await call(`${kind}s.send`, fields, { content: { type, text: body } });
    return (
      <>
        Sent message {id}. <a href={href(["trace", id], { by: "id" })}>Follow its trace</a>
      </>
    );
  }
  return (
    <ActionDialog title={`Send a message to ${name}`} confirm="Send" run={send}>
      <Field label="Body" name="body" rows={6} />
      <Field label="Content type" name="type" choices={TYPES} />
      <Field label="Properties" name="properties" rows={2} placeholder={'{"market": "Paris"}'} />
      <div class="fields">
        <Field label="Priority" name="priority" placeholder="4" />
        <Field label="Delay" name="delay" placeholder="None, or 30s" />
        <Field label="Time to live" name="ttl" placeholder="None, or 1h" />
      </div>
    </ActionDialog>
  );
}
