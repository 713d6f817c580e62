import * as z from "zod";
import { download, operation } from "../operation.ts";

export const backup = operation({
  name: "store.backup",
  summary: "stream a backup of every virtual host, as of one sync",
  permission: "broker",
  changes: false,
  input: z.strictObject({}),
  output: download,
  downloadType: "application/octet-stream",
  // Not GET, which a link or a crawler could set off.
  http: { method: "POST", path: "/store/backup" },
  handle: (_input, call) => ({ pieces: call.backup() }),
});

export const storeOperations = [backup];
