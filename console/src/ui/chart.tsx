import { useLayoutEffect, useRef, useState } from "preact/hooks";
import UPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { useStore } from "../state/store.ts";
import { prefersDark, theme } from "../state/theme.ts";
import { compact, rate } from "../text/format.ts";

const HEIGHT = 170;
const FONT = "12px system-ui, sans-serif";

export interface Line {
  readonly label: string;
  readonly colour: "blue" | "green" | "amber" | "red";
  readonly points: readonly number[];
}

interface ChartProps {
  readonly title: string;
  readonly timeline: { readonly start: string; readonly step: number };
  readonly lines: readonly Line[];
}

export function Chart({ title, timeline: { start, step }, lines }: ChartProps) {
  const frame = useRef<HTMLDivElement>(null);
  const legend = useRef<HTMLUListElement>(null);
  const plot = useRef<UPlot | undefined>(undefined);
  const [pointedAt, setPointedAt] = useState<number | undefined>(undefined);
  const seconds = (lines[0]?.points ?? []).map((_, index) => (Date.parse(start) + (index + 1) * step) / 1000);
  const chosenTheme = useStore(theme);
  const isSystemDark = useStore(prefersDark);

  useLayoutEffect(() => {
    const element = frame.current as HTMLElement;
    const swatches = [...(legend.current as HTMLElement).querySelectorAll(".swatch")];
    const made = new UPlot(optionsFor(element, swatches, setPointedAt), [[], ...lines.map(() => [])], element);
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, []);

  useLayoutEffect(() => {
    plot.current?.setData([seconds, ...lines.map(({ points }) => points as number[])]);
  }, [lines, chosenTheme, isSystemDark]);

  const pointedTime = pointedAt === undefined ? undefined : seconds[pointedAt];
  return (
    <figure class="card chart">
      <figcaption>
        <strong>
          {title} {pointedTime && <span class="muted">at {clock(pointedTime, true)}</span>}
        </strong>
        <ul ref={legend} class="legend">
          {lines.map(({ label, colour, points }) => (
            <li key={label}>
              <span class={`swatch ${colour}`} /> {label} <b>{rate(points.at(pointedAt ?? -1) ?? 0)}</b>
            </li>
          ))}
        </ul>
      </figcaption>
      <div ref={frame} class="plot" role="img" aria-label={`Chart: ${title}`} />
    </figure>
  );
}

function clock(second: number, withSeconds: boolean): string {
  return new Date(second * 1000).toLocaleTimeString("en-GB", { timeStyle: withSeconds ? "medium" : "short" });
}

/** A canvas knows no style sheet, so each colour is read from an element whenever it is drawn. */
function optionsFor(
  frame: HTMLElement,
  swatches: Element[],
  point: (index: number | undefined) => void,
): UPlot.Options {
  const axis = { font: FONT, stroke: () => getComputedStyle(frame).color, ticks: { show: false } };
  const grid = { width: 1, stroke: () => getComputedStyle(frame).borderTopColor };
  return {
    width: frame.clientWidth,
    height: HEIGHT,
    padding: [10, 30, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: { y: { range: (_plot, _min, max) => [0, Math.max(1, (max ?? 0) * 1.1)] } },
    axes: [
      {
        ...axis,
        size: 28,
        space: 80,
        grid: { show: false },
        values: (_plot, ticks, _axis, _space, gap) => ticks.map((tick) => clock(tick, gap < 60)),
      },
      { ...axis, size: 48, grid, values: (_plot, ticks) => ticks.map(compact) },
    ],
    series: [
      {},
      ...swatches.map((swatch) => ({
        width: 1.5,
        points: { show: false },
        stroke: () => getComputedStyle(swatch).color,
      })),
    ],
    hooks: { setCursor: [({ cursor }) => point(cursor.idx ?? undefined)] },
  };
}

/** The shape of a series, from zero to its greatest. */
export function Sparkline({ label, points = [] }: { label: string; points: readonly number[] | undefined }) {
  const greatest = Math.max(0, ...points);
  const shown = points.length > 1 ? points : [0, 0];
  const corners = shown.map(
    (value, index) => `${(100 * index) / (shown.length - 1)},${19 - (18 * value) / (greatest || 1)}`,
  );
  return (
    <svg
      class={greatest > 0 ? "sparkline blue" : "sparkline flat"}
      viewBox="0 0 100 20"
      role="img"
      aria-label={`${label}: at most ${rate(greatest)}`}
    >
      <polygon points={`0,20 ${corners.join(" ")} 100,20`} />
      <polyline points={corners.join(" ")} />
    </svg>
  );
}
