import * as v from 'valibot';
import { AnalysisConfigSchema, createArraySchema } from '../analysis/definitions';
import { findPatternError } from '../protocol/glob';
import { TRACE_COLOURS } from './trace-colours';

export const LAYOUT_VERSION = 1;
/** The number of grid cells in a page's width, and in one screen's height. */
export const GRID_SIZE = 24;

export const MAX_PANEL_Y = 50 * GRID_SIZE;
export const MAX_PAGE_COUNT = 50;

export const TextSchema = v.pipe(v.string(), v.maxLength(256));
export const NumberSchema = v.pipe(v.number(), v.finite());
export const PatternSchema = v.pipe(
  TextSchema,
  v.check(
    (pattern) => !findPatternError([pattern]),
    ({ input }) => findPatternError([input])!.message,
  ),
);
export const RangeSchema = v.object({ min: NumberSchema, max: NumberSchema });

const createIntegerSchema = (min: number, max: number) =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));
export const createCountSchema = (max: number) => createIntegerSchema(1, max);

const PanelSchema = v.object({
  id: TextSchema,
  kind: TextSchema,
  title: TextSchema,
  x: createIntegerSchema(0, GRID_SIZE - 1),
  y: createIntegerSchema(0, MAX_PANEL_Y),
  w: createIntegerSchema(1, GRID_SIZE),
  h: createIntegerSchema(1, 4 * GRID_SIZE),
  /** Signal names and glob patterns. */
  signals: createArraySchema(PatternSchema, 512),
  /** All followed vehicles, the one selected in the toolbar, or a list of ids. */
  vehicles: v.union([v.picklist(['all', 'chosen']), createArraySchema(TextSchema, 64)]),
  /** Validated by the settings schema of the panel's definition. */
  settings: v.record(v.string(), v.unknown()),
});

export const PageSchema = v.object({
  id: TextSchema,
  name: TextSchema,
  /** Whether the panels are tiled evenly. It becomes false when the user moves or resizes one. */
  isTiled: v.boolean(),
  /** A page that is not saved, such as that of an opened log. */
  isTemporary: v.optional(v.boolean()),
  /** A page that stays in this browser while the rest of the layout is the team's. */
  isPrivate: v.optional(v.boolean()),
  panels: createArraySchema(PanelSchema, 200),
});

/** The display style of the signals that match `pattern`. A later rule overrides the fields that it sets. */
const StyleRuleSchema = v.object({
  pattern: PatternSchema,
  label: v.optional(TextSchema),
  /** The unit of the samples, and of every stored range and limit. */
  unit: v.optional(TextSchema),
  /** Values are shown in the one of these to which `unit` can be converted. Those of all matching rules apply. */
  displayUnits: v.optional(createArraySchema(TextSchema, 32)),
  decimals: v.optional(createIntegerSchema(0, 10)),
  colour: v.optional(v.picklist(TRACE_COLOURS)),
  range: v.optional(RangeSchema),
  states: v.optional(createArraySchema(v.tuple([NumberSchema, TextSchema]), 256)),
  /** The names of a fault word's bits, from bit 0. */
  bits: v.optional(createArraySchema(TextSchema, 53)),
});

export const LayoutSchema = v.object({
  version: v.literal(LAYOUT_VERSION),
  pages: v.pipe(createArraySchema(PageSchema, MAX_PAGE_COUNT), v.minLength(1)),
  /** Patterns to subscribe to even if no panel shows them. */
  signals: createArraySchema(PatternSchema, 512),
  styles: createArraySchema(StyleRuleSchema, 5000),
  ...AnalysisConfigSchema.entries,
});

export type Layout = v.InferOutput<typeof LayoutSchema>;
export type Page = v.InferOutput<typeof PageSchema>;
export type Panel = v.InferOutput<typeof PanelSchema>;
export type StyleRule = v.InferOutput<typeof StyleRuleSchema>;
