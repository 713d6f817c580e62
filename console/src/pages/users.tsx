import { call, type Item } from "../api/call.ts";
import { SLOW, useCall } from "../api/use-call.ts";
import { href } from "../state/place.ts";
import { Field, type Typed } from "../ui/controls.tsx";
import { ActionDialog, DialogButton } from "../ui/dialog.tsx";
import { Empty, None, Page } from "../ui/parts.tsx";
import { type Column, PagedTable, usePaging } from "../ui/table.tsx";

type User = Item<"users.list">;

const COLUMNS: Column<User>[] = [
  { title: "Name", cell: ({ name }) => <a href={href(["permissions"], { user: name })}>{name}</a> },
  { title: "Groups", cell: ({ groups }) => groups.join(", ") || <None /> },
  { title: "Kept in", cell: ({ configured }) => (configured ? "The configuration" : "The store") },
  { title: "Password", minor: true, cell: ({ hasPassword }) => (hasPassword ? "Set" : <None />) },
  { title: "Most connections", kind: "number", minor: true, cell: ({ connections }) => connections ?? <None /> },
  { title: "Most sends/s", kind: "number", minor: true, cell: ({ sendRate }) => sendRate ?? <None /> },
  {
    title: "Actions",
    kind: "actions",
    cell: (user) =>
      !user.configured && (
        <>
          <DialogButton label={`Change ${user.name}`} dialog={<ChangeUser {...user} />}>
            Change
          </DialogButton>
          <DialogButton kind="danger" label={`Delete ${user.name}`} dialog={<DeleteUser {...user} />}>
            Delete
          </DialogButton>
        </>
      ),
  },
];

export function UsersPage() {
  return (
    <Page title="Users" actions={<DialogButton dialog={<NewUser />}>New user</DialogButton>}>
      <PagedTable
        label="Users"
        from={useCall("users.list", usePaging(), SLOW)}
        columns={COLUMNS}
        keyOf={({ name }) => name}
        empty={
          <Empty command="posthorn users create root --groups admins">
            There are no users. The first needs a permission in the configuration that lets it manage everything.
          </Empty>
        }
      />
    </Page>
  );
}

function groupsIn(text = ""): string[] {
  return text
    .split(",")
    .map((group) => group.trim())
    .filter(Boolean);
}

function NewUser() {
  async function create({ name = "", password, groups }: Typed) {
    return `Created the user ${(await call("users.create", { name: name.trim(), password, groups: groupsIn(groups) })).name}.`;
  }
  return (
    <ActionDialog title="New user" confirm="Create" run={create}>
      <Field label="Name" name="name" required autocomplete="off" />
      <Field label="Password" name="password" secret required autocomplete="new-password" />
      <Field label="Groups" name="groups" hint="With commas between them." />
    </ActionDialog>
  );
}

function ChangeUser({ name, groups }: User) {
  async function change(typed: Typed) {
    await call("users.change", { name, password: typed.password, groups: groupsIn(typed.groups) });
    return `Changed the user ${name}.`;
  }
  return (
    <ActionDialog title={`Change ${name}`} confirm="Save" run={change}>
      <Field label="Groups" name="groups" initial={groups.join(", ")} hint="With commas between them." />
      <Field
        label="New password"
        name="password"
        secret
        autocomplete="new-password"
        hint="Leave it empty to keep the old one. A new one ends the user's connections."
      />
    </ActionDialog>
  );
}

function DeleteUser({ name }: User) {
  return (
    <ActionDialog
      title={`Delete ${name}?`}
      confirm="Delete"
      isDestructive
      run={() => call("users.delete", { name }).then(() => `Deleted the user ${name}.`)}
    >
      <p>The user's connections end at once, and the messages that they hold go back to their queues.</p>
    </ActionDialog>
  );
}
