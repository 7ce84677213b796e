import type { LucideIcon } from 'lucide-react';
import { type ComponentType, useMemo } from 'react';
import * as v from 'valibot';
import type { Trace } from '../rendering/traces/traces';
import type { Panel } from '../workspace/schema';

export interface PanelProps<Settings> {
  panel: Panel;
  settings: Settings;
  /** The traces that `panel.signals` selects. The array keeps its identity until its contents change. */
  traces: readonly Trace[];
}

export interface EditorProps<Settings> extends PanelProps<Settings> {
  onChange(settings: Settings): void;
}

/** Describes a kind of panel. `id` is stored in layouts as `kind`, so it must never change. */
interface TypedPanelDefinition<Settings> {
  id: string;
  label: string;
  icon: LucideIcon;
  /** The size of a new panel, in grid cells. */
  size: { w: number; h: number };
  /** The schema must give every setting a default, so that `{}` is valid. */
  settings: v.GenericSchema<unknown, Settings>;
  /** Patterns in `settings` that must be subscribed to, in addition to `panel.signals`. */
  getExtraPatterns?(settings: Settings): string[];
  /** True if the panel has content even when `panel.signals` is empty. */
  needsNoSignals?: boolean;
  /** With `needsNoSignals`: true if the panel can show signals too. */
  takesSignals?: boolean;
  /** The most signals that the panel draws at once. Undefined if it draws all that it has. */
  maxSignals?: number;
  /** `View` and `Editor` may be `lazy`, which keeps them out of the first load. */
  View: ComponentType<PanelProps<Settings>>;
  Editor?: ComponentType<EditorProps<Settings>>;
}

type StoredSettings = Panel['settings'];

/** A definition that accepts settings as they are stored, and validates them before its components receive them. */
export type PanelDefinition = TypedPanelDefinition<StoredSettings>;

/** Whether a signal that is added to `panel` would be drawn. `definition` is undefined if its kind is unknown. */
export function canShowAnotherSignal(panel: Panel, definition: PanelDefinition | undefined): boolean {
  if (!definition || (definition.needsNoSignals && !definition.takesSignals)) return false;
  return panel.signals.length < (definition.maxSignals ?? Number.POSITIVE_INFINITY);
}

export function definePanel<Settings extends StoredSettings>(
  definition: TypedPanelDefinition<Settings>,
): PanelDefinition {
  const { settings: schema, getExtraPatterns, View, Editor } = definition;
  const useSettings = (storedSettings: StoredSettings) =>
    useMemo(() => v.parse(schema, storedSettings), [storedSettings]);
  return {
    ...definition,
    getExtraPatterns(storedSettings) {
      const parsed = v.safeParse(schema, storedSettings);
      return parsed.success && getExtraPatterns ? getExtraPatterns(parsed.output) : [];
    },
    View: function ValidatedView(props) {
      return <View {...props} settings={useSettings(props.settings)} />;
    },
    Editor:
      Editor &&
      function ValidatedEditor(props) {
        return <Editor {...props} settings={useSettings(props.settings)} />;
      },
  };
}
