/**
 * Two cars that send the demo layout's signals. Values are formulas, since the simulator would use more CPU than the
 * product.
 */
import { formatTimeUs, type WireSignal } from '../../src/protocol/signal';
import { MINUTE_US, MS_US, SECOND_US } from '../../src/time/units';

export const VEHICLES = ['pw01', 'pw02'];
const LAP_S = 80;
const LAP_M = 1_200;
const TICKS_PER_SLOW_SAMPLE = 5;
/** The second car is switched off for the last 90 s of each stint. */
const STINT_US = 50 * MINUTE_US;
const DRIVER_CHANGE_US = 90 * SECOND_US;

const toAngle = (seconds, periodS = LAP_S) => (2 * Math.PI * seconds) / periodS;
const createWave = (mean, amplitude, periodS) => (seconds) => mean + amplitude * Math.sin(toAngle(seconds, periodS));
const createSignalGroup = (ids, formatName, getValue) =>
  Object.fromEntries(ids.map((id, index) => [formatName(id), (seconds) => getValue(seconds + index)]));

/** The power and the cells cross their alarms' limits, and the inverter trips, every few minutes. */
const FAST_SIGNALS = {
  ecu_speed: createWave(60, 35, LAP_S / 4),
  ecu_throttle: createWave(50, 50, LAP_S / 5),
  ecu_lap: (seconds) => Math.floor(seconds / LAP_S) + 1,
  ecu_lap_distance: (seconds) => ((seconds % LAP_S) / LAP_S) * LAP_M,
  imu_accel_lat: createWave(0, 1.5, 13),
  imu_accel_long: createWave(0, 1.1, 17),
  gps_latitude: (seconds) => 52 + 0.0017 * Math.sin(toAngle(seconds)),
  gps_longitude: (seconds) => -1 + 0.0028 * Math.cos(toAngle(seconds)),
  bms_pack_power: createWave(35, 46, 130),
};
const SLOW_SIGNALS = {
  ecu_brake_pedal: createWave(20, 20, 41),
  ecu_steering_angle: createWave(0, 90, 53),
  ecu_state: (seconds) => Math.floor(seconds / 45) % 4,
  inv_faults: (seconds) => (seconds % 420 > 380 ? 5 : 0),
  inv_motor_speed: createWave(9_000, 5_000, 47),
  inv_motor_torque: createWave(40, 40, 37),
  inv_motor_temp: createWave(70, 15, 900),
  bms_pack_voltage: createWave(380, 15, 130),
  bms_max_cell_temp: createWave(52, 9, 600),
  bms_soc: createWave(55, 40, 3_000),
  ...createSignalGroup(['fl', 'fr'], (corner) => `wheel_${corner}_speed`, createWave(60, 35, 43)),
  ...createSignalGroup(['fl', 'fr'], (corner) => `tyre_${corner}_temp`, createWave(70, 10, 300)),
  ...createSignalGroup([1, 2, 3], (cell) => `bms_cell${cell}_voltage`, createWave(3.7, 0.3, 130)),
  ...createSignalGroup([1, 2, 3], (cell) => `bms_cell${cell}_temp`, createWave(52, 9, 600)),
};

function createTickSamples(tick, { tickMs, timeScale }, startUs, created_at): WireSignal[] {
  const elapsedUs = tick * tickMs * MS_US;
  const dueSignals = Object.entries(
    tick % TICKS_PER_SLOW_SAMPLE === 0 ? { ...FAST_SIGNALS, ...SLOW_SIGNALS } : FAST_SIGNALS,
  );
  return VEHICLES.flatMap((vehicle_id, vehicleIndex) => {
    if (vehicleIndex === 1 && elapsedUs % STINT_US > STINT_US - DRIVER_CHANGE_US) return [];
    const timestamp = startUs + elapsedUs;
    return dueSignals.map(([name, getValue]) => {
      const value = Number(getValue((elapsedUs * timeScale) / SECOND_US + vehicleIndex * 7).toFixed(6));
      return { vehicle_id, name, timestamp, value, created_at };
    });
  });
}

/**
 * Creates the samples that both cars upload in `step`. Its ticks have ingest times 10 ms apart. The result is
 * deterministic.
 */
export function createStepSamples(step, plan, startUs): WireSignal[] {
  const { stepMs, tickMs } = plan;
  const tickCount = stepMs / tickMs;
  return Array.from({ length: tickCount }, (_, index) => tickCount - 1 - index).flatMap((ticksBack) =>
    createTickSamples(
      step * tickCount - ticksBack,
      plan,
      startUs,
      formatTimeUs(startUs + (step * stepMs - ticksBack * 10) * MS_US),
    ),
  );
}
