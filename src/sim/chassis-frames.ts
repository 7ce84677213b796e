import {
  type CanFrame,
  defineAnalogChannel,
  defineEnumChannel,
  defineFrame,
  defineIntegerChannel,
  packBits,
  type SensorChannel,
} from './can-frame';
import { CAR_STATES, type CarModel } from './car-model';
import { AMBIENT_C, GRAVITY_MPS2, WHEELBASE_M } from './car-parameters';
import { toLatitude, toLongitude } from './circuit';
import { CORNERS, FRONT_BRAKE_BIAS, type Wheel } from './wheel';

const KMH_PER_MPS = 3.6;
const DEGREES_PER_RAD = 180 / Math.PI;
const STEERING_RATIO = 5.5;
const CALIPER_N_PER_BAR = 58;
const GPS_DRIFT_M = 0.3;

function defineCornerChannels(
  name: string,
  unit: string,
  resolution: number,
  readValue: (wheel: Wheel) => number,
  maxNoise = 0,
) {
  return CORNERS.map(
    (corner, index): SensorChannel =>
      defineAnalogChannel(
        name.replace('*', corner),
        unit,
        resolution,
        (car) => readValue(car.wheels[index]!),
        maxNoise,
      ),
  );
}

function computeSteeringDegrees(car: CarModel): number {
  const understeerRad = 0.0012 * car.leftMps2;
  const roadWheelRad = WHEELBASE_M * car.trackPoint.curvaturePerM + understeerRad;
  return roadWheelRad * STEERING_RATIO * DEGREES_PER_RAD + car.driver.steeringCorrection * Math.min(1.2, car.speedMps);
}

function computeVerticalG(car: CarModel): number {
  const [frontLeft, frontRight, rearLeft, rearRight] = car.wheels as [Wheel, Wheel, Wheel, Wheel];
  // Pitch, roll and downforce cancel across the diagonals, which leaves the bumps.
  return 1 + 0.06 * (frontLeft.damperMm + rearRight.damperMm - frontRight.damperMm - rearLeft.damperMm);
}

/** Returns a sine wave from -1 to 1 with period `periodS`, for values that are independent of the driving. */
const getSlowOscillation = (car: CarModel, periodS: number) => Math.sin((2 * Math.PI * car.uptimeS) / periodS);

