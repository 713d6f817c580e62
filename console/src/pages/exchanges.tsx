import { call, type Input, type Item } from "../api/call.ts";
import { managesVhost, useMay } from "../api/session.ts";
import { SLOW, useCall } from "../api/use-call.ts";
import { href } from "../state/place.ts";
import { counted, plain, shellWord } from "../text/format.ts";
import { Field, jsonObjectIn, Search, type Typed } from "../ui/controls.tsx";
import { ActionDialog, DialogButton } from "../ui/dialog.tsx";
import { Badge, DestinationLink, Empty, Facts, Loaded, None, Page, Section } from "../ui/parts.tsx";
import { type Column, figureColumn, PagedTable, useListing, usePaging } from "../ui/table.tsx";

type Exchange = Item<"exchanges.list">;
type Binding = Item<"bindings.list">;

const COLUMNS: Column<Exchange>[] = [
  {
    title: "Name",
    sort: "",
    cell: ({ name }) => (name ? <a href={href(["exchanges", name])}>{name}</a> : "The default exchange"),
  },
  { title: "Type", cell: ({ type }) => type },
  { title: "Features", minor: true, cell: (exchange) => <Badges of={exchange} /> },
  figureColumn("Bindings", (row) => row.bindingCount, { sort: "bindingCount" }),
];

const BINDING_COLUMNS: Column<Binding>[] = [
  { title: "Key", cell: ({ key }) => (key ? <code>{key}</code> : <None />) },
  { title: "Leads to", cell: (binding) => <DestinationLink to={targetOf(binding)} /> },
  {
    title: "Arguments",
    minor: true,
    cell: (binding) => (Object.keys(binding.arguments).length > 0 ? <code>{plain(binding.arguments)}</code> : <None />),
  },
];

const UNBIND: Column<Binding> = {
  title: "Actions",
  kind: "actions",
  cell: (binding) => (
    <DialogButton label={`Unbind ${targetOf(binding)} ${binding.key}`} dialog={<Unbind binding={binding} />}>
      Unbind
    </DialogButton>
  ),
};

export function ExchangesPage() {
  return (
    <Page title="Exchanges" actions={<Search label="Search exchanges" />}>
      <PagedTable
        label="Exchanges"
        from={useCall("exchanges.list", useListing<Input<"exchanges.list">["sort"]>(), SLOW)}
        columns={COLUMNS}
        keyOf={({ name }) => name}
        empty={<Empty command="posthorn exchanges create shop --type topic">There are no exchanges.</Empty>}
      />
    </Page>
  );
}

export function ExchangePage({ name }: { name: string }) {
  const exchange = useCall("exchanges.inspect", { name }, SLOW);
  const bindings = useCall("bindings.list", { exchange: name, ...usePaging() }, SLOW);
  const may = useMay(`exchange:${name}`);
  const mayBind = may("receive") || managesVhost();
  const actions = exchange.data && (
    <>
      {mayBind && <DialogButton dialog={<Bind exchange={name} />}>Bind a queue</DialogButton>}
      {mayBind && may("create") && !name.startsWith("amq.") && (
        <DialogButton kind="danger" dialog={<Delete exchange={exchange.data} />}>
          Delete
        </DialogButton>
      )}
    </>
  );
  return (
    <Page
      title={name}
      trail={[["Exchanges", ["exchanges"]]]}
      badges={exchange.data && <Badges of={exchange.data} />}
      actions={actions}
    >
      <Loaded from={exchange}>
        {(data) => (
          <>
            <Facts
              of={[
                ["Type", data.type],
                ...Object.entries(data.arguments).map(([key, value]) => [key, plain(value)] as const),
              ]}
            />
            <Section title="Bindings">
              <PagedTable
                label="Bindings"
                from={bindings}
                columns={mayBind ? [...BINDING_COLUMNS, UNBIND] : BINDING_COLUMNS}
                keyOf={plain}
                empty={
                  <Empty command={`posthorn bindings create ${shellWord(name)} --queue orders`}>
                    Nothing is bound to it.
                  </Empty>
                }
              />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function targetOf({ queue, toExchange }: Binding): string {
  return queue === null ? `exchange:${toExchange}` : `queue:${queue}`;
}

function Badges({ of: { durable, autoDelete, internal } }: { of: Exchange }) {
  return (
    <>
      {durable && <Badge>Durable</Badge>} {autoDelete && <Badge>Auto-delete</Badge>}{" "}
      {internal && <Badge>Internal</Badge>}
    </>
  );
}

function Bind({ exchange }: { exchange: string }) {
  async function bind({ queue, key, table }: Typed) {
    await call("bindings.create", { exchange, queue, key, arguments: jsonObjectIn("Arguments", table) });
    return `Bound ${queue} to ${exchange}.`;
  }
  return (
    <ActionDialog title={`Bind a queue to ${exchange}`} confirm="Bind" run={bind}>
      <Field label="Queue" name="queue" required />
      <Field label="Key" name="key" />
      <Field label="Arguments" name="table" rows={2} hint="A JSON object, as a headers exchange needs." />
    </ActionDialog>
  );
}

function Unbind({ binding }: { binding: Binding }) {
  const { exchange, key, queue, toExchange } = binding;
  const fields = {
    exchange,
    key,
    queue: queue ?? undefined,
    toExchange: toExchange ?? undefined,
    arguments: binding.arguments,
  };
  return (
    <ActionDialog
      title={`Unbind ${queue ?? toExchange}?`}
      confirm="Unbind"
      isDestructive
      run={() => call("bindings.delete", fields).then(() => "Removed the binding.")}
    >
      <p>No waiting message is affected, but new ones will no longer take this way.</p>
    </ActionDialog>
  );
}

function Delete({ exchange: { name, bindingCount } }: { exchange: Exchange }) {
  const remove = () => call("exchanges.delete", { name }).then(() => `Deleted the exchange ${name}.`);
  return (
    <ActionDialog title={`Delete ${name}?`} confirm="Delete" isDestructive leadsTo={href(["exchanges"])} run={remove}>
      <p>
        This removes <strong>{counted(bindingCount, "binding")}</strong>. Messages that are in queues stay there.
      </p>
    </ActionDialog>
  );
}
