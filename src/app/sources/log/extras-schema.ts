/** The schema of the metadata that the page stores in the `extras` of a `.pitwall` file. */
import * as v from 'valibot';

const FiniteSchema = v.pipe(v.number(), v.finite());
const IntegerSchema = v.pipe(v.number(), v.safeInteger());

const SpanSchema = v.object({
  fromUs: FiniteSchema,
  toUs: FiniteSchema,
  kind: v.picklist(['live', 'refilled', 'silent', 'lost']),
  uncertain: v.optional(v.literal(true)),
});

const ClockSchema = v.object({
  offsetUs: FiniteSchema,
  runs: v.array(
    v.object({
      id: IntegerSchema,
      shiftUs: IntegerSchema,
      delayUs: FiniteSchema,
      firstIngestUs: FiniteSchema,
      lastIngestUs: FiniteSchema,
    }),
  ),
});

const DescriptionSchema = v.object({
  signals: v.optional(
    v.array(
      v.object({
        name: v.string(),
        unit: v.optional(v.string()),
        states: v.optional(v.array(v.tuple([v.number(), v.string()]))),
      }),
    ),
  ),
  lapMarksUs: v.optional(v.array(FiniteSchema)),
  lapMarkDetails: v.optional(
    v.array(v.object({ startedLap: v.optional(FiniteSchema), endedLapUs: v.optional(FiniteSchema) })),
  ),
  layout: v.optional(v.string()),
});

export const StoredExtrasSchema = v.object({
  version: v.literal(1),
  clocks: v.array(v.tuple([v.string(), ClockSchema])),
  descriptions: v.array(v.tuple([v.string(), DescriptionSchema])),
  coverage: v.array(v.object({ vehicle: v.string(), pattern: v.string(), spans: v.array(SpanSchema) })),
  kept: v.record(v.string(), v.unknown()),
});
