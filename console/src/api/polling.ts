import { useEffect, useState } from "preact/hooks";
import { Store, useStore } from "../state/store.ts";
import { Problem } from "./http.ts";

const RETRY_MS = 2000;
/** The pause after an answer is so many times as long as it took, so that a broker under strain is asked less. */
const REST_FACTOR = 20;
const MAX_REST_MS = 30_000;

const changes = new Store(0);
export const isVisible = new Store(!document.hidden);
document.addEventListener("visibilitychange", () => isVisible.set(!document.hidden));

/** Asks again for everything that is shown. */
export function refresh(): void {
  changes.set(changes.value + 1);
}

export interface Polled<Data> {
  readonly data?: Data;
  readonly error?: Error;
}

/** Loads what `key` stands for, and again every so often while the tab is visible; with `everyMs` 0, once. */
export function usePolled<Data>(
  key: string,
  everyMs: number,
  load: (signal: AbortSignal) => Promise<Data>,
): Polled<Data> {
  const [state, setState] = useState<Polled<Data> & { key?: string }>({});
  const change = useStore(changes);
  const isResting = !useStore(isVisible) && everyMs > 0 && state.key === key;

  useEffect(() => {
    if (isResting) return;
    const leaving = new AbortController();
    let timer: number | undefined;

    async function poll(): Promise<void> {
      const start = performance.now();
      let pause = everyMs;
      try {
        const data = await load(leaving.signal);
        if (leaving.signal.aborted) return;
        setState({ key, data });
        if (pause > 0) pause = Math.max(pause, Math.min(MAX_REST_MS, REST_FACTOR * (performance.now() - start)));
      } catch (error) {
        if (leaving.signal.aborted) return;
        const mayPass = !(error instanceof Problem) || error.mayPass;
        // While the broker is away, what it last said stays on the page.
        setState((last) => (mayPass && last.key === key && last.data ? last : { key, error: error as Error }));
        if (mayPass) pause = RETRY_MS;
        else if (error.status !== 404) pause = 0;
      }
      if (pause > 0) timer = setTimeout(poll, pause);
    }

    void poll();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [key, everyMs, change, isResting]);

  return state.key === key ? state : {};
}
