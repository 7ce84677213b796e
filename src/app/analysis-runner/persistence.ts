/** Persists each vehicle's alarms, laps and totals in a recording. */

import * as v from 'valibot';
import { joinSnapshot, type SnapshotPart, splitSnapshot } from '../../analysis/stored/snapshot-parts';
import { SECOND_US } from '../../time/units';
import type { StatePart, StatePartFormat } from '../storage/synced-parts';
import { fromStoredAnalysis, type StoredAnalysis, StoredAnalysisSchema, toStoredAnalysis } from './stored-analysis';
import type { VehicleAnalysisSnapshot } from './vehicle-snapshot';
import type { VehicleAnalysisTask } from './vehicle-task';

/** A vehicle's `offsetUs` drifts by far less than this. It changes by more only if its vehicle time has restarted. */
const MAX_OFFSET_DRIFT_US = 2 * SECOND_US;

type ClockOffset = Pick<VehicleAnalysisSnapshot, 'offsetUs'>;

export function serializeSnapshots(
  tasks: Iterable<VehicleAnalysisTask>,
  pendingSnapshots: Iterable<VehicleAnalysisSnapshot>,
  atUs: number,
): StoredAnalysis {
  const taskSnapshots = Array.from(
    tasks,
    ({ vehicle, watchedSinceUs, analysis }): VehicleAnalysisSnapshot => ({
      vehicle: vehicle.id,
      offsetUs: vehicle.clock.offsetUs,
      watchedSinceUs,
      serializedAnalysis: analysis.serialize(),
      atUs,
    }),
  );
  return toStoredAnalysis([...taskSnapshots, ...pendingSnapshots]);
}

/** Returns undefined if `saved` is invalid or has another version. */
export function parseSnapshots(saved: unknown): VehicleAnalysisSnapshot[] | undefined {
  const parsed = v.safeParse(StoredAnalysisSchema, saved);
  return parsed.success ? fromStoredAnalysis(parsed.output) : undefined;
}

interface VehiclePart extends StatePart {
  part: SnapshotPart;
  snapshot: VehicleAnalysisSnapshot;
}

/** Each vehicle's totals, alarm logs and laps are parts, since two tabs may have different cars and different rules. */
export const SNAPSHOT_PARTS: StatePartFormat<VehiclePart> = {
  split: (state) =>
    (parseSnapshots(state) ?? []).flatMap((snapshot) =>
      splitSnapshot(snapshot.serializedAnalysis).map((part) => ({
        key: JSON.stringify([snapshot.vehicle, part.key]),
        version: snapshot.atUs,
        value: part.value,
        part,
        snapshot,
      })),
    ),
  join: (parts) =>
    toStoredAnalysis(
      Array.from(Map.groupBy(parts, ({ snapshot }) => snapshot.vehicle).values(), (vehicleParts) => {
        const newest = vehicleParts.reduce((a, b) => (b.version > a.version ? b : a));
        const validParts = vehicleParts.filter(({ snapshot }) =>
          isSameVehicleTime({ clock: newest.snapshot }, snapshot),
        );
        const serializedAnalysis = joinSnapshot(
          newest.snapshot.serializedAnalysis,
          validParts.map(({ part }) => part),
        );
        return { ...newest.snapshot, serializedAnalysis };
      }),
    ),
};

/**
 * Whether the vehicle's clock offset still matches the snapshot's. A snapshot's times are valid only in the vehicle
 * time in which it was taken.
 */
export function isSameVehicleTime({ clock }: { clock: ClockOffset }, { offsetUs }: ClockOffset): boolean {
  return Math.abs(clock.offsetUs - offsetUs) < MAX_OFFSET_DRIFT_US;
}
