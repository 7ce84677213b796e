import { describe, expect, it } from 'vitest';
import { START_LINE } from '../../../src/sim/circuit';
import { recordSimulation } from './simulation-fixture';

const getSamples = recordSimulation(1, 0);
const sumValues = (values) => values.reduce((total, value) => total + value, 0);
const getMaxAbsolute = (errors) => Math.max(...errors.map(Math.abs));
const getCellNames = (suffix) =>
  Array.from({ length: 128 }, (_, index) => `bms_cell${`${index + 1}`.padStart(3, '0')}_${suffix}`);

function getDistanceM(a, b) {
  const radiansPerDegree = Math.PI / 180;
  const east = (b.longitude - a.longitude) * Math.cos(a.latitude * radiansPerDegree);
  return Math.hypot(east, b.latitude - a.latitude) * radiansPerDegree * 6_371_000;
}

describe.each(['pw01', 'pw02'])('the signals of %s', (vehicle) => {
  // The last 50 s contain more than a lap, and no radio dropout.
  const getRecentSamples = (name) => getSamples(vehicle, name).filter(({ timeS }) => timeS > -51 && timeS < -1);
  const integrateSamples = (samples) =>
    sumValues(samples.slice(1).map(({ timeS, value }, index) => value * (timeS - samples[index].timeS)));
  const getSamplesBetween = (name, fromS, toS) =>
    getSamples(vehicle, name).filter(({ timeS }) => timeS >= fromS && timeS <= toS);
  const getValueAt = (name, timeS) =>
    getSamples(vehicle, name).findLast((sample) => sample.timeS < timeS + 0.005).value;
  const getFixAt = (timeS) => ({
    latitude: getValueAt('gps_latitude', timeS),
    longitude: getValueAt('gps_longitude', timeS),
  });
  const crossings = getSamples(vehicle, 'ecu_lap').filter(
    ({ value }, index, all) => index > 0 && value !== all[index - 1].value,
  );

  it('give the same distance from GPS as from integrated speed', () => {
    const fixes = getRecentSamples('gps_latitude').map(({ timeS }) => getFixAt(timeS));
    const gpsM = sumValues(fixes.slice(1).map((fix, index) => getDistanceM(fixes[index], fix)));
    expect(gpsM / (integrateSamples(getRecentSamples('ecu_speed')) / 3.6)).toBeCloseTo(1, 1.7);
  });

  it('have speed changes that match integrated longitudinal acceleration', () => {
    const errorsMps = Array.from({ length: 48 }, (_, second) => {
      const speeds = getSamplesBetween('ecu_speed', second - 50, second - 49);
      const gainedMps = (speeds.at(-1).value - speeds[0].value) / 3.6;
      return gainedMps - 9.81 * integrateSamples(getSamplesBetween('imu_accel_long', second - 50, second - 49));
    });
    expect(getMaxAbsolute(errorsMps)).toBeLessThan(0.25);
  });

  it('have lateral acceleration that matches speed, yaw rate and steering direction', () => {
    for (const { timeS, value } of getRecentSamples('imu_accel_lat').filter((_, index) => index % 25 === 0)) {
      const turningG =
        ((getValueAt('ecu_speed', timeS) / 3.6) * getValueAt('imu_yaw_rate', timeS) * Math.PI) / 180 / 9.81;
      expect(Math.abs(value - turningG)).toBeLessThan(0.1);
      if (Math.abs(value) < 0.5) continue;
      expect(Math.sign(getValueAt('ecu_steering_angle', timeS))).toBe(Math.sign(value));
      expect(Math.sign(getValueAt('damper_fr_travel', timeS) - getValueAt('damper_fl_travel', timeS))).toBe(
        Math.sign(value),
      );
    }
  });

  it('have power equal to voltage times current, whose integral is the energy used', () => {
    const [volts, amps] = [getSamples(vehicle, 'bms_pack_voltage'), getSamples(vehicle, 'bms_pack_current')];
    const errorsKw = getSamples(vehicle, 'bms_pack_power').map(
      (kw, index) => kw.value - (volts[index].value * amps[index].value) / 1e3,
    );
    expect(getMaxAbsolute(errorsKw)).toBeLessThan(0.25);
    const energy = getRecentSamples('bms_energy_used');
    const poweredKwh =
      integrateSamples(getSamplesBetween('bms_pack_power', energy[0].timeS, energy.at(-1).timeS)) / 3600;
    expect(energy.at(-1).value - energy[0].value).toBeCloseTo(poweredKwh, 2);
  });

  it('have cell voltages that sum to the pack voltage, with one cell always lowest under load', () => {
    const cells = getCellNames('voltage').map((name) => getSamples(vehicle, name));
    const lowestUnderLoad = new Set();
    cells[0].forEach(({ timeS }, scanIndex) => {
      const volts = cells.map((cell) => cell[scanIndex].value);
      expect(Math.abs(sumValues(volts) - getValueAt('bms_pack_voltage', timeS))).toBeLessThan(0.3);
      if (getValueAt('bms_pack_current', timeS) > 50) lowestUnderLoad.add(volts.indexOf(Math.min(...volts)));
    });
    expect(lowestUnderLoad.size).toBe(1);
  });

  it('start with three complete laps of different times, each counted at the start line', () => {
    const lapsS = crossings.slice(1).map(({ timeS }, index) => timeS - crossings[index].timeS);
    expect(lapsS).toHaveLength(3);
    expect(new Set(lapsS.map((lapS) => lapS.toFixed(2))).size).toBe(3);
    for (const lapS of lapsS) expect(Math.abs(lapS - 50)).toBeLessThan(5);
    expect(getSamples(vehicle, 'ecu_last_lap_time').at(-1).value).toBeCloseTo(lapsS[2], 1);
    for (const { timeS } of crossings) expect(getDistanceM(getFixAt(timeS), START_LINE)).toBeLessThan(3);
  });
});
