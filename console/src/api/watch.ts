import { type Input, prepare } from "./call.ts";
import { Problem, request } from "./http.ts";

interface Watcher<Data> {
  opened(): void;
  received(events: Data[]): void;
}

/** Follows a topic until the signal or the broker ends it. `EventSource` would not say why the broker refuses. */
export async function watchTopic<Data>(
  fields: Input<"topics.watch">,
  signal: AbortSignal,
  watcher: Watcher<Data>,
): Promise<never> {
  const { method, url } = prepare("topics.watch", fields);
  const { body } = await request(method, url, { signal });
  const reader = (body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
  watcher.opened();

  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const blocks = (unfinished + read.value).split("\n\n");
    unfinished = blocks.pop() ?? "";
    const events: Data[] = [];
    for (const lines of blocks.map((block) => block.split("\n"))) {
      const data = lines.find((line) => line.startsWith("data: "))?.slice("data: ".length);
      if (data === undefined) continue;
      const parsed = JSON.parse(data);
      if (lines.includes("event: end")) throw new Problem(parsed.status, parsed.detail);
      events.push(parsed);
    }
    watcher.received(events);
  }
  throw new Problem(0, "The broker ended the stream.");
}
