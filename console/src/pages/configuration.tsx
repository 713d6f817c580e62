import { SLOW, useCall } from "../api/use-call.ts";
import { useQuery } from "../state/place.ts";
import { plain } from "../text/format.ts";
import { Search } from "../ui/controls.tsx";
import { Empty, Facts, Loaded, Notice, Page } from "../ui/parts.tsx";

const MAX_SHOWN = 2000;

type Setting = readonly [name: string, value: string];

export function ConfigurationPage() {
  const search = useQuery().search?.toLowerCase() ?? "";
  return (
    <Page title="Configuration" actions={<Search label="Search settings" />}>
      <p class="muted">
        What is in force, with secrets hidden. Durations are in milliseconds and sizes in bytes. To change it, use{" "}
        <code>posthorn config apply</code>.
      </p>
      <Loaded from={useCall("config.show", {}, 6 * SLOW)}>
        {({ config }) => {
          const found = flatten(config, "").filter((setting) => setting.join(" ").toLowerCase().includes(search));
          if (found.length === 0) return <Empty>No setting matches.</Empty>;
          return (
            <>
              {found.length > MAX_SHOWN && (
                <Notice tone="neutral">Only the first settings are shown. Search for the others.</Notice>
              )}
              <Facts of={found.slice(0, MAX_SHOWN)} />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

/** Each setting under its whole path, such as `queues › orders.# › ttl`. */
function flatten(value: unknown, path: string): Setting[] {
  const isSection = (each: unknown): each is object => typeof each === "object" && each !== null;
  if (!isSection(value)) return [[path, plain(value)]];
  const isList = Array.isArray(value);
  if (isList && !value.some(isSection)) return [[path, value.join(", ") || "[]"]];
  const entries = Object.entries(value);
  if (entries.length === 0) return [[path, "{}"]];
  return entries.flatMap(([key, inner]) => flatten(inner, `${path && `${path} › `}${isList ? Number(key) + 1 : key}`));
}
