import { shiftClockState } from '../../../series/shift-clock-state';
import { shiftSpan } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import { MAX_HISTORY_US } from '../../session/retention';
import type { Session } from '../../session/session';

const MAX_STEPS = 20;

/**
 * Moves everything on a session's shared axis when the server's clock steps. Samples and analysis results are in
 * vehicle time, so for them only each vehicle's offset changes.
 */
export class ServerClockFollower {
  /** The sum of the steps that have been applied. */
  stepUs = 0;
  /** Each marker's time when it first appeared, without the steps up to then. */
  private readonly markerOriginsUs = new Map<string, number>();

  constructor(private readonly session: Session) {}

  /** Call it with each status. `stepUs` is the sum of the steps, and `nowUs` includes it. */
  update(stepUs: number, nowUs: number): void {
    if (stepUs !== this.stepUs) {
      this.shiftTelemetry(stepUs - this.stepUs, nowUs);
      this.shiftView(stepUs - this.stepUs, nowUs);
      this.stepUs = stepUs;
    }
    for (const { id, atUs } of this.session.view.getState().markers)
      if (!this.markerOriginsUs.has(id)) this.markerOriginsUs.set(id, atUs - stepUs);
  }

  private shiftTelemetry(deltaUs: number, nowUs: number): void {
    const { telemetry } = this.session;
    const { vehicles, catalogues } = telemetry.getState();
    for (const vehicle of vehicles.values()) {
      vehicle.clock = shiftClockState(vehicle.clock, deltaUs);
      const earlierSteps = (vehicle.serverClockSteps ?? []).map((step) => ({ ...step, atUs: step.atUs + deltaUs }));
      vehicle.serverClockSteps = [...earlierSteps, { atUs: nowUs, deltaUs }].slice(-MAX_STEPS);
    }
    telemetry.setState({
      vehicles: new Map(vehicles),
      catalogues: new Map(
        [...catalogues].map(([id, catalogue]) => [id, { ...catalogue, fetchedAtUs: catalogue.fetchedAtUs + deltaUs }]),
      ),
    });
  }

  private shiftView(deltaUs: number, nowUs: number): void {
    this.session.view.setState(({ pausedSpan, cursorUs, referenceUs, markers, highlight }) => ({
      pausedSpan: pausedSpan && shiftSpan(pausedSpan, deltaUs),
      highlight: highlight && { ...highlight, ...shiftSpan(highlight, deltaUs) },
      cursorUs: cursorUs && cursorUs + deltaUs,
      referenceUs: referenceUs && referenceUs + deltaUs,
      markers: markers.map((marker) => {
        // Windows share their markers, so another may have moved this one already.
        const originUs = this.markerOriginsUs.get(marker.id) ?? marker.atUs - this.stepUs;
        const atUs = originUs + this.stepUs + deltaUs;
        return atUs > nowUs - MAX_HISTORY_US && atUs < nowUs + SECOND_US ? { ...marker, atUs } : marker;
      }),
    }));
  }
}
