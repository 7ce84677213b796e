/** The lap settings, math channels and alarm rules that a recording carries. The stored keys must not change. */
import * as v from 'valibot';
import { AnalysisConfigSchema } from '../../analysis/definitions';

/** The name of the definitions in a recording's persisted state. */
export const DEFINITIONS_STATE_NAME = 'definitions';

const StoredDefinitionsSchema = v.object({ version: v.literal(1), ...AnalysisConfigSchema.entries });

export type Definitions = v.InferOutput<typeof AnalysisConfigSchema>;

export function toStoredDefinitions({ channels, alarms, laps }: Definitions) {
  return { version: 1, channels, alarms, laps } satisfies v.InferOutput<typeof StoredDefinitionsSchema>;
}

/** Returns undefined if `stored` is missing, invalid or of another version. */
export function fromStoredDefinitions(stored: unknown): Definitions | undefined {
  const { success, output } = v.safeParse(StoredDefinitionsSchema, stored);
  return success ? { channels: output.channels, alarms: output.alarms, laps: output.laps } : undefined;
}

/** Returns `layout` with the `recorded` definitions, each of which replaces one with the same name or id. */
export function applyRecordedDefinitions<Layout extends Definitions>(
  layout: Layout,
  recorded: Definitions | undefined,
): Layout {
  if (!recorded) return layout;
  const channelNames = new Set(recorded.channels.map(({ name }) => name));
  const ruleIds = new Set(recorded.alarms.map(({ id }) => id));
  const ruleNames = new Set(recorded.alarms.map(({ name }) => name));
  return {
    ...layout,
    channels: [...recorded.channels, ...layout.channels.filter(({ name }) => !channelNames.has(name))],
    alarms: [...recorded.alarms, ...layout.alarms.filter(({ id, name }) => !ruleIds.has(id) && !ruleNames.has(name))],
    laps: recorded.laps ?? layout.laps,
  };
}
