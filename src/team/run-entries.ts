import * as v from 'valibot';
import { RUN_TEXT_LIMITS, RunEditSchema } from '../protocol/history';

const TimeUsSchema = v.pipe(v.number(), v.safeInteger());

/** `isRemoved` is set once the run has been deleted, or merged into another. */
export const RunExtentSchema = v.object({ endUs: TimeUsSchema, isFinal: v.boolean(), isRemoved: v.boolean() });

/** `signature` proves that a relay with the team's token made the deletion, since cars can also publish to the broker. */
export const RunDeletionSchema = v.object({ fromUs: TimeUsSchema, toUs: TimeUsSchema, signature: v.string() });

/** The fields of the `runs` document. Each key also has the run's id. */
export const RUN_ENTRY_SCHEMAS = {
  ...Object.fromEntries(
    Object.entries(RUN_TEXT_LIMITS).map(([field, maxLength]) => [field, v.pipe(v.string(), v.maxLength(maxLength))]),
  ),
  bestLapUs: TimeUsSchema,
  lastEdit: RunEditSchema,
  extent: RunExtentSchema,
  deletion: RunDeletionSchema,
};
