import { selectSegmentIds, selectValues } from '../series/columns';
import { findDistinctIndexes } from '../series/sample-identity';

export interface LogColumns {
  carUs: Float64Array;
  values: Float64Array;
  clockSegments?: Uint16Array;
}

export interface NormalizedColumns extends LogColumns {
  wasSorted: boolean;
  /** The number of duplicates dropped. */
  duplicateCount: number;
}

export function findMinStepUs(carUs: Float64Array): number {
  let minUs = Number.POSITIVE_INFINITY;
  for (let index = 1; index < carUs.length; index++) {
    const stepUs = carUs[index]! - carUs[index - 1]!;
    if (stepUs < minUs) minUs = stepUs;
  }
  return minUs;
}

/** Sorts samples by time and drops duplicates. `minStepUs` is the result of {@link findMinStepUs}. */
export function normalizeColumns({ carUs, values, clockSegments }: LogColumns, minStepUs: number): NormalizedColumns {
  const wasSorted = minStepUs >= 0;
  const indexes = minStepUs > 0 ? undefined : findDistinctIndexes({ timeUs: carUs, values, segmentIds: clockSegments });
  if (!indexes || (wasSorted && indexes.length === carUs.length))
    return { carUs, values, ...(clockSegments && { clockSegments }), wasSorted, duplicateCount: 0 };
  return {
    carUs: selectValues(carUs, indexes),
    values: selectValues(values, indexes),
    ...(clockSegments && { clockSegments: selectSegmentIds(clockSegments, indexes) }),
    wasSorted,
    duplicateCount: carUs.length - indexes.length,
  };
}
