import type { Input, Item } from "../api/call.ts";
import { ONCE, SLOW, useCall } from "../api/use-call.ts";
import { useQuery } from "../state/place.ts";
import { Field, Question } from "../ui/controls.tsx";
import { Empty, Loaded, Notice, Page, Section } from "../ui/parts.tsx";
import { type Column, PagedTable, usePaging } from "../ui/table.tsx";

const ACTIONS = ["send", "receive", "browse", "create", "manage"] as const;

const COLUMNS: Column<Item<"permissions.list">>[] = [
  { title: "Rule", kind: "id", cell: ({ rule }) => rule },
  {
    title: "For",
    cell: ({ user, group }) => [...user, ...group.map((name) => `group ${name}`)].join(", ") || "Every user",
  },
  { title: "Allows", cell: ({ allow }) => allow.join(", ") },
  { title: "On", cell: ({ on }) => <code>{on.join(", ")}</code> },
];

export function PermissionsPage() {
  const { user, destination, action: asked } = useQuery();
  const action = ACTIONS.find((each) => each === asked) ?? "send";
  return (
    <Page title="Permissions">
      <Section title="May this user do that?">
        <Question submit="Check">
          <Field label="User" name="user" initial={user} required />
          <Field label="Action" name="action" choices={ACTIONS} initial={action} />
          <Field label="Destination" name="destination" initial={destination} placeholder="queue:orders" required />
        </Question>
        <div role="status">
          {user && destination && <Verdict user={user} action={action} destination={destination} />}
        </div>
      </Section>
      <Section title="Rules">
        <PagedTable
          label="Rules"
          from={useCall("permissions.list", usePaging(), SLOW)}
          columns={COLUMNS}
          keyOf={({ rule }) => rule}
          empty={
            <Empty command={'permissions: [{ group: admins, allow: manage, on: "#" }]'}>
              There are no rules. They are written in the configuration, like this.
            </Empty>
          }
        />
      </Section>
    </Page>
  );
}

function Verdict(question: Input<"permissions.check">) {
  return (
    <Loaded from={useCall("permissions.check", question, ONCE)}>
      {({ user, action, destination, allowed, rule }) => (
        <Notice tone={allowed ? "good" : "bad"}>
          <strong>{allowed ? "Yes." : "No."}</strong> {user} {allowed ? "has" : "does not have"} “{action}” on{" "}
          {destination}
          {rule !== null && `, by rule ${rule}`}.
        </Notice>
      )}
    </Loaded>
  );
}
