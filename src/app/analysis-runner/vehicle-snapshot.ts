/** One vehicle's alarms, laps and totals, as they are saved with a recording. */
export interface VehicleAnalysisSnapshot {
  vehicle: string;
  /** The vehicle's clock offset, which identifies the vehicle time that the snapshot uses. */
  offsetUs: number;
  watchedSinceUs: number;
  /** The result of `VehicleAnalysis.serialize`. */
  serializedAnalysis: string;
  /** When a tab last updated it, on the shared axis. */
  atUs: number;
}
