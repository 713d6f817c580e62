// Each endpoint's code, and so its libraries, are loaded only by a route that has it.
import type { OutsideSource, OutsideTarget } from "../../config/routes/endpoint-schema.ts";
import type { Prepare, Source, Target } from "./endpoint.ts";

type Loaders<Section, Endpoint> = {
  readonly [Kind in keyof Section]-?: () => Promise<Prepare<NonNullable<Section[Kind]>, Endpoint>>;
};

const SOURCES: Loaders<OutsideSource, Source> = {
  http: async () => (await import("./http/source.ts")).prepareHttpSource,
  files: async () => (await import("./folders/index.ts")).files.source,
  ftp: async () => (await import("./folders/index.ts")).ftp.source,
  sftp: async () => (await import("./folders/index.ts")).sftp.source,
  imap: async () => (await import("./mail/imap.ts")).prepareImap,
  postgres: async () => (await import("./postgres/outbox.ts")).prepareOutbox,
  timer: async () => (await import("./timer.ts")).prepareTimer,
};

const TARGETS: Loaders<OutsideTarget, Target> = {
  http: async () => (await import("./http/target.ts")).prepareHttpTarget,
  postgres: async () => (await import("./postgres/statement.ts")).prepareStatement,
  websub: async () => (await import("./websub/hub.ts")).prepareWebSub,
  files: async () => (await import("./folders/index.ts")).files.target,
  ftp: async () => (await import("./folders/index.ts")).ftp.target,
  sftp: async () => (await import("./folders/index.ts")).sftp.target,
  smtp: async () => (await import("./mail/smtp.ts")).prepareSmtp,
};

export function prepareSource(section: OutsideSource, setting: string): Promise<Source> {
  return prepare(SOURCES, section, setting);
}

export function prepareTarget(section: OutsideTarget, setting: string): Promise<Target> {
  return prepare(TARGETS, section, setting);
}

async function prepare<Section extends object, Endpoint>(
  loaders: Loaders<Section, Endpoint>,
  section: Section,
  setting: string,
): Promise<Endpoint> {
  const kind = Object.keys(section).find((key) => section[key as keyof Section] !== undefined) as keyof Section &
    string;
  const prepareIt = await loaders[kind]();
  return prepareIt(section[kind] as NonNullable<Section[typeof kind]>, `${setting}.${kind}`);
}
