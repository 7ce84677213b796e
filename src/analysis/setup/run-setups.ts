/** Places runs' set-up notes on a vehicle's clock, in the same way on the page and in the relay. */
import type { Run } from '../../protocol/history';
import { MS_US, SECOND_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import { type SetupPeriod, SetupTimeline } from './setup-timeline';

/** A run starts when its first sample arrives, which is after that sample's own time. */
const MAX_LATENCY_US = 5 * SECOND_US;
/** A smaller change of the clock offset does not move the periods, so that jitter recomputes nothing. */
const OFFSET_TOLERANCE_US = 250 * MS_US;

/** A period on the shared axis. */
export interface RunSetup extends SetupPeriod {
  vehicle: string;
  /** Set if a relay stores the notes. */
  runId?: string;
}

export function toRunSetups(runs: readonly Run[]): RunSetup[] {
  const endsUs = new Map<string, number>();
  return runs
    .toSorted((a, b) => a.fromUs - b.fromUs)
    .map(({ id, vehicle, fromUs, toUs, setupNotes }) => {
      const startUs = Math.min(fromUs, Math.max(fromUs - MAX_LATENCY_US, endsUs.get(vehicle) ?? 0));
      endsUs.set(vehicle, toUs);
      return { vehicle, runId: id, fromUs: startUs, notes: setupNotes };
    });
}

/** Maintains the timeline of one vehicle. */
export class SetupTracker {
  private timeline = new SetupTimeline();
  private offsetUs = 0;
  private setups: readonly RunSetup[] | undefined;

  constructor(
    private readonly vehicle: string,
    private readonly isLive: boolean,
  ) {}

  /** `setups` are sorted. `offsetUs` is their time minus vehicle time. The result keeps its identity until it changes. */
  getTimeline(setups: readonly RunSetup[] | undefined, offsetUs: number): SetupTimeline {
    const hasMoved = Math.abs(offsetUs - this.offsetUs) > OFFSET_TOLERANCE_US;
    if (!hasMoved && setups === this.setups) return this.timeline;
    if (hasMoved) this.offsetUs = offsetUs;
    this.setups = setups;
    const periods = setups
      ?.filter(({ vehicle }) => vehicle === this.vehicle)
      .map(({ fromUs, notes }) => ({ fromUs: fromUs - this.offsetUs, notes }));
    if (!isEqual(periods, this.timeline.periods)) this.timeline = new SetupTimeline(periods, this.isLive);
    return this.timeline;
  }
}
