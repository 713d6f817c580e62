/** About 100 bytes as JSON. */
export interface Job {
  readonly n: number;
  readonly to: string;
  readonly template: string;
  readonly locale: string;
}

export interface Place {
  /** The checkout or the folder of packages that the library is loaded from. */
  readonly home: string;
  readonly port: number;
  readonly name: string;
}

/** One new queue, as a library gives it to a Node program. */
export interface JobQueue {
  /** Resolves when the server has confirmed the job. */
  add(job: Job): Promise<unknown>;
  /** The library's call for many at once, if it has one. */
  addBulk?(jobs: Job[]): Promise<unknown>;
  /** Starts a worker that completes each job once `handle` has seen it. */
  process(concurrency: number, handle: (job: Job) => void): Promise<void>;
  /** Stops the worker, removes the queue and hangs up. Resolves to whether any job was left uncompleted. */
  finish(): Promise<boolean>;
}

export type Library = (place: Place) => Promise<JobQueue>;

export const HOST = "127.0.0.1";
