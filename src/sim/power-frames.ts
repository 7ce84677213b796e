import { clamp } from '../util/clamp';
import { CELL_COUNT, CELLS_PER_SEGMENT } from './battery-pack';
import {
  type CanFrame,
  defineAnalogChannel,
  defineEnumChannel,
  defineFrame,
  defineIntegerChannel,
  packBits,
  type SensorChannel,
} from './can-frame';
import type { CarModel } from './car-model';
import { POWER_LIMIT_W } from './drivetrain';

const CELLS_PER_FRAME = 8;
const PHASE_AMPS_PER_NM = 1.35;
const COOLANT_W_PER_K = 560;

const sumValues = (values: number[]) => values.reduce((total, value) => total + value);
const getMaxCellTemperatureC = (car: CarModel) => Math.max(...car.pack.getCellTemperaturesC());
const getCoolantFanDuty = (car: CarModel) => clamp((car.drivetrain.coolantC - 30) / 20, 0, 1);
const getPackFanDuty = (car: CarModel) => clamp((car.pack.meanC - 26) / 20, 0, 1);
const getLowVoltageAmps = (car: CarModel) => 7 + 9 * getCoolantFanDuty(car) + 4 * getPackFanDuty(car);

function defineCellFrames(rateHz: number, defineChannel: (prefix: string, index: number) => SensorChannel): CanFrame[] {
  const cells = Array.from({ length: CELL_COUNT }, (_, index) =>
    defineChannel(`bms_cell${String(index + 1).padStart(3, '0')}`, index),
  );
  return Array.from({ length: CELL_COUNT / CELLS_PER_FRAME }, (_, index) =>
    defineFrame(rateHz, ...cells.slice(index * CELLS_PER_FRAME, (index + 1) * CELLS_PER_FRAME)),
  );
}

function defineSegmentFrame(segment: number): CanFrame {
  const cells = Array.from({ length: CELLS_PER_SEGMENT }, (_, index) => segment * CELLS_PER_SEGMENT + index);
  const getTemperaturesC = (car: CarModel) => cells.map((cell) => car.pack.getCellTemperatureC(cell));
  const prefix = `bms_segment${segment + 1}`;
  return defineFrame(
    1,
    defineAnalogChannel(`${prefix}_voltage`, 'V', 0.01, (car) =>
      sumValues(cells.map((cell) => car.pack.getCellVoltage(cell))),
    ),
    defineAnalogChannel(`${prefix}_max_temp`, '°C', 0.1, (car) => Math.max(...getTemperaturesC(car))),
    defineAnalogChannel(`${prefix}_min_temp`, '°C', 0.1, (car) => Math.min(...getTemperaturesC(car))),
    defineAnalogChannel(
      `${prefix}_board_temp`,
      '°C',
      0.1,
      (car) => sumValues(getTemperaturesC(car)) / CELLS_PER_SEGMENT + 4,
      0.2,
    ),
    defineIntegerChannel(`${prefix}_faults`, (car) => packBits(Math.max(...getTemperaturesC(car)) > 60)),
  );
}

/**
 * All cell voltages are sampled in the same step, as a battery monitor does. Otherwise the changing load would hide the
 * weak cell.
 */
const VOLTAGE_SCAN_FRAMES: CanFrame[] = [
  ...defineCellFrames(2, (cell, index) =>
    defineAnalogChannel(`${cell}_voltage`, 'V', 0.001, (car) => car.pack.getCellVoltage(index), 0.001),
  ),
  defineFrame(
    2,
    defineAnalogChannel('bms_min_cell_voltage', 'V', 0.001, (car) => Math.min(...car.pack.getCellVoltages())),
    defineAnalogChannel('bms_max_cell_voltage', 'V', 0.001, (car) => Math.max(...car.pack.getCellVoltages())),
  ),
].map((scanFrame) => ({ ...scanFrame, phase: 0 }));

