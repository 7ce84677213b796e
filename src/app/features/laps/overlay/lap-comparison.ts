import { interpolateLinear, type LapOverlay, overlayLaps } from '../../../../analysis/laps/overlay';
import type { LapTrace } from '../../../../analysis/results';
import { SECOND_US } from '../../../../time/units';
import type { VehicleData } from '../../../session/telemetry';

/** A lap overlaid on its reference lap, with conversions between session time and the distance axis. */
export class LapComparison {
  readonly overlay: LapOverlay;
  readonly lengthM: number;

  /** Without a reference, the lap is shown alone. */
  constructor(
    private readonly vehicle: VehicleData,
    readonly lap: LapTrace,
    readonly reference: LapTrace | undefined,
    pointCount?: number,
  ) {
    const overlay = overlayLaps(lap, reference ?? { ...lap, signals: [] }, pointCount);
    this.overlay = reference ? overlay : { ...overlay, deltaS: [], latestDeltaS: Number.NaN };
    this.lengthM = overlay.distanceM.at(-1)!;
  }

  /** Returns the lap's position on the distance axis at session time `atUs`, or NaN if that is outside the lap. */
  timeToDistanceM(atUs: number): number {
    const timeUs = atUs - this.vehicle.clock.offsetUs;
    const { elapsedS, startUs } = this.lap;
    return interpolateLinear(elapsedS, this.overlay.lapDistanceM, (timeUs - startUs) / SECOND_US);
  }

  /** Returns how far around the track the lap was after `elapsedS`, from 0 to 1, or NaN if that is unknown. */
  getTrackFraction(elapsedS: number): number {
    const { lap, overlay } = this;
    const isUnknown = lap.gaps?.some(
      ({ fromS, toS, isDistanceKnown }) =>
        elapsedS > fromS && (elapsedS < toS || (!isDistanceKnown && !lap.isFinished)),
    );
    const timeS = lap.isFinished ? Math.min(elapsedS, lap.elapsedS.at(-1)!) : elapsedS;
    const metres = isUnknown ? Number.NaN : interpolateLinear(lap.elapsedS, overlay.lapDistanceM, timeS);
    return metres / (lap.isFinished ? this.completedDistanceM : this.lengthM);
  }

  /** Returns the session time at which the lap reached `metres`, or undefined if it has not. */
  distanceToTimeUs(metres: number): number | undefined {
    const { elapsedS, startUs } = this.lap;
    const timeUs = startUs + interpolateLinear(this.overlay.lapDistanceM, elapsedS, metres) * SECOND_US;
    return Number.isNaN(timeUs) ? undefined : Math.round(timeUs + this.vehicle.clock.offsetUs);
  }

  /** Returns the time since a running lap's last sample, or 0 for a finished lap. */
  getAgeUs(nowUs: number): number {
    const { isFinished, startUs, elapsedS } = this.lap;
    return isFinished ? 0 : nowUs - this.vehicle.clock.offsetUs - startUs - elapsedS.at(-1)! * SECOND_US;
  }

  /** The lap's last position on the distance axis. */
  get completedDistanceM(): number {
    return this.overlay.lapDistanceM.at(-1)!;
  }

  /** Returns the value of one of the overlay's columns at its last point at or before `metres`. */
  getValueAtDistance(column: readonly number[] | undefined, metres: number): number {
    return column?.[Math.floor((metres / this.lengthM) * (this.overlay.distanceM.length - 1))] ?? Number.NaN;
  }
}
