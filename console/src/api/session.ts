import { place } from "../state/place.ts";
import { Store } from "../state/store.ts";
import { json, mustLogIn, request, urlOf } from "./http.ts";
import { usePolled } from "./polling.ts";

export interface Session {
  readonly user: string | null;
  readonly needsLogin: boolean;
  readonly managesBroker: boolean;
  readonly vhosts: readonly { readonly name: string; readonly manages: boolean }[];
  readonly brokerName: string;
  readonly version: string;
}

export type Action = "send" | "receive" | "browse" | "create" | "manage";

/** Other requests may rightly take long. If this one does, the connection counts as lost. */
const PATIENCE_MS = 10_000;

export const session = new Store<Session | undefined>(undefined);

export async function loadSession(leaving: AbortSignal): Promise<void> {
  const signal = AbortSignal.any([leaving, AbortSignal.timeout(PATIENCE_MS)]);
  session.set(await (await request("GET", urlOf("/session"), { signal })).json());
}

export async function logIn(user: string | undefined, password: string): Promise<void> {
  session.set(await (await request("POST", urlOf("/session"), { content: json({ user, password }) })).json());
  mustLogIn.set(false);
}

export async function logOut(): Promise<void> {
  await request("DELETE", urlOf("/session"));
  mustLogIn.set(true);
  session.set(undefined);
}

export function currentVhost(): string {
  return place.value.query.vhost ?? session.value?.vhosts[0]?.name ?? "/";
}

export function managesVhost(): boolean {
  return session.value?.vhosts.some(({ name, manages }) => manages && name === currentVhost()) ?? false;
}

/** What the user may do with a destination, so that no button is shown in vain. The broker checks all the same. */
export function useMay(destination: string | undefined): (action: Action) => boolean {
  const { data } = usePolled<{ actions: Action[] }>(`permissions ${destination}`, 0, async (signal) => {
    if (destination === undefined) return { actions: [] };
    const url = urlOf("/session/permissions", { destination, vhost: currentVhost() });
    return (await request("GET", url, { signal })).json();
  });
  return (action) => data?.actions.includes(action) ?? false;
}
