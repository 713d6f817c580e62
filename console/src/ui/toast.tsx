import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { mustLogIn } from "../api/http.ts";
import { refresh } from "../api/polling.ts";
import { Store, useStore } from "../state/store.ts";
import { Button } from "./controls.tsx";
import type { Tone } from "./parts.tsx";

const SHOWN_MS = 20_000;

const latest = new Store<{ words: ComponentChildren; tone: Tone } | undefined>(undefined);

// The next user is not to see what the last one did.
mustLogIn.subscribe(() => latest.set(undefined));

export function report(words: ComponentChildren, tone: Tone = "good"): void {
  latest.set({ words, tone });
}

/** For an action that needs no confirming. */
export async function act(work: Promise<unknown>, done: string): Promise<void> {
  await work.then(
    () => report(done),
    (error: Error) => report(error.message, "bad"),
  );
  refresh();
}

export function Toast() {
  const toast = useStore(latest);
  useEffect(() => {
    if (toast?.tone !== "good") return;
    const timer = setTimeout(() => latest.set(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div class="toast" role="status">
      {toast && (
        <div class={`notice ${toast.tone}`}>
          <span>{toast.words}</span>
          <Button onClick={() => latest.set(undefined)}>Dismiss</Button>
        </div>
      )}
    </div>
  );
}
