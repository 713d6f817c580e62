import { call, type Item } from "../api/call.ts";
import { useCall } from "../api/use-call.ts";
import { counted } from "../text/format.ts";
import { ActionDialog, DialogButton } from "../ui/dialog.tsx";
import { Badge, Empty, Page, When } from "../ui/parts.tsx";
import { type Column, figureColumn, PagedTable, usePaging } from "../ui/table.tsx";

type Transaction = Item<"transactions.list">;

const COLUMNS: Column<Transaction>[] = [
  { title: "Xid", cell: ({ xid }) => <code>{xid}</code> },
  { title: "State", cell: ({ state }) => <Badge tone={state === "prepared" ? "warning" : "neutral"}>{state}</Badge> },
  { title: "Since", kind: "number", cell: ({ since }) => <When time={since} /> },
  figureColumn("Sends", (row) => row.sends, { minor: true }),
  figureColumn("Receives", (row) => row.receives, { minor: true }),
  { title: "Actions", kind: "actions", cell: (transaction) => <Actions {...transaction} /> },
];

export function TransactionsPage() {
  return (
    <Page title="Prepared transactions">
      <PagedTable
        label="Prepared transactions"
        from={useCall("transactions.list", usePaging())}
        columns={COLUMNS}
        keyOf={({ xid }) => xid}
        empty={
          <Empty>
            No XA transaction is waiting for its manager. One that was prepared, and then neither committed nor rolled
            back, would be here.
          </Empty>
        }
      />
    </Page>
  );
}

function Actions({ xid, state, sends, receives }: Transaction) {
  const [sent, received] = [counted(sends, "sent message"), counted(receives, "received message")];
  const doubt = "If its manager decides otherwise, the systems that took part will disagree.";
  const button = (label: string, operation: "commit" | "rollback" | "forget", effect: string, done: string) => {
    const dialog = (
      <ActionDialog
        title={`${label} this transaction?`}
        confirm={label}
        isDestructive
        run={() => call(`transactions.${operation}`, { xid }).then(() => done)}
      >
        <code>{xid}</code>
        <p>{effect}</p>
      </ActionDialog>
    );
    return (
      <DialogButton label={`${label} ${xid}`} dialog={dialog}>
        {label}
      </DialogButton>
    );
  };
  if (state !== "prepared")
    return button(
      "Forget",
      "forget",
      "No message is affected, but its manager can no longer learn the outcome.",
      "Forgot the transaction.",
    );
  return (
    <>
      {button(
        "Commit",
        "commit",
        `This delivers ${sent} and removes ${received}. ${doubt}`,
        "Committed the transaction.",
      )}
      {button(
        "Roll back",
        "rollback",
        `This drops ${sent} and puts back ${received}. ${doubt}`,
        "Rolled the transaction back.",
      )}
    </>
  );
}
