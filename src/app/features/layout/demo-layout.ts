import type { TraceColour } from '../../ui/theme';
import { createLayout, createPage, createPanel } from '../../workspace/edits';
import type { Layout, Page, Panel, StyleRule } from '../../workspace/schema';

type GridRectTuple = [x: number, y: number, w: number, h: number];

function createDemoPanel(
  kind: string,
  title: string,
  [x, y, w, h]: GridRectTuple,
  signals: string[],
  overrides: Partial<Panel> = {},
): Panel {
  return createPanel(kind, signals, { title, x, y, w, h, vehicles: 'chosen', ...overrides });
}

function createDemoPage(name: string, panels: Panel[]): Page {
  return { ...createPage(name), isTiled: false, panels };
}

const createLimit = (signal: string, side: 'above' | 'below', value: number, severity = 'alarm') => ({
  signal,
  side,
  value,
  severity,
});
const createLimitSettings = (...limits: ReturnType<typeof createLimit>[]) => ({ settings: { limits } });

const POWER_LIMIT = createLimit('bms_pack_power', 'above', 80);
const CELL_LIMITS = [
  createLimit('bms_max_cell_temp', 'above', 55, 'warning'),
  createLimit('bms_max_cell_temp', 'above', 60),
];
const MAP_SIGNALS = ['gps_latitude', 'gps_longitude', 'ecu_speed'];

function createDemoPages(): Page[] {
  return [
    createDemoPage('Driver', [
      createDemoPanel('strip', '', [0, 0, 16, 6], ['ecu_speed'], { vehicles: 'all' }),
      createDemoPanel('strip', '', [0, 6, 16, 5], ['ecu_throttle', 'ecu_brake_pedal']),
      createDemoPanel('strip', '', [0, 11, 16, 6], ['ecu_steering_angle', 'imu_accel_lat']),
      createDemoPanel('overlay', 'Against the best lap', [0, 17, 16, 7], ['ecu_speed']),
      createDemoPanel('map', 'Circuit', [16, 0, 8, 9], MAP_SIGNALS, { vehicles: 'all' }),
      createDemoPanel('xy', 'g-g', [16, 9, 4, 8], ['imu_accel_lat', 'imu_accel_long']),
      createDemoPanel('number', '', [20, 9, 4, 8], ['ecu_speed', 'combined_g'], { settings: { hasTrend: false } }),
      createDemoPanel('laps', 'Laps', [16, 17, 8, 7], []),
    ]),
    createDemoPage('Powertrain', [
      createDemoPanel('strip', '', [0, 0, 16, 5], ['bms_pack_power', 'motor_power'], createLimitSettings(POWER_LIMIT)),
      createDemoPanel('strip', '', [0, 5, 16, 5], ['inv_motor_speed', 'inv_motor_torque']),
      createDemoPanel('strip', '', [0, 10, 16, 5], ['wheel_*_speed']),
      createDemoPanel(
        'states',
        'States and faults',
        [0, 15, 16, 9],
        ['ecu_state', 'inv_state', 'inv_faults', 'ecu_faults'],
      ),
      createDemoPanel('number', '', [16, 0, 8, 6], ['inv_motor_temp', 'inv_temp']),
      createDemoPanel(
        'table',
        'Corners and cooling',
        [16, 6, 8, 11],
        ['tyre_*_temp', 'tyre_*_pressure', 'brake_*_temp', 'cool_*_temp'],
      ),
      createDemoPanel('alarms', 'Alarms', [16, 17, 8, 7], []),
    ]),
    createDemoPage('Battery', [
      createDemoPanel('heat', 'Cell voltages', [0, 0, 12, 10], ['bms_cell*_voltage'], {
        settings: { worst: 'lowest', columns: 16, ...createLimitSettings(createLimit('', 'below', 3)).settings },
      }),
      createDemoPanel('heat', 'Cell temperatures', [12, 0, 12, 10], ['bms_cell*_temp'], {
        settings: {
          worst: 'highest',
          columns: 16,
          limits: CELL_LIMITS.map((cellLimit) => ({ ...cellLimit, signal: '' })),
        },
      }),
      createDemoPanel('strip', '', [0, 10, 12, 7], ['bms_pack_voltage', 'bms_pack_current']),
      createDemoPanel('strip', '', [0, 17, 12, 7], ['bms_max_cell_temp', 'cell_spread'], {
        settings: { arrangement: 'stacked', limits: CELL_LIMITS },
      }),
      createDemoPanel('number', '', [12, 10, 12, 6], ['bms_soc', 'bms_min_cell_voltage', 'bms_energy_used']),
      createDemoPanel('budget', 'Energy for each lap', [12, 16, 12, 8], []),
    ]),
    createDemoPage('Pit wall', [
      ...['pw01', 'pw02'].flatMap((vehicle, column) => [
        createDemoPanel('number', vehicle, [column * 12, 0, 12, 7], ['ecu_speed', 'bms_soc', 'bms_max_cell_temp'], {
          vehicles: [vehicle],
          ...createLimitSettings(...CELL_LIMITS),
        }),
        createDemoPanel('laps', `${vehicle} laps`, [column * 16, 7, 8, 10], [], { vehicles: [vehicle] }),
      ]),
      createDemoPanel('map', '', [8, 7, 8, 10], MAP_SIGNALS, { vehicles: 'all' }),
      createDemoPanel('strip', '', [0, 17, 16, 7], ['bms_pack_power'], {
        vehicles: 'all',
        ...createLimitSettings(POWER_LIMIT),
      }),
      createDemoPanel('alarms', 'Alarms', [16, 17, 8, 7], [], { vehicles: 'all' }),
    ]),
    createDemoPage('Analysis', [
      createDemoPanel('overlay', 'Laps by distance', [0, 0, 16, 9], ['ecu_speed', 'ecu_throttle']),
      createDemoPanel('sectors', 'Sectors and corners', [0, 9, 10, 8], ['ecu_speed', 'ecu_brake_pedal']),
      createDemoPanel('setup', 'Set-up differences', [10, 9, 6, 8], []),
      createDemoPanel('strip', 'Runs by time', [0, 17, 6, 7], ['ecu_speed']),
      createDemoPanel('histogram', 'Speed under braking', [6, 17, 5, 7], ['ecu_speed'], {
        settings: { conditionSignal: 'ecu_brake_pedal', conditionValue: 5 },
      }),
      createDemoPanel('spectrum', 'Front left damper', [11, 17, 5, 7], ['damper_fl_travel']),
      createDemoPanel('map', 'Time gained or lost', [16, 0, 8, 10], ['gps_latitude', 'gps_longitude'], {
        settings: { showsTimeLoss: true },
      }),
      createDemoPanel('number', '', [16, 10, 8, 4], ['laps_time', 'laps_delta', 'laps_predicted'], {
        settings: { hasTrend: false },
      }),
      createDemoPanel('budget', 'Push or lift', [16, 14, 8, 10], []),
    ]),
  ];
}

