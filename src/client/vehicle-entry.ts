import type { CoverageTracker } from '../coverage/coverage-tracker';
import type { BackfillScheduler } from './backfill/backfill-scheduler';
import type { SilenceChecker } from './servers/mapache/silence-checker';
import type { VehicleSubscription } from './vehicle-subscription';

export interface VehicleEntry {
  vehicle: VehicleSubscription;
  scheduler: BackfillScheduler;
  silenceChecker: SilenceChecker | undefined;
}

export function listTrackers(entries: ReadonlyMap<string, VehicleEntry>): [VehicleSubscription, CoverageTracker][] {
  return [...entries.values()].flatMap(({ vehicle }) =>
    vehicle.trackers.map((tracker): [VehicleSubscription, CoverageTracker] => [vehicle, tracker]),
  );
}
