import { constants, watch } from "node:fs";
import { lstat, mkdir, open, readdir, rename, rm, unlink, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { FileFacts, Folder, Place } from "./folder.ts";

export function localPlace(root: string): Place {
  return {
    label: root,
    async open() {
      await mkdir(root, { recursive: true });
      return new LocalFolder(root);
    },
    // Watching only shortens the wait. Where it fails, as on some network drives, the next look finds the file.
    watch(onChange) {
      try {
        const watcher = watch(root, (event) => event === "rename" && onChange()).on("error", () => {});
        return () => watcher.close();
      } catch {
        return () => {};
      }
    },
  };
}

class LocalFolder implements Folder {
  readonly isLost = false;
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  async names(): Promise<string[]> {
    const entries = await readdir(this.#root, { withFileTypes: true });
    return entries.filter((entry) => entry.isFile()).map(({ name }) => name);
  }

  async look(path: string): Promise<FileFacts | undefined> {
    try {
      const { size, mtimeMs } = await lstat(this.#at(path));
      return { sizeBytes: size, modifiedMs: mtimeMs };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw error;
    }
  }

  async *read(name: string): AsyncGenerator<Uint8Array> {
    // It may have been swapped for a link or a pipe since it was listed.
    const file = await open(this.#at(name), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    yield* file.createReadStream();
  }

  async write(name: string, pieces: AsyncIterable<Uint8Array>): Promise<void> {
    await rm(this.#at(name), { force: true });
    const file = await open(this.#at(name), "wx");
    try {
      await writeFile(file, pieces);
      await file.sync();
    } finally {
      await file.close();
    }
  }

  async rename(name: string, path: string): Promise<void> {
    await rename(this.#at(name), this.#at(path));
    for (const folder of new Set([dirname(this.#at(path)), this.#at(".")])) await syncFolder(folder);
  }

  async remove(name: string): Promise<void> {
    await unlink(this.#at(name));
    await syncFolder(this.#root);
  }

  async makeFolder(path: string): Promise<void> {
    await mkdir(this.#at(path), { recursive: true });
  }

  close(): void {}

  #at(path: string): string {
    return resolve(this.#root, path);
  }
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const folder = await open(path, "r");
  try {
    await folder.sync();
  } catch (error) {
    // Some network drives cannot sync a folder.
    if ((error as NodeJS.ErrnoException).code !== "EINVAL") throw error;
  } finally {
    await folder.close();
  }
}
