import { BenchError } from "../run/tools.ts";
import { makeQueues } from "./many-queues.ts";
import type { Case, Scene } from "./scene.ts";

const MESSAGES = 1_000_000;
const MATCHES_NOTHING = encodeURIComponent("colour = 'none'");

/** Times pages of the HTTP API. The restart empties the broker's cache, so messages are read back from their files. */
export const PAGES: Case = {
  async run(scene) {
    const messages = scene.scaled(MESSAGES);
    await scene.load("backlog", `--size 100 --count ${messages} --produce-only --window 10000`);
    await scene.killAndRestart();
    // The first request also loads the API.
    await scene.expectWaiting("backlog", messages);

    let browseMs = 0;
    let searchMs = 0;
    for (let cursor: string | undefined = ""; cursor !== undefined; ) {
      const plain = await timePage(scene, `queues/backlog/messages?limit=100${cursor}`);
      const search = await timePage(scene, `queues/backlog/messages?selector=${MATCHES_NOTHING}${cursor}`);
      if (plain.count === 0 || search.count > 0) throw new BenchError("a page has the wrong messages");
      browseMs = Math.max(browseMs, plain.ms);
      searchMs = Math.max(searchMs, search.ms);
      cursor = search.cursor;
    }

    const queues = await makeQueues(scene);
    let listMs = 0;
    let listed = 0;
    for (let cursor: string | undefined = ""; cursor !== undefined; ) {
      const page = await timePage(scene, `queues?limit=1000${cursor}`);
      listMs = Math.max(listMs, page.ms);
      listed += page.count;
      cursor = page.cursor;
    }
    if (listed < queues) throw new BenchError(`only ${listed} of ${queues} queues were listed`);
    return { messages, queues, browseMs, searchMs, listMs };
  },
};

async function timePage(scene: Scene, target: string): Promise<{ ms: number; count: number; cursor?: string }> {
  const signal = AbortSignal.timeout(scene.tools.timeoutSeconds * 1000);
  const start = performance.now();
  const response = await fetch(`http://127.0.0.1:${scene.port}/api/v1/${target}`, { signal });
  if (!response.ok) throw new BenchError(`${target} was refused: ${await response.text()}`);
  const { items, next } = (await response.json()) as { items: unknown[]; next: string | null };
  return { ms: performance.now() - start, count: items.length, cursor: next === null ? undefined : `&cursor=${next}` };
}
