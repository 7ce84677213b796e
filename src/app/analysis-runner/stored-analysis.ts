/**
 * Each vehicle's analysis state as it is serialized in a recording. The schema's keys are part of the format and must
 * not change.
 */

import * as v from 'valibot';
import type { VehicleAnalysisSnapshot } from './vehicle-snapshot';

const StoredVehicleAnalysisSchema = v.object({
  vehicle: v.string(),
  offsetUs: v.number(),
  watchedSinceUs: v.number(),
  engine: v.string(),
  atUs: v.optional(v.number(), 0),
});

export const StoredAnalysisSchema = v.object({ version: v.literal(1), desks: v.array(StoredVehicleAnalysisSchema) });

type StoredVehicleAnalysis = v.InferOutput<typeof StoredVehicleAnalysisSchema>;
export type StoredAnalysis = v.InferOutput<typeof StoredAnalysisSchema>;

function toStoredVehicleAnalysis(snapshot: VehicleAnalysisSnapshot): StoredVehicleAnalysis {
  return {
    vehicle: snapshot.vehicle,
    offsetUs: snapshot.offsetUs,
    watchedSinceUs: snapshot.watchedSinceUs,
    engine: snapshot.serializedAnalysis,
    atUs: snapshot.atUs,
  };
}

function fromStoredVehicleAnalysis(stored: StoredVehicleAnalysis): VehicleAnalysisSnapshot {
  return {
    vehicle: stored.vehicle,
    offsetUs: stored.offsetUs,
    watchedSinceUs: stored.watchedSinceUs,
    serializedAnalysis: stored.engine,
    atUs: stored.atUs,
  };
}

export function toStoredAnalysis(snapshots: readonly VehicleAnalysisSnapshot[]): StoredAnalysis {
  return { version: 1, desks: snapshots.map(toStoredVehicleAnalysis) };
}

export function fromStoredAnalysis(stored: StoredAnalysis): VehicleAnalysisSnapshot[] {
  return stored.desks.map(fromStoredVehicleAnalysis);
}
