import { duration, number, plain, size } from "../text/format.ts";
import { None } from "../ui/parts.tsx";
import { type Column, Table } from "../ui/table.tsx";

const DURATIONS =
  /^(ttl|ackTimeout|idleTimeout|subscriptionExpiry|redelivery\.(delay|max)|dedup\.window|history\.age)$/;
const SIZES = /^(maxBytes|history\.size|slowSubscribers\.backlog)$/;
const ORIGIN_WORDS: Record<string, string> = { api: "Its own settings", declaration: "A client's declaration" };

type Setting = [name: string, value: unknown];

interface PolicyProps {
  readonly policy: Record<string, unknown>;
  readonly origins?: Record<string, string>;
}

/** The settings in effect, with those that are not at their defaults first. */
export function Policy({ policy, origins }: PolicyProps) {
  const isSet = ([name]: Setting) => Number(origins?.[name] !== undefined);
  const settings = flatten(policy).sort((a, b) => isSet(b) - isSet(a));
  const columns: Column<Setting>[] = [
    { title: "Setting", cell: ([name]) => name },
    { title: "Value", cell: describeValue },
  ];
  if (origins) columns.push({ title: "Given by", cell: ([name]) => <Origin origin={origins[name]} /> });
  return <Table label="Settings" rows={settings} columns={columns} keyOf={([name]) => name} />;
}

function flatten(settings: object, prefix = ""): Setting[] {
  return Object.entries(settings).flatMap(([name, value]): Setting[] => {
    const isSection = typeof value === "object" && value !== null && !Array.isArray(value);
    return isSection ? flatten(value, `${name}.`) : [[prefix + name, value]];
  });
}

function describeValue([name, value]: Setting) {
  if (typeof value === "number") {
    const format = DURATIONS.test(name)
      ? duration
      : SIZES.test(name)
        ? size
        : Number.isInteger(value)
          ? number
          : String;
    return <span title={String(value)}>{format(value)}</span>;
  }
  if (Array.isArray(value)) return value.join(", ") || <None />;
  return value === null ? <None /> : plain(value);
}

function Origin({ origin }: { origin: string | undefined }) {
  if (origin === undefined) return <span class="muted">Default</span>;
  return <strong>{ORIGIN_WORDS[origin] ?? origin}</strong>;
}
