import type { VehicleDescription } from '../protocol/catalogue';
import { MS_US } from '../time/units';
import { type CanFrame, readRawValue } from './can-frame';
import { CarModel, type CarSetup } from './car-model';
import { CHASSIS_FRAMES } from './chassis-frames';
import type { Circuit } from './circuit';
import { generateIncidents, type Incident } from './incidents';
import { STEP_S, STEPS_PER_SECOND } from './math';
import { POWER_FRAMES } from './power-frames';
import { createSeededRandom, type Random, sampleNoise, sampleUniform } from './random';
import type { PublishSample } from './simulated-sample';

export interface VehicleSetup extends CarSetup {
  id: string;
  /** How far the car's clock is ahead of the ingest clock. */
  clockAheadUs: number;
}

export const CAN_FRAMES = [...CHASSIS_FRAMES, ...POWER_FRAMES];

export const VEHICLE_DESCRIPTION: VehicleDescription = {
  layout: 'demo',
  signals: CAN_FRAMES.flatMap(({ channels }) =>
    channels.map(({ name, unit, states }) => ({ name, unit, states: states && [...states.entries()] })),
  ),
};

/** The maximum delay from a step to the ingestion of its frames. */
export const MAX_LAG_US = 20 * MS_US;
const MIN_LAG_US = 12 * MS_US;
/** The spacing between consecutive frames on the CAN bus, and at the ingest server. */
const BUS_SLOT_US = 110;
const INGEST_SLOT_US = 15;
const JITTER_US = 120;
const LATE_UPLOAD_STEPS = 10 * STEPS_PER_SECOND;

/** The raw values of a frame, with its timestamp on the car's clock. */
interface SampledFrame {
  frame: CanFrame;
  carUs: number;
  rawValues: number[];
}

/** A car model with its sensors, radio link and scheduled incidents. */
export class SimulatedVehicle {
  private readonly car: CarModel;
  private readonly random: Random;
  private readonly incidents: Generator<Incident, never>;
  private incident: Incident;
  private incidentEndS: number | undefined;
  /** Frames that will be uploaded late, keyed by the index of the step that sends them. */
  private readonly delayedFrames = new Map<number, SampledFrame[]>();

  constructor(
    private readonly setup: VehicleSetup,
    circuit: Circuit,
    seed: number,
    index: number,
  ) {
    this.car = new CarModel(circuit, createSeededRandom(seed, 3 * index), setup);
    this.random = createSeededRandom(seed, 3 * index + 1);
    this.incidents = generateIncidents(createSeededRandom(seed, 3 * index + 2));
    this.incident = this.incidents.next().value;
  }

  /** Simulates step `stepIndex`, which occurs at `ingestUs`, and publishes the frames that the radio delivers in it. */
  step(stepIndex: number, ingestUs: number, publish: PublishSample): void {
    const incidentKind = this.advanceIncident(stepIndex * STEP_S);
    this.car.pack.isOverheating = incidentKind === 'hot cell';
    if (incidentKind === 'power overshoot') this.car.drivetrain.isOvershootArmed = true;
    if (incidentKind === 'inverter trip') this.car.drivetrain.isTripArmed = true;
    this.car.step();

    const deliveredFrames = this.delayedFrames.get(stepIndex) ?? [];
    this.delayedFrames.delete(stepIndex);
    if (incidentKind === 'late upload')
      this.delayedFrames.set(stepIndex + LATE_UPLOAD_STEPS, this.sampleFrames(stepIndex, ingestUs));
    else if (incidentKind !== 'radio dropout') deliveredFrames.push(...this.sampleFrames(stepIndex, ingestUs));

    const arrivalUs = ingestUs + Math.round(sampleUniform(this.random, MIN_LAG_US, MAX_LAG_US - 2 * MS_US));
    for (const [index, sampledFrame] of deliveredFrames.entries())
      this.publishFrame(sampledFrame, arrivalUs + index * INGEST_SLOT_US, publish);
  }

  /**
   * Returns the kind of the incident that is active at `timeS`. Each incident is active for at least one step, however
   * short it is.
   */
  private advanceIncident(timeS: number): Incident['kind'] | undefined {
    const { kind, startS, durationS } = this.incident;
    if (this.incidentEndS === undefined) {
      // The aerial is at the start line, so radio incidents do not start there and every lap's end is received.
      if (timeS < startS || (this.car.isNearStartLine && (kind === 'radio dropout' || kind === 'late upload')))
        return undefined;
      this.incidentEndS = timeS + durationS;
    }
    if (timeS >= this.incidentEndS) {
      this.incident = this.incidents.next().value;
      this.incidentEndS = undefined;
    }
    return kind;
  }

  private sampleFrames(stepIndex: number, ingestUs: number): SampledFrame[] {
    const sampledFrames: SampledFrame[] = [];
    CAN_FRAMES.forEach((frame, index) => {
      if ((stepIndex + (frame.phase ?? index * 7)) % (STEPS_PER_SECOND / frame.rateHz) !== 0) return;
      const delayUs = index * BUS_SLOT_US + Math.round(JITTER_US * sampleNoise(this.random));
      const rawValues = frame.channels.map((channel) => readRawValue(channel, this.car, this.random));
      sampledFrames.push({ frame, carUs: ingestUs + this.setup.clockAheadUs + delayUs, rawValues });
    });
    return sampledFrames;
  }

  private publishFrame({ frame, carUs, rawValues }: SampledFrame, ingestUs: number, publish: PublishSample): void {
    const vehicle = this.setup.id;
    frame.channels.forEach(({ name, countsPerUnit }, channelIndex) => {
      const rawValue = rawValues[channelIndex]!;
      publish({ vehicle, name, carUs, ingestUs, value: rawValue / countsPerUnit, rawValue, channelIndex });
    });
  }
}
