import { OTHER_NODE_ID } from "../catalog/other-node.ts";
import { type Cell, figureOf } from "../results.ts";
import { groupBy } from "./current.ts";
import { formatNumber } from "./format.ts";
import { cellFor, isPersistent, type View } from "./matrix.ts";

const WIDTH = 920;
const MARGIN = 20;
const NAMES_WIDTH = 205;
const FIGURE_WIDTH = 84;
const LINE_HEIGHT = 24;
const BAR_HEIGHT = 16;
const TOP = 78;

// The chart brings its own background, so that it reads the same on a light page and a dark one.
const COLOURS = { paper: "#ffffff", edge: "#d0d7de", ink: "#1f2328", ours: "#d9730d", peer: "#57606a", lax: "#b6bfc9" };

const escapeXml = (text: string): string => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function label(x: number, y: number, text: string, attributes = ""): string {
  return `<text x="${Math.round(x)}" y="${y}"${attributes && ` ${attributes}`}>${escapeXml(text)}</text>`;
}

function box(x: number, y: number, width: number, colour: string): string {
  return `<rect x="${Math.round(x)}" y="${y}" width="${width.toFixed(1)}" height="${BAR_HEIGHT}" fill="${colour}"/>`;
}

function colourOf(cell: Cell): string {
  if (cell.ours) return COLOURS.ours;
  return isPersistent(cell.row) && !cell.syncs ? COLOURS.lax : COLOURS.peer;
}

function panel(view: View, lines: readonly Cell[][], left: number, width: number): string[] {
  const cells = lines.map((line) => cellFor(view, line));
  const figures = cells.map((cell) => cell && figureOf(cell, view.metric));
  const longest = Math.max(...figures.map((figure) => figure ?? 0));
  const bars = cells.flatMap((cell, index) => {
    const top = TOP + index * LINE_HEIGHT;
    const figure = figures[index];
    if (!cell || figure === undefined) return label(left, top + 13, cell ? "failed" : "not run");
    const length = Math.max(1, (figure / (longest || 1)) * (width - FIGURE_WIDTH));
    return [box(left, top, length, colourOf(cell)), label(left + length + 5, top + 13, formatNumber(figure))];
  });
  return [label(left, TOP - 12, view.title, 'font-weight="600"'), ...bars];
}

function legend(top: number): string[] {
  const left = MARGIN + NAMES_WIDTH;
  return [
    box(left, top, BAR_HEIGHT, COLOURS.peer),
    label(left + 22, top + 13, "syncs before it confirms, as Posthorn does"),
    box(left + 340, top, BAR_HEIGHT, COLOURS.lax),
    label(left + 362, top + 13, "does not sync"),
  ];
}

/** An SVG with a bar for each set-up at its best, in a panel for each view. Each panel has its own scale, from 0. */
export function barChart(title: string, cells: readonly Cell[], views: readonly View[]): string {
  const shown = cells.filter((cell) => cell.setup !== OTHER_NODE_ID && views.some(({ row }) => row === cell.row));
  const rank = (cell: Cell) => [COLOURS.ours, COLOURS.peer, COLOURS.lax].indexOf(colourOf(cell));
  const lines = groupBy(shown, ({ setup }) => setup).sort(([a], [b]) => rank(a) - rank(b));
  const panelWidth = (WIDTH - 2 * MARGIN - NAMES_WIDTH) / views.length;
  const bottom = TOP + lines.length * LINE_HEIGHT;
  const hasLegend = shown.some((cell) => colourOf(cell) === COLOURS.lax);
  const height = bottom + (hasLegend ? 40 : 12);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img"`,
    `  font-family="Helvetica, Arial, sans-serif" font-size="13" fill="${COLOURS.ink}">`,
    `<title>${escapeXml(title)}</title>`,
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="8" fill="${COLOURS.paper}" stroke="${COLOURS.edge}"/>`,
    label(MARGIN, 32, title, 'font-size="16" font-weight="600"'),
    ...lines.map(([cell], index) =>
      label(MARGIN, TOP + index * LINE_HEIGHT + 13, cell.title, cell.ours ? 'font-weight="600"' : ""),
    ),
    ...views.flatMap((view, index) => panel(view, lines, MARGIN + NAMES_WIDTH + index * panelWidth, panelWidth)),
    ...(hasLegend ? legend(bottom + 8) : []),
    "</svg>\n",
  ].join("\n");
}
