// What the file endpoints need of a folder, wherever it is. Paths are relative to it.

export interface FileFacts {
  readonly sizeBytes: number;
  /** When it last changed, if the server tells. */
  readonly modifiedMs: number | undefined;
}

export interface Folder {
  /** Its connection has gone, so it is of no more use. */
  readonly isLost: boolean;
  /** Of plain files only. */
  names(): Promise<string[]>;
  /** `undefined` if nothing has that path. */
  look(path: string): Promise<FileFacts | undefined>;
  read(name: string): AsyncIterable<Uint8Array>;
  /** Replaces any file of that name, and syncs where that can be asked for. */
  write(name: string, pieces: AsyncIterable<Uint8Array>): Promise<void>;
  /** Replaces any file at `path`. */
  rename(name: string, path: string): Promise<void>;
  remove(name: string): Promise<void>;
  /** If it is missing. */
  makeFolder(path: string): Promise<void>;
  close(): void;
}

export interface Place {
  /** For people. It has no secret in it. */
  readonly label: string;
  /** The signal ends its connection. */
  open(signal: AbortSignal): Promise<Folder>;
  /** Tells of new names, until the function that it returns is called. */
  watch?(onChange: () => void): () => void;
}
