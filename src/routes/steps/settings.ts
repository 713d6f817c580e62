import type { StepSection } from "../../config/routes/route-schema.ts";

export type SettingsOf<Kind extends keyof StepSection> = NonNullable<StepSection[Kind]>;
