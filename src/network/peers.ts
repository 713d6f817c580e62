import type { NetworkSettings } from "../config/network-schema.ts";
import type { Logger } from "../core/logger.ts";
import type { Group } from "../store/group.ts";
import { readDialTls } from "../system/pem-files.ts";
import type { PeerSettings } from "./dialler.ts";
import type { FilterSettings } from "./filter.ts";

/** The settings under `network`, with their defaults applied and their files read. */
export interface Peers {
  readonly listed: readonly PeerSettings[];
  readonly vhosts: readonly string[];
  /** For every link. */
  readonly filter: FilterSettings;
  /** The same for settings under which discovery would do the same. */
  readonly discoveryKey: string;
  /** Reports all that are found, on each change, until its result is called. */
  readonly discover: ((found: (peers: readonly PeerSettings[]) => void) => () => void) | undefined;
}

interface Surroundings {
  readonly group: Pick<Group, "name" | "url" | "others">;
  readonly logger: Logger;
}

export async function loadPeers(
  settings: NetworkSettings | undefined,
  { group, logger }: Surroundings,
): Promise<Peers> {
  const { peers = [], vhosts = [], include, exclude, discovery } = settings ?? {};
  const login = loginOf(settings);
  const tls = settings?.tls && (await readDialTls(settings.tls, "network.tls"));
  const listed = await Promise.all(
    peers.map(async (peer, index): Promise<PeerSettings> => {
      const { url: urls, include, exclude, hours, timeZone } = peer;
      const own = peer.tls && (await readDialTls(peer.tls, `network.peers[${index}].tls`));
      return { urls, include, exclude, hours, timeZone, login: loginOf(peer) ?? login, tls: own ?? tls };
    }),
  );
  const common = {
    listed,
    vhosts,
    filter: { include, exclude },
    discoveryKey: JSON.stringify([discovery, login, tls]),
  };
  if (discovery === undefined) return { ...common, discover: undefined };

  const { discover } = await import("./discovery/discover.ts");
  const context = { group, logger, requiresTls: tls !== undefined };
  return {
    ...common,
    discover: (found) => discover(discovery, context, (all) => found(all.map(({ urls }) => ({ urls, login, tls })))),
  };
}

function loginOf(settings: Pick<NetworkSettings, "user" | "password"> | undefined): PeerSettings["login"] {
  return settings?.user === undefined ? undefined : { user: settings.user, password: settings.password ?? "" };
}
