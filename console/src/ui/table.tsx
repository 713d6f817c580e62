import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { Polled } from "../api/polling.ts";
import { hrefWith, narrow, useQuery } from "../state/place.ts";
import { number } from "../text/format.ts";
import { Empty, Loaded } from "./parts.tsx";

const PAGE_SIZE = 50;

export interface Column<Row> {
  readonly title: string;
  cell(row: Row): ComponentChildren;
  /** `name` may wrap, and `tick` and `actions` have their titles only for screen readers. */
  readonly kind?: "name" | "id" | "number" | "tick" | "preview" | "actions";
  /** Left out on a narrow screen. */
  readonly minor?: boolean;
  /** The list's `sort` for this column; empty for its usual order. */
  readonly sort?: string;
}

export function figureColumn<Row>(
  title: string,
  figure: (row: Row) => number,
  more: Partial<Column<Row>> = {},
  format = number,
): Column<Row> {
  const cell = (row: Row) => <span class={figure(row) === 0 ? "muted" : undefined}>{format(figure(row))}</span>;
  return { title, kind: "number", cell, ...more };
}

interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  keyOf(row: Row): string | number;
}

export function Table<Row>({ label, columns, rows, keyOf }: TableProps<Row> & { rows: readonly Row[] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll
    <div class="card scrolls" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.title} column={column} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.title} class={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function classOf<Row>({ kind = "name", minor }: Column<Row>): string {
  return minor ? `${kind} minor` : kind;
}

function Heading<Row>({ column }: { column: Column<Row> }) {
  const { title, kind, sort } = column;
  const isSorted = sort === (useQuery().sort ?? "");
  const direction = sort === "" ? "ascending" : "descending";
  return (
    <th scope="col" class={classOf(column)} aria-sort={isSorted ? direction : undefined}>
      {sort === undefined ? (
        <span class={kind === "actions" || kind === "tick" ? "unseen" : undefined}>{title}</span>
      ) : (
        <button type="button" onClick={() => narrow({ sort: isSorted ? undefined : sort })}>
          {title}
        </button>
      )}
    </th>
  );
}

/** The fields that ask for the page that the address names. A second list in one view has a cursor of its own. */
export function usePaging(cursorName = "cursor") {
  return { cursor: useQuery()[cursorName], limit: PAGE_SIZE };
}

/** The same, with a search and an order. The broker refuses an order that it does not know. */
export function useListing<Sort>() {
  const { search, sort } = useQuery();
  return { ...usePaging(), search, sort: sort as Sort };
}

interface PagedProps<Row> extends TableProps<Row> {
  readonly from: Polled<{ items: Row[]; next: string | null }>;
  readonly empty: ComponentChildren;
  readonly cursorName?: string;
}

export function PagedTable<Row>({ from, empty, cursorName = "cursor", ...table }: PagedProps<Row>) {
  const { [cursorName]: cursor, search } = useQuery();
  // The rows stay until the next have come, so that the heading or link that asked for them keeps the focus.
  const last = useRef(from);
  if (from.data || from.error) last.current = from;
  // A cursor only leads forward, so the way back is remembered.
  const before = useRef(new Map<string | undefined, string | undefined>()).current;
  if (from.data?.next) before.set(from.data.next, cursor);

  return (
    <Loaded from={last.current}>
      {({ items, next }) => (
        <>
          {items.length > 0 ? (
            <Table {...table} rows={items} />
          ) : next || cursor ? (
            <Empty>Nothing was found {next ? "so far. The next page looks further." : "on this page."}</Empty>
          ) : search ? (
            <Empty>Nothing matches “{search}”.</Empty>
          ) : (
            empty
          )}
          {(next || cursor) && (
            <nav class="row pager" aria-label={`Pages of ${table.label}`}>
              {cursor && (
                <a class="button" href={hrefWith({ [cursorName]: undefined })}>
                  First page
                </a>
              )}
              {before.get(cursor) && (
                <a class="button" href={hrefWith({ [cursorName]: before.get(cursor) })}>
                  Previous page
                </a>
              )}
              {next && (
                <a class="button" href={hrefWith({ [cursorName]: next })}>
                  Next page
                </a>
              )}
            </nav>
          )}
        </>
      )}
    </Loaded>
  );
}
