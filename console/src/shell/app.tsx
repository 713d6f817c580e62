import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { isReachable, mustLogIn } from "../api/http.ts";
import { refresh, usePolled } from "../api/polling.ts";
import { currentVhost, loadSession, session } from "../api/session.ts";
import { place } from "../state/place.ts";
import { useStore } from "../state/store.ts";
import { Button } from "../ui/controls.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Failure, Loaded } from "../ui/parts.tsx";
import { Toast } from "../ui/toast.tsx";
import { Login } from "./login.tsx";
import { Sidebar } from "./sidebar.tsx";
import { viewAt } from "./views.tsx";

/** Asking for the session also notices a lost connection on a page that asks for nothing else. */
const SESSION_CHECK_MS = 10_000;
const RECONNECT_MS = 2000;

// Not at once again, or one request that keeps failing among others that work would make a loop.
let healedAt = Number.NEGATIVE_INFINITY;
isReachable.subscribe(() => {
  if (!isReachable.value || performance.now() - healedAt < RECONNECT_MS) return;
  healedAt = performance.now();
  refresh();
});
mustLogIn.subscribe(() => openDialog.set(undefined));

export function App() {
  const reachable = useStore(isReachable);
  return (
    <>
      {!reachable && (
        <p class="outage" role="alert">
          The connection to the broker is lost, so what you see may be out of date. Reconnecting…
        </p>
      )}
      {useStore(mustLogIn) ? <Login /> : <Console />}
    </>
  );
}

function Console() {
  const checked = usePolled("session", useStore(isReachable) ? SESSION_CHECK_MS : RECONNECT_MS, loadSession);
  const current = useStore(session);
  const { path } = useStore(place);
  const dialog = useStore(openDialog);
  const main = useRef<HTMLElement>(null);

  // A new page is announced and tabbed through from its start. Its tabs are not new pages.
  const page = JSON.stringify([currentVhost(), ...path.slice(0, 2), path[3]]);
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);

  if (current === undefined)
    return (
      <main class="alone">
        <Loaded from={checked}>{() => null}</Loaded>
      </main>
    );
  return (
    <div class="shell">
      <div class="skip">
        <Button onClick={() => main.current?.focus()}>Skip to content</Button>
      </div>
      <Sidebar session={current} />
      <main ref={main} tabIndex={-1}>
        <View key={page} path={path} />
      </main>
      {dialog}
      <Toast />
    </div>
  );
}

function View({ path }: { path: readonly string[] }) {
  const [error] = useErrorBoundary((cause) => console.error(cause));
  return error ? <Failure error={new Error(`This page could not be shown: ${error}`)} /> : viewAt(path);
}
