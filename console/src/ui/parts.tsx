// The small pieces that pages are made of.
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Polled } from "../api/polling.ts";
import { href, hrefOf } from "../state/place.ts";
import { dateAndTime, exchangeAddressIn, fromNow } from "../text/format.ts";

export interface Parent {
  readonly children?: ComponentChildren;
}

interface PageProps extends Parent {
  readonly title: string;
  /** The pages above this one. */
  readonly trail?: readonly (readonly [label: string, path: readonly string[]])[];
  readonly badges?: ComponentChildren;
  readonly actions?: ComponentChildren;
}

export function Page({ title, trail, badges, actions, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Posthorn`;
  }, [title]);
  return (
    <>
      <div class="page-head">
        <div>
          {trail && (
            <nav class="trail" aria-label="Breadcrumb">
              {trail.map(([label, path]) => (
                <a key={path.length} href={href(path)}>
                  {label}
                </a>
              ))}
            </nav>
          )}
          <div class="row">
            <h1>{title}</h1>
            {badges}
          </div>
        </div>
        <div class="row">{actions}</div>
      </div>
      {children}
    </>
  );
}

export function Section({ title, actions, children }: Parent & { title: string; actions?: ComponentChildren }) {
  return (
    <section>
      <div class="section-head">
        <h2>{title}</h2>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export type Tone = "good" | "warning" | "bad" | "neutral";

export function Badge({ tone = "neutral", children }: Parent & { tone?: Tone }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone, children }: Parent & { tone: Tone }) {
  return <p class={`notice ${tone}`}>{children}</p>;
}

export function Failure({ error }: { error: Error | undefined }) {
  return error ? (
    <p class="notice bad" role="alert">
      {error.message}
    </p>
  ) : null;
}

export function Loaded<Data>({ from, children }: { from: Polled<Data>; children: (data: Data) => ComponentChildren }) {
  if (from.error) return <Failure error={from.error} />;
  return from.data === undefined ? <p class="loading">Loading…</p> : children(from.data);
}

export function Empty({ command, children }: Parent & { command?: string }) {
  return (
    <div class="card empty">
      <p>{children}</p>
      {command && <code>{command}</code>}
    </div>
  );
}

export function Stats({ children }: Parent) {
  return <dl class="card stats">{children}</dl>;
}

export function Stat({ label, note, children }: Parent & { label: string; note?: ComponentChildren }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd class="figure">{children}</dd>
      {note && <dd class="note">{note}</dd>}
    </div>
  );
}

/** Names with their values. One with no value is left out. */
export function Facts({ of }: { of: readonly (readonly [string, ComponentChildren])[] }) {
  const known = of.filter(([, value]) => value !== undefined && value !== null);
  return (
    <dl class="card facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Tabs({ label, base, current = "", tabs }: TabsProps) {
  return (
    <nav class="tabs" aria-label={label}>
      {Object.entries(tabs).map(([tab, name]) => (
        <a key={tab} href={href(tab ? [...base, tab] : base)} aria-current={tab === current ? "page" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}

interface TabsProps {
  readonly label: string;
  readonly base: readonly string[];
  readonly current: string | undefined;
  /** Each tab's name, by the last part of its path. */
  readonly tabs: Readonly<Record<string, string>>;
}

export function When({ time }: { time: string | null }) {
  return time === null ? (
    <None />
  ) : (
    <time dateTime={time} title={dateAndTime(time)}>
      {fromNow(time)}
    </time>
  );
}

export function None() {
  return <span class="muted">–</span>;
}

export function DestinationLink({ to }: { to: string }) {
  const sent = exchangeAddressIn(to);
  if (sent === undefined) return <a href={hrefOf(to)}>{to.replace(/^queue:/, "")}</a>;
  return (
    <>
      <a href={href(["exchanges", sent.exchange])}>exchange:{sent.exchange}</a> {sent.key && <code>{sent.key}</code>}
    </>
  );
}

/** To a queue, or to a subscription, whose `destination` is its topic. */
export function PlaceLink({ destination, subscription }: { destination: string; subscription?: string }) {
  if (subscription === undefined) return <DestinationLink to={destination} />;
  return <a href={href(["subscriptions"], { search: subscription })}>{subscription}</a>;
}

/** Text whose lines matter. It can take the focus, so that the keyboard can scroll it. */
export function Listing({ label, wraps = true, children }: Parent & { label: string; wraps?: boolean }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="card listing" aria-label={label} tabIndex={0}>
      <pre class={wraps ? "wraps" : undefined}>{children}</pre>
    </section>
  );
}