/** The battery pack, the drivetrain, the cooling and the low-voltage supply. */
export const POWER_FRAMES: CanFrame[] = [
  defineFrame(
    100,
    defineAnalogChannel('bms_pack_voltage', 'V', 0.1, (car) => car.pack.volts, 0.15),
    defineAnalogChannel('bms_pack_current', 'A', 0.1, (car) => car.pack.amps, 0.25),
    defineAnalogChannel('bms_pack_power', 'kW', 0.01, (car) => (car.pack.volts * car.pack.amps) / 1000),
  ),
  defineFrame(
    50,
    defineAnalogChannel('inv_motor_speed', 'rpm', 1, (car) => (car.drivetrain.radPerS * 30) / Math.PI),
    defineAnalogChannel('inv_motor_torque', 'N·m', 0.1, (car) => car.drivetrain.torqueNm, 0.4),
  ),
  defineFrame(
    20,
    defineIntegerChannel('inv_faults', (car) => car.drivetrain.faults),
    defineAnalogChannel('ecu_torque_request', 'N·m', 0.1, (car) => car.drivetrain.requestedNm),
  ),
  defineFrame(
    10,
    defineEnumChannel('inv_state', ['Off', 'Motoring', 'Regenerating', 'Tripped'], (car) => {
      if (!car.areContactorsClosed) return 'Off';
      if (car.drivetrain.faults) return 'Tripped';
      return car.drivetrain.torqueNm < -1 ? 'Regenerating' : 'Motoring';
    }),
    defineAnalogChannel('inv_dc_voltage', 'V', 0.1, (car) => car.dcLinkV),
    defineAnalogChannel('inv_phase_current', 'A', 0.1, (car) => Math.abs(car.drivetrain.torqueNm) * PHASE_AMPS_PER_NM),
  ),
  defineFrame(
    5,
    defineAnalogChannel('inv_motor_temp', '°C', 0.1, (car) => car.drivetrain.motorC, 0.1),
    defineAnalogChannel('inv_temp', '°C', 0.1, (car) => car.drivetrain.inverterC, 0.1),
  ),
  defineFrame(
    5,
    defineAnalogChannel('bms_soc', '%', 0.01, (car) => car.pack.charge * 100),
    defineAnalogChannel('bms_energy_used', 'kWh', 0.001, (car) => car.pack.usedWh / 1000),
    defineAnalogChannel('bms_lap_energy', 'Wh', 0.1, (car) => car.pack.usedWh - car.lapStartWh),
  ),
  defineFrame(
    2,
    defineEnumChannel('bms_state', ['Open', 'Precharge', 'Closed'], (car) => {
      if (car.areContactorsClosed) return 'Closed';
      return car.state === 'Precharge' ? 'Precharge' : 'Open';
    }),
    defineIntegerChannel('bms_faults', (car) =>
      packBits(getMaxCellTemperatureC(car) > 55, getMaxCellTemperatureC(car) > 60, car.pack.charge < 0.25),
    ),
    defineAnalogChannel('bms_max_cell_temp', '°C', 0.1, getMaxCellTemperatureC),
    defineAnalogChannel('bms_min_cell_temp', '°C', 0.1, (car) => Math.min(...car.pack.getCellTemperaturesC())),
  ),
  defineFrame(
    1,
    defineAnalogChannel('bms_energy_regenerated', 'kWh', 0.001, (car) => car.pack.regeneratedWh / 1000),
    defineAnalogChannel('bms_isolation', 'kΩ', 1, (car) => 5200 - 25 * car.pack.meanC, 30),
    defineAnalogChannel('bms_fan_duty', '%', 1, (car) => getPackFanDuty(car) * 100),
    defineAnalogChannel('ecu_power_limit', 'kW', 1, (car) => (car.areContactorsClosed ? POWER_LIMIT_W / 1000 : 0)),
  ),
  defineFrame(
    2,
    defineAnalogChannel('cool_inlet_temp', '°C', 0.1, (car) => car.drivetrain.coolantC, 0.1),
    defineAnalogChannel(
      'cool_outlet_temp',
      '°C',
      0.1,
      (car) => car.drivetrain.coolantC + car.drivetrain.coolingW / COOLANT_W_PER_K,
      0.1,
    ),
    defineAnalogChannel('cool_flow', 'L/min', 0.1, (car) => 7.2 + 0.02 * car.drivetrain.coolantC, 0.15),
    defineAnalogChannel('cool_pressure', 'bar', 0.01, (car) => 0.7 + 0.012 * car.drivetrain.coolantC, 0.02),
    defineAnalogChannel('cool_fan_duty', '%', 1, (car) => getCoolantFanDuty(car) * 100),
  ),
  defineFrame(
    2,
    defineAnalogChannel(
      'lv_voltage',
      'V',
      0.01,
      (car) => (car.areContactorsClosed ? 13.9 : 13.1) - 0.02 * getLowVoltageAmps(car),
      0.03,
    ),
    defineAnalogChannel('lv_current', 'A', 0.1, getLowVoltageAmps, 0.3),
  ),
  ...VOLTAGE_SCAN_FRAMES,
  ...defineCellFrames(1, (cell, index) =>
    defineAnalogChannel(`${cell}_temp`, '°C', 0.1, (car) => car.pack.getCellTemperatureC(index), 0.08),
  ),
  ...Array.from({ length: CELL_COUNT / CELLS_PER_SEGMENT }, (_, segment) => defineSegmentFrame(segment)),
];
