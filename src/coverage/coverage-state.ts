import type { CoverageKind } from './types';

/**
 * The state of a range. Three states are internal. `suspected-drop` was received live, but the server may have dropped
 * samples in it; it is reported as `pending`. `unavailable` is reported as `lost`, but is retried periodically in case
 * another replica has it. `expired` is reported as `lost`: it left the server's window before any response covered it.
 */
export type CoverageState = 'live' | 'backfilled' | 'pending' | 'suspected-drop' | 'unavailable' | 'expired' | 'lost';

export const KIND_BY_STATE: Record<CoverageState, CoverageKind> = {
  live: 'live',
  backfilled: 'backfilled',
  pending: 'pending',
  'suspected-drop': 'pending',
  unavailable: 'lost',
  expired: 'lost',
  lost: 'lost',
};

export type OptionalState = CoverageState | undefined;
export const isComplete = (state: OptionalState): boolean => state === 'live' || state === 'backfilled';
export const isPending = (state: OptionalState): boolean => state === 'pending';
export const isExpired = (state: OptionalState): boolean => state === 'expired';
export const isUnavailable = (state: OptionalState): boolean => state === 'unavailable';
export const isLost = (state: OptionalState): boolean => state !== undefined && KIND_BY_STATE[state] === 'lost';
export const needsBackfill = (state: OptionalState): boolean => isPending(state) || state === 'suspected-drop';
export const isRequestable = (state: OptionalState): boolean => needsBackfill(state) || isUnavailable(state);
