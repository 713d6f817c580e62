// Loaded only by the flow map, so that no other page waits for the library.
import { Graph, layout, type Point } from "@dagrejs/dagre";
import type { Edge, Flow, Node } from "./flow.tsx";

const NODE = { width: 176, height: 40 };
const LABEL = { width: 36, height: 12, labelpos: "c" };

export interface Box extends Point {
  readonly width: number;
  readonly height: number;
}

export interface Layout {
  readonly width: number;
  readonly height: number;
  /** `x` and `y` are its centre. */
  boxOf(node: Node): Box;
  lineOf(edge: Edge): { path: string; middle: Point };
}

export function layOut({ nodes, edges }: Flow): Layout {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 14, edgesep: 14, ranksep: 52, marginx: 2, marginy: 2 });
  // The answer has the busiest first, an order that keeps changing.
  for (const id of nodes.map((node) => node.id).sort()) graph.setNode(id, { ...NODE });
  for (const { from, to } of edges.toSorted((a, b) => (a.from + a.to < b.from + b.to ? -1 : 1)))
    graph.setEdge(from, to, { ...LABEL });
  layout(graph);

  const { width, height } = graph.graph();
  return {
    width,
    height,
    boxOf: ({ id }) => graph.node(id),
    lineOf({ from, to }) {
      const { points, x, y } = graph.edge(from, to);
      const [source, target]: [Box, Box] = [graph.node(from), graph.node(to)];
      const side = (Math.sign(target.x - source.x) * NODE.width) / 2;
      const start = { x: source.x + side, y: source.y };
      const end = { x: target.x - side, y: target.y };
      return { path: curveThrough([start, ...points.slice(1, -1), end]), middle: { x, y } };
    },
  };
}

/** It is level at each point, so that it meets the boxes squarely. */
function curveThrough(points: readonly Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (last === undefined) return `M${x} ${y}`;
    const halfway = (last.x + x) / 2;
    return `C${halfway} ${last.y} ${halfway} ${y} ${x} ${y}`;
  });
  return steps.join("");
}