/** Driver inputs, motion, position, the four corners and the telemetry unit. */
export const CHASSIS_FRAMES: CanFrame[] = [
  defineFrame(
    100,
    defineAnalogChannel('ecu_speed', 'km/h', 0.01, (car) => car.speedMps * KMH_PER_MPS),
    defineAnalogChannel('ecu_throttle', '%', 0.1, (car) => car.driver.throttle * 100),
    defineAnalogChannel('ecu_steering_angle', '°', 0.1, computeSteeringDegrees, 0.15),
  ),
  defineFrame(
    100,
    defineAnalogChannel('imu_accel_long', 'g', 0.001, (car) => car.forwardMps2 / GRAVITY_MPS2, 0.04),
    defineAnalogChannel('imu_accel_lat', 'g', 0.001, (car) => car.leftMps2 / GRAVITY_MPS2, 0.05),
    defineAnalogChannel('imu_yaw_rate', '°/s', 0.01, (car) => car.yawRadPerS * DEGREES_PER_RAD, 0.6),
  ),
  defineFrame(
    50,
    defineAnalogChannel(
      'ecu_brake_pressure_front',
      'bar',
      0.1,
      (car) => (car.discBrakeN * FRONT_BRAKE_BIAS) / CALIPER_N_PER_BAR,
    ),
    defineAnalogChannel(
      'ecu_brake_pressure_rear',
      'bar',
      0.1,
      (car) => (car.discBrakeN * (1 - FRONT_BRAKE_BIAS)) / CALIPER_N_PER_BAR,
    ),
  ),
  defineFrame(50, ...defineCornerChannels('wheel_*_speed', 'km/h', 0.01, (wheel) => wheel.speedMps * KMH_PER_MPS)),
  defineFrame(50, ...defineCornerChannels('damper_*_travel', 'mm', 0.01, (wheel) => wheel.damperMm, 0.08)),
  defineFrame(
    50,
    defineIntegerChannel('ecu_lap', (car) => car.lap),
    defineAnalogChannel('ecu_lap_distance', 'm', 0.01, (car) => car.lapDistanceM),
  ),
  defineFrame(
    20,
    defineAnalogChannel('ecu_brake_pedal', '%', 0.1, (car) => car.driver.brake * 100),
    defineAnalogChannel('imu_accel_vert', 'g', 0.001, computeVerticalG, 0.03),
  ),
  defineFrame(
    20,
    defineAnalogChannel(
      'gps_latitude',
      '°',
      1e-7,
      (car) => toLatitude(car.trackPoint.northM + GPS_DRIFT_M * car.gpsDrift.north),
      4e-7,
    ),
    defineAnalogChannel(
      'gps_longitude',
      '°',
      1e-7,
      (car) => toLongitude(car.trackPoint.eastM + GPS_DRIFT_M * car.gpsDrift.east),
      5e-7,
    ),
  ),
  defineFrame(
    10,
    defineAnalogChannel(
      'gps_speed',
      'km/h',
      0.1,
      (car) => car.speedMps * KMH_PER_MPS * (1 + 0.002 * car.gpsDrift.east),
    ),
    defineAnalogChannel('gps_heading', '°', 0.1, (car) => (450 - car.trackPoint.headingRad * DEGREES_PER_RAD) % 360),
  ),
  defineFrame(
    10,
    defineEnumChannel('ecu_state', CAR_STATES, (car) => car.state),
    defineIntegerChannel('ecu_faults', (car) =>
      packBits(car.drivetrain.faults !== 0, car.drivetrain.powerW > 80_000, !car.areContactorsClosed),
    ),
    defineAnalogChannel('ecu_lap_time', 's', 0.001, (car) => car.lapTimeS),
  ),
  defineFrame(5, ...defineCornerChannels('tyre_*_temp', '°C', 0.1, (wheel) => wheel.surfaceC, 0.2)),
  defineFrame(5, ...defineCornerChannels('brake_*_temp', '°C', 0.5, (wheel) => wheel.discC, 0.8)),
  defineFrame(
    2,
    ...defineCornerChannels('tyre_*_temp_inner', '°C', 0.1, (wheel) => wheel.surfaceC - wheel.shoulderOffsetC, 0.2),
  ),
  defineFrame(
    2,
    ...defineCornerChannels('tyre_*_temp_outer', '°C', 0.1, (wheel) => wheel.surfaceC + wheel.shoulderOffsetC, 0.2),
  ),
  defineFrame(1, ...defineCornerChannels('tyre_*_carcass', '°C', 0.1, (wheel) => wheel.carcassC)),
  defineFrame(1, ...defineCornerChannels('tyre_*_pressure', 'kPa', 0.1, (wheel) => wheel.pressureKpa, 0.15)),
  defineFrame(
    1,
    defineAnalogChannel('ecu_last_lap_time', 's', 0.001, (car) => car.lastLapS),
    defineAnalogChannel('ecu_odometer', 'km', 0.001, (car) => car.odometerM / 1000),
    defineAnalogChannel('ecu_uptime', 's', 1, (car) => car.uptimeS),
    defineAnalogChannel('ecu_ambient_temp', '°C', 0.1, (car) => AMBIENT_C + 0.4 * getSlowOscillation(car, 900), 0.1),
  ),
  defineFrame(
    1,
    defineAnalogChannel('gps_altitude', 'm', 0.1, (car) => 63 + 0.6 * car.gpsDrift.north),
    defineIntegerChannel('gps_satellites', (car) => 15 + 2 * getSlowOscillation(car, 700)),
    defineAnalogChannel('gps_accuracy', 'm', 0.01, (car) => 0.45 - 0.08 * getSlowOscillation(car, 700), 0.02),
  ),
  defineFrame(
    1,
    defineAnalogChannel(
      'tcm_rssi',
      'dBm',
      1,
      (car) => -42 - 18 * Math.log10(3 + Math.hypot(car.trackPoint.eastM, car.trackPoint.northM)),
      3,
    ),
    defineAnalogChannel('tcm_cpu_load', '%', 1, (car) => 31 + 4 * getSlowOscillation(car, 47), 5),
    defineAnalogChannel('tcm_cpu_temp', '°C', 0.1, (car) => 54 + 1.5 * getSlowOscillation(car, 420), 0.4),
    defineAnalogChannel('tcm_can_load', '%', 0.1, () => 38, 1.2),
  ),
];
