import { useMemo } from "preact/hooks";
import type { Output } from "../api/call.ts";
import { usePolled } from "../api/polling.ts";
import { managesVhost } from "../api/session.ts";
import { ONCE, useCall } from "../api/use-call.ts";
import { href, narrow, useQuery } from "../state/place.ts";
import { compact, rate } from "../text/format.ts";
import { Search, Switch } from "../ui/controls.tsx";
import { Empty, Loaded, Notice, Page } from "../ui/parts.tsx";
import { figureColumn, Table } from "../ui/table.tsx";
import type { Box, Layout, layOut } from "./flow-layout.ts";

export type Flow = Pick<Output<"flow.show">, "nodes" | "edges">;
export type Node = Flow["nodes"][number];
export type Edge = Flow["edges"][number];

const EVERY_MS = 3000;
const MAX_NAME_LENGTH = 20;
/** A map that is wider than the page shrinks to this, and then scrolls. */
const MIN_SCALE = 0.8;

export function FlowPage() {
  const { search, view } = useQuery();
  const flow = useCall("flow.show", {}, EVERY_MS);
  const library = usePolled("layout", ONCE, () => import("./flow-layout.ts"));
  const actions = (
    <>
      <Search label="Search the map" />
      <Switch
        label="View"
        choices={["Map", "Table"]}
        chosen={view ?? "Map"}
        onChoose={(chosen) => narrow({ view: chosen })}
      />
    </>
  );
  return (
    <Page title="Flow map" actions={actions}>
      {flow.data?.truncated && (
        <Notice tone="neutral">Only the busiest {flow.data.edges.length} ways are shown.</Notice>
      )}
      {flow.data?.measured === false && (
        <Notice tone="warning">The trace is off, so there are no producers or rates.</Notice>
      )}
      <Loaded from={flow}>
        {(whole) => {
          if (whole.edges.length === 0)
            return <Empty command="posthorn send orders 'two coffees'">No messages are flowing.</Empty>;
          const shown = search === undefined ? whole : around(whole, search.toLowerCase());
          if (shown.edges.length === 0) return <Empty>Nothing matches “{search}”.</Empty>;
          if (view === "Table") return <FlowTable {...shown} />;
          return <Loaded from={library}>{(loaded) => <FlowMap flow={shown} arrange={loaded.layOut} />}</Loaded>;
        }}
      </Loaded>
    </Page>
  );
}

/** The nodes with that text in their names, and all that is upstream or downstream of them. */
function around({ nodes, edges }: Flow, text: string): Flow {
  const found = nodes.filter(({ name }) => name.toLowerCase().includes(text)).map(({ id }) => id);
  const reach = (near: "from" | "to", far: "from" | "to"): Set<string> => {
    const reached = new Set(found);
    for (const id of reached) for (const edge of edges) if (edge[near] === id) reached.add(edge[far]);
    return reached;
  };
  const [downstream, upstream] = [reach("from", "to"), reach("to", "from")];
  return {
    nodes: nodes.filter(({ id }) => downstream.has(id) || upstream.has(id)),
    edges: edges.filter(({ from, to }) => downstream.has(from) || upstream.has(to)),
  };
}

function FlowMap({ flow, arrange }: { flow: Flow; arrange: typeof layOut }) {
  // Nothing moves while only the rates change.
  const shape = flow.edges
    .map(({ from, to }) => JSON.stringify([from, to]))
    .sort()
    .join();
  const layout = useMemo(() => arrange(flow), [shape]);
  const { width, height } = layout;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="card scrolls flow" aria-label="Flow map" tabIndex={0}>
      <svg viewBox={`0 0 ${width} ${height}`} style={{ maxWidth: `${width}px`, minWidth: `${width * MIN_SCALE}px` }}>
        <title>Messages flow from left to right</title>
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="7"
          refY="4"
          markerWidth="8"
          markerHeight="8"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0 8 4 0 8z" />
        </marker>
        {flow.edges.map((edge) => (
          <Way key={JSON.stringify([edge.from, edge.to])} edge={edge} layout={layout} />
        ))}
        {flow.nodes.map((node) => (
          <Station key={node.id} node={node} box={layout.boxOf(node)} />
        ))}
      </svg>
    </section>
  );
}

function Way({ edge, layout }: { edge: Edge; layout: Layout }) {
  const { path, middle } = layout.lineOf(edge);
  return (
    <g class={`edge ${edge.kind} ${edge.rate === 0 ? "quiet" : ""}`}>
      <path d={path} stroke-width={Math.min(4, 1 + Math.log10(1 + edge.rate))} marker-end="url(#arrow)" />
      {edge.rate > 0 && (
        <text x={middle.x} y={middle.y + 4}>
          {edge.rate < 1000 ? rate(edge.rate) : compact(edge.rate)}/s
        </text>
      )}
    </g>
  );
}

function Station({ node, box }: { node: Node; box: Box }) {
  const { kind, name, depth, client } = node;
  const detail = client?.protocol ?? (depth === undefined ? undefined : compact(depth));
  const drawn = (
    <g class={`node kind-${kind}`} transform={`translate(${box.x - box.width / 2} ${box.y - box.height / 2})`}>
      <title>{name}</title>
      <rect width={box.width} height={box.height} rx={client || leadsAbroad(node) || isOfRoute(node) ? 14 : 5} />
      <text class="title" x={10} y={17}>
        {shortened(name)}
      </text>
      <text class="detail" x={10} y={32}>
        {kind}
        {detail && ` · ${detail}`}
      </text>
    </g>
  );
  const target = linkTo(node);
  return target === undefined ? drawn : <a href={target}>{drawn}</a>;
}

/** Names often differ only at their ends. */
function shortened(name: string): string {
  const half = MAX_NAME_LENGTH / 2;
  return name.length > MAX_NAME_LENGTH ? `${name.slice(0, half + 3)}…${name.slice(4 - half)}` : name;
}

const leadsAbroad = ({ kind }: Node): boolean => kind === "link" || kind === "bridge";

const isOfRoute = ({ kind }: Node): boolean => kind === "route" || kind === "endpoint";

function linkTo(node: Node): string | undefined {
  const { id, kind, name, client } = node;
  if (leadsAbroad(node)) return managesVhost() ? href(["network"]) : undefined;
  if (isOfRoute(node)) return managesVhost() ? href(["routes"]) : undefined;
  if (client)
    return managesVhost() && client.protocol !== "http" ? href(["connections", client.connection]) : undefined;
  return href([`${kind}s`, kind === "subscription" ? id.slice("subscription:".length) : name]);
}

function FlowTable({ nodes, edges }: Flow) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const end = (id: string) => {
    const node = byId.get(id) as Node;
    const target = linkTo(node);
    return (
      <>
        {target ? <a href={target}>{node.name}</a> : node.name} <span class="muted">{node.kind}</span>
      </>
    );
  };
  return (
    <Table
      label="Flow"
      rows={edges}
      keyOf={({ from, to }) => JSON.stringify([from, to])}
      columns={[
        { title: "From", cell: ({ from }) => end(from) },
        { title: "To", cell: ({ to }) => end(to) },
        { title: "Way", minor: true, cell: ({ kind }) => kind },
        figureColumn<Edge>("Messages/s", (edge) => edge.rate, {}, rate),
      ]}
    />
  );
}
