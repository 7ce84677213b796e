import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findCorners } from '../../src/analysis/laps/corners';
import { normalizeLap, overlayLaps } from '../../src/analysis/laps/overlay';
import { createStartLine } from '../../src/analysis/laps/projection';
import { computeSum } from '../../src/analysis/laps/sample-statistics';
import { computeSectorTimes, proposeSectorBoundaries, selectTrackTrace } from '../../src/analysis/laps/sectors';
import { AnalysisFixture } from '../support/analysis';
import { parseLog } from '../support/logs';
import { getSamplePath } from '../support/samples';

const [{ signals, lapMarksUs }] = (await parseLog(readFileSync(getSamplePath('logs/aim-kart.csv')))).vehicles;
/** The last mark is the end of the session. */
const beaconsS = lapMarksUs.slice(0, -1).map((markUs) => markUs / 1e6);

function getColumn(name) {
  const { carUs, values } = signals.find((signal) => signal.name === name);
  return Array.from(carUs, (atUs, index) => [atUs / 1e6, values[index]]);
}

const samples = { lat: getColumn('GPS Latitude'), lon: getColumn('GPS Longitude'), speed: getColumn('GPS Speed') };

function getPositionAt(seconds) {
  const index = samples.lat.findIndex(([atS]) => atS >= seconds);
  return { latitude: samples.lat[index][1], longitude: samples.lon[index][1] };
}

const source = {
  kind: 'line',
  latitude: 'lat',
  longitude: 'lon',
  ...createStartLine(getPositionAt(beaconsS[3]), getPositionAt(beaconsS[3] + 0.2), 20),
};

test.each([20, 5])("a kart's lap times from GPS at %d Hz are within 0.1 s of its logger's beacons", (rateHz) => {
  const downsample = (signalSamples) => signalSamples.filter((_, index) => index % (20 / rateHz) === 0);
  const laps = new AnalysisFixture({ laps: { source } })
    .deliverLive({ lat: downsample(samples.lat), lon: downsample(samples.lon) })
    .analysis.getFinishedLaps();
  const errorsS = laps
    .slice(1)
    .map(({ timeUs }, index) => Math.abs(timeUs / 1e6 - (beaconsS[index + 1] - beaconsS[index])));
  expect(errorsS).toHaveLength(10);
  expect(Math.max(...errorsS)).toBeLessThan(0.1);
});

test("overlays of a kart's laps by GPS distance and by speed give the same time deltas", () => {
  const [byGps, bySpeed] = [undefined, { kind: 'speed', signal: 'speed', unit: 'km/h' }].map((distance) => {
    const { analysis } = new AnalysisFixture({ laps: { source, distance } }).deliverAll(samples);
    const [slow, best] = [1, 10].map((number) => analysis.getLapTrace(analysis.getFinishedLaps()[number].startUs));
    return overlayLaps(slow, best, 11);
  });
  expect(byGps.latestDeltaS).toBeCloseTo(65.798 - 58.797, 1);
  expect(Math.max(...byGps.deltaS.map((deltaS, index) => Math.abs(deltaS - bySpeed.deltaS[index])))).toBeLessThan(0.3);
});

test("a kart's proposed sectors sum to its beacon laps, and agree with the crossing times of GPS lines", () => {
  const fixture = new AnalysisFixture({
    laps: { source: { kind: 'marks' }, distance: { kind: 'gps', latitude: 'lat', longitude: 'lon' } },
  });
  fixture.analysis.setLapMarks(beaconsS.map((seconds) => ({ atUs: Math.round(seconds * 1e6) })));
  const { analysis } = fixture.deliverAll(samples);
  const laps = analysis
    .getFinishedLaps()
    .slice(1)
    .map((lap) => ({ lap, trace: analysis.getLapTrace(lap.startUs) }));
  const track = selectTrackTrace(laps);
  const lengthM = track.distanceM.at(-1);
  const boundaries = proposeSectorBoundaries(findCorners(track));
  expect(boundaries.length).toBeGreaterThanOrEqual(3);
  const timesS = laps.map(({ lap, trace }) => computeSectorTimes(lap, normalizeLap(trace, lengthM), boundaries));
  // The "Segment Times" of the file's header.
  const expectedS = [65.798, 60.321, 59.694, 59.738, 59.897, 59.279, 59.292, 60.029, 59.244, 58.797];
  expect(timesS.map(computeSum)).toEqual(expectedS.map((seconds) => expect.closeTo(seconds, 3)));

  const errorsS = boundaries.flatMap((fraction, sectorIndex) => {
    const atS = track.startUs / 1e6 + normalizeLap(track, lengthM).getElapsedS(fraction * lengthM);
    const line = { ...source, ...createStartLine(getPositionAt(atS), getPositionAt(atS + 0.2), 14), oneWay: true };
    const crossings = new AnalysisFixture({ laps: { source: line } }).deliverAll(samples).analysis.getFinishedLaps();
    return laps.map(({ lap }, lapIndex) => {
      const crossingUs = crossings.find(({ endUs }) => endUs > lap.startUs).endUs;
      return Math.abs((crossingUs - lap.startUs) / 1e6 - computeSum(timesS[lapIndex].slice(0, sectorIndex + 1)));
    });
  });
  expect(Math.max(...errorsS)).toBeLessThan(0.3);
});
