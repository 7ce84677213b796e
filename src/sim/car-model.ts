import { BatteryPack } from './battery-pack';
import { computeResistanceN, FULL_BRAKE_N, GEAR_RATIO, MASS_KG, WHEEL_RADIUS_M } from './car-parameters';
import type { Circuit, TrackPoint } from './circuit';
import { Driver, PIT_BOX_BEFORE_LINE_M } from './driver';
import { Drivetrain, NEWTONS_PER_NM } from './drivetrain';
import { STEP_S, stepLowPass, stepRandomWalk } from './math';
import type { Random } from './random';
import { type CarMotion, CORNERS, Wheel } from './wheel';

export const CAR_STATES = ['Low voltage', 'Precharge', 'Ready', 'Driving', 'Pit lane', 'Fault'] as const;
type CarState = (typeof CAR_STATES)[number];

/** A lap that starts with less charge than this ends in the pits. */
const PIT_STOP_CHARGE_THRESHOLD = 0.25;
const PIT_STOP_TIMES_S = { precharge: 14, ready: 18, leave: 20 };

export interface CarSetup {
  /** The friction coefficient that the driver uses, which determines the lap time. */
  friction: number;
  /** The distance before the start line at which the out lap begins. */
  startBeforeLineM: number;
}

/** A point mass constrained to the racing line. Every sensor value is derived from the driver's pedal inputs. */
export class CarModel implements CarMotion {
  speedMps = 11;
  forwardMps2 = 0;
  leftMps2 = 0;
  yawRadPerS = 0;
  motorForceN = 0;
  discBrakeN = 0;
  /** 0 is the out lap. */
  lap = 0;
  lapDistanceM: number;
  lapTimeS = 0;
  lastLapS = 0;
  lapStartWh = 0;
  odometerM = 0;
  uptimeS = 0;
  /** The voltage on the inverter's side of the contactors. */
  dcLinkV = 0;
  trackPoint: TrackPoint;
  /** The slowly varying GPS position error. */
  readonly gpsDrift = { east: 0, north: 0 };
  readonly driver: Driver;
  readonly pack: BatteryPack;
  readonly drivetrain = new Drivetrain();
  readonly wheels = CORNERS.map((corner) => new Wheel(corner));
  /** Whether this is an in lap: one that ends with a pit stop. */
  private isInLap = false;
  private stoppedS = 0;

  constructor(
    private readonly circuit: Circuit,
    private readonly random: Random,
    setup: CarSetup,
  ) {
    this.lapDistanceM = circuit.lengthM - setup.startBeforeLineM;
    this.trackPoint = circuit.getPointAt(this.lapDistanceM);
    this.driver = new Driver(circuit, random, setup.friction);
    this.pack = new BatteryPack(random);
    this.driver.planLap(false);
  }

  get state(): CarState {
    if (this.stoppedS > PIT_STOP_TIMES_S.ready) return 'Ready';
    if (this.stoppedS > PIT_STOP_TIMES_S.precharge) return 'Precharge';
    if (this.stoppedS > 0) return 'Low voltage';
    if (this.drivetrain.faults) return 'Fault';
    return this.isInLap && this.circuit.lengthM - this.lapDistanceM < 3 * PIT_BOX_BEFORE_LINE_M
      ? 'Pit lane'
      : 'Driving';
  }

  get isNearStartLine(): boolean {
    return this.lapDistanceM < 30 || this.lapDistanceM > this.circuit.lengthM - 150;
  }

  get areContactorsClosed(): boolean {
    return this.stoppedS === 0 || this.stoppedS > PIT_STOP_TIMES_S.ready;
  }

  step(): void {
    const { driver, drivetrain, pack } = this;
    driver.step(
      this.lapDistanceM,
      this.speedMps,
      this.trackPoint.curvaturePerM,
      drivetrain.fullThrottleNm * NEWTONS_PER_NM,
    );
    const brakingN = driver.brake * FULL_BRAKE_N;
    const axleMps = (this.wheels[2]!.speedMps + this.wheels[3]!.speedMps) / 2;
    drivetrain.step((axleMps * GEAR_RATIO) / WHEEL_RADIUS_M, driver.throttle, brakingN, this.speedMps);
    pack.step(this.areContactorsClosed ? drivetrain.powerW : 0);
    this.motorForceN = drivetrain.torqueNm * NEWTONS_PER_NM;
    this.discBrakeN = Math.max(0, brakingN + Math.min(0, this.motorForceN));
    this.stepMotion();
    for (const wheel of this.wheels) wheel.step(this);
    if (this.isInLap && this.speedMps === 0) this.stepPitStop();

    if (this.areContactorsClosed) this.dcLinkV = pack.volts;
    else this.dcLinkV = stepLowPass(this.dcLinkV, this.state === 'Precharge' ? pack.volts : 0, 0.8);
    this.gpsDrift.east = stepRandomWalk(this.gpsDrift.east, this.random, 40);
    this.gpsDrift.north = stepRandomWalk(this.gpsDrift.north, this.random, 40);
    this.uptimeS += STEP_S;
  }

  private stepMotion(): void {
    const netN = this.motorForceN - this.discBrakeN - computeResistanceN(this.speedMps);
    const speedMps = Math.max(0, this.speedMps + (netN / MASS_KG) * STEP_S);
    this.forwardMps2 = (speedMps - this.speedMps) / STEP_S;
    this.speedMps = speedMps;
    this.odometerM += speedMps * STEP_S;
    this.lapDistanceM += speedMps * STEP_S;
    this.lapTimeS += STEP_S;
    if (this.lapDistanceM >= this.circuit.lengthM) this.completeLap();
    this.trackPoint = this.circuit.getPointAt(this.lapDistanceM);
    this.yawRadPerS = speedMps * (this.trackPoint.curvaturePerM + 0.0005 * this.driver.steeringCorrection);
    this.leftMps2 = speedMps * this.yawRadPerS;
  }

  private completeLap(): void {
    this.lapDistanceM -= this.circuit.lengthM;
    const sinceLineS = this.lapDistanceM / this.speedMps;
    if (this.lap > 0) this.lastLapS = this.lapTimeS - sinceLineS;
    this.lapTimeS = sinceLineS;
    this.lap++;
    this.lapStartWh = this.pack.usedWh;
    this.isInLap = this.pack.charge < PIT_STOP_CHARGE_THRESHOLD;
    this.driver.planLap(this.isInLap);
  }

  private stepPitStop(): void {
    const previousState = this.state;
    this.stoppedS += STEP_S;
    if (previousState === 'Low voltage' && this.state === 'Precharge') this.pack.replacePack();
    if (this.stoppedS < PIT_STOP_TIMES_S.leave) return;
    this.stoppedS = 0;
    this.isInLap = false;
    this.driver.planLap(false);
  }
}
