/**
 * A panel's definition owns its settings. Unknown keys are preserved, since they may belong to another panel kind or a
 * later release.
 */
import * as v from 'valibot';
import type { PanelDefinition } from '../../extension-api/panel-definition';
import type { Panel } from '../../workspace/schema';

type Settings = Panel['settings'];

/** Returns `saved` without the keys whose values fail the schema of `definition`. */
export function omitInvalidSettings(definition: PanelDefinition, saved: Settings): Settings {
  const invalidKeys = v.safeParse(definition.settings, saved).issues?.map((issue) => issue.path?.[0].key) ?? [];
  if (invalidKeys.includes(undefined)) return {};
  return Object.fromEntries(Object.entries(saved).filter(([key]) => !invalidKeys.includes(key)));
}

/** Returns `edited` plus the keys of `saved` that the schema of `definition` does not know. */
export function mergeEditedSettings(definition: PanelDefinition, saved: Settings, edited: Settings): Settings {
  const knownSettings = v.parse(definition.settings, saved);
  return {
    ...Object.fromEntries(Object.entries(saved).filter(([key]) => !Object.hasOwn(knownSettings, key))),
    ...edited,
  };
}