const LABELS: [name: string, label: string, colour?: TraceColour][] = [
  ['ecu_speed', 'Speed', 'blue'],
  ['ecu_throttle', 'Throttle', 'green'],
  ['ecu_brake_pedal', 'Brake', 'pink'],
  ['ecu_steering_angle', 'Steering', 'indigo'],
  ['imu_accel_lat', 'Lateral', 'lime'],
  ['imu_accel_long', 'Longitudinal', 'teal'],
  ['combined_g', 'Combined', 'lime'],
  ['bms_pack_power', 'Pack power', 'cyan'],
  ['motor_power', 'Motor power', 'pink'],
  ['inv_motor_speed', 'Motor speed', 'silver'],
  ['inv_motor_torque', 'Motor torque', 'green'],
  ['inv_motor_temp', 'Motor'],
  ['inv_temp', 'Inverter'],
  ['bms_pack_voltage', 'Pack voltage', 'blue'],
  ['bms_pack_current', 'Pack current', 'green'],
  ['bms_max_cell_temp', 'Hottest cell', 'pink'],
  ['bms_min_cell_voltage', 'Lowest cell'],
  ['cell_spread', 'Cell spread', 'silver'],
  ['bms_soc', 'Charge', 'green'],
  ['bms_energy_used', 'Energy used'],
  ['damper_fl_travel', 'Damper FL'],
  ['ecu_state', 'Car'],
  ['inv_state', 'Inverter'],
];

function createDemoStyles(): StyleRule[] {
  return [
    ...LABELS.map(([pattern, label, colour]) => ({ pattern, label, ...(colour && { colour }) })),
    { pattern: 'bms_soc', decimals: 1, range: { min: 0, max: 100 } },
    {
      pattern: 'inv_faults',
      label: 'Inverter faults',
      bits: ['torque cut', '', 'over-current', '', '', 'gate driver'],
    },
    { pattern: 'ecu_faults', label: 'ECU faults', bits: ['inverter tripped', 'power above 80 kW', 'contactors open'] },
  ];
}

/** Returns the default layout for the simulated cars. */
export function createDemoLayout(): Layout {
  return {
    ...createLayout(createDemoPages()),
    styles: createDemoStyles(),
    channels: [
      { name: 'combined_g', expression: 'hypot(imu_accel_lat, imu_accel_long)', unit: 'g' },
      { name: 'motor_power', expression: 'inv_motor_torque * inv_motor_speed * pi / 30000', unit: 'kW' },
      {
        name: 'cell_spread',
        expression: '1000 * moving_mean(max("bms_cell*_voltage") - min("bms_cell*_voltage"), 3)',
        unit: 'mV',
      },
      { name: 'energy_left', expression: '6.8 * bms_soc / 100', unit: 'kWh' },
    ],
    alarms: [
      {
        id: 'power',
        name: 'Power above 80 kW',
        severity: 'critical',
        kind: 'limit',
        signal: 'bms_pack_power',
        above: 80,
        holdMs: 100,
      },
      {
        id: 'hot-cell',
        name: 'Hot cell',
        severity: 'critical',
        kind: 'limit',
        signal: 'bms_cell*_temp',
        above: 60,
        hysteresis: 2,
      },
      {
        id: 'inverter',
        name: 'Inverter fault',
        severity: 'warning',
        kind: 'limit',
        signal: 'inv_faults',
        above: 0,
      },
      {
        id: 'gps',
        name: 'No GPS',
        severity: 'warning',
        kind: 'no-data',
        signal: 'gps_latitude',
        seconds: 3,
        gate: 'ecu_speed > 5',
      },
    ],
    laps: {
      source: { kind: 'counter', signal: 'ecu_lap' },
      distance: { kind: 'distance', signal: 'ecu_lap_distance', unit: 'm' },
      figures: [{ signal: 'ecu_speed', statistic: 'max' }],
      traceSignals: ['ecu_speed', 'ecu_throttle'],
      budget: {
        signal: 'bms_pack_power',
        statistic: 'integral',
        scale: 1 / 3_600,
        unit: 'kWh',
        targetPerLap: 0.295,
        remainingSignal: 'energy_left',
        lastLap: 22,
        limits: [{ signal: 'inv_motor_temp', side: 'above', value: 120 }],
      },
    },
  };
}
