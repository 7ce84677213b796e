import { act, screen, waitFor, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test, vi } from 'vitest';
import { computeHistogramPlot } from '../../src/app/features/distributions/histogram-plot';
import { createLogSession, showLog } from '../../src/app/sources/log/show-log';
import { createColumns } from '../../src/series/columns';
import { fillField, NOW_US, openDialog, renderApp } from '../support/render-app';

const LAP_M = 120;
const laps = {
  source: { kind: 'counter', signal: 'lap' },
  distance: { kind: 'distance', signal: 'odometer', unit: 'm' },
};

/** Returns 30 s of signals from `startUs`. The car drives at `speedMps`, and crosses the line after 1 s. */
function createBatch(vehicle, startUs, speedMps) {
  const timesS = Array.from({ length: 301 }, (_, index) => index / 10);
  const getMetres = (timeS) => LAP_M + (timeS - 1) * speedMps;
  const signals = {
    lap: (timeS) => Math.floor(getMetres(timeS) / LAP_M + 1e-9),
    odometer: getMetres,
    seconds: (timeS) => timeS,
  };
  const timesUs = timesS.map((timeS) => startUs + Math.round(timeS * 1e6));
  return {
    vehicle,
    clock: { offsetUs: 0, segments: [] },
    signals: Object.entries(signals).map(([name, getValue]) => ({
      name,
      columns: createColumns(timesUs, timesS.map(getValue)),
    })),
  };
}

async function addLog(app, name, { startUs, speedMps, setupNotes, mode = undefined, unit = 'm' }) {
  const session = createLogSession(app.sessions, name, []);
  session.source.details = { setupNotes };
  session.merge(createBatch(name, startUs, speedMps));
  const metadata = {
    descriptions: new Map([[name, { signals: [{ name: 'seconds', unit }] }]]),
    coverage: [],
    persistedState: {},
  };
  await act(() => showLog(app, session, metadata, new AbortController().signal, mode));
  return session;
}

const getPanel = (kind) => document.querySelector(`.panel[data-kind="${kind}"]`);
const getLegend = (kind) =>
  Array.from(getPanel(kind).querySelectorAll('.legend li'), (entry) => [
    entry.querySelector('.legend-label').textContent,
    Number(entry.querySelector('.readout-value').textContent),
  ]);
const getTexts = (selector) => Array.from(document.querySelectorAll(selector), ({ textContent }) => textContent);

test('two logs are overlaid by time and by lap, with their math channels and set-up differences', async () => {
  const app = renderApp({
    layout: { laps, channels: [{ name: 'double', expression: '2 * seconds' }] },
    panels: [
      { kind: 'strip', signals: ['double'] },
      { kind: 'overlay', signals: ['seconds'] },
      { kind: 'histogram', signals: ['seconds'], settings: { scope: 'laps' } },
    ],
  });
  const morning = await addLog(app, 'morning.csv', { startUs: 1e15, speedMps: 30, setupNotes: 'Wing: 12°\nToe: 1 mm' });
  const evening = await addLog(app, 'evening.csv', {
    startUs: 2e15,
    speedMps: 20,
    setupNotes: 'Wing: 15°\nToe: 1 mm',
    mode: 'compare',
  });
  // Halfway through the morning's second lap.
  act(() => morning.view.placeCursor(1e15 + 7e6));
  await waitFor(() =>
    expect(getLegend('strip')).toEqual([
      ['morning · double', 14],
      ['evening · double', 14],
    ]),
  );
  await waitFor(() =>
    expect(getTexts('.overlay-extra')).toEqual([
      expect.stringMatching(/^Best of evening \(lap 1, 0:06.000\)\+(0\.99\d|1\.00\d) s/),
    ]),
  );
  // Each lap is read 2 s after its start.
  await waitFor(() =>
    expect(getLegend('histogram')).toEqual([
      ['Lap 2 · seconds', 7],
      ['Best · seconds', 3],
      ['Best of evening · seconds', 3],
    ]),
  );

  const dialog = await openDialog(app, 'Compare runs');
  await fillField(dialog.getByLabelText('Offset of evening (s)'), '2.5');
  await waitFor(() => expect(getLegend('strip')[1]).toEqual(['evening · double', 9]));
  await waitFor(() => expect(getTexts('.setup-scroller tbody tr')).toEqual(['Wing12°15° (+3°)']));

  await userEvent.click(dialog.getByRole('button', { name: 'Make main' }));
  act(() => evening.view.placeCursor(2e15 + 4.5e6));
  await waitFor(() =>
    expect(getLegend('strip')).toEqual([
      ['evening · double', 9],
      ['morning · double', 14],
    ]),
  );

  await userEvent.click(dialog.getByRole('button', { name: 'Close evening' }));
  await waitFor(() => expect(getLegend('strip')).toEqual([['double', 14]]));
  expect([morning, evening].map(({ closeSignal }) => closeSignal.aborted)).toEqual([false, true]);
  expect(getTexts('.overlay-extra')).toEqual([]);
});

test('a paused overlay does not change when the car finishes the lap, and then sets a best lap', async () => {
  const app = renderApp({ layout: { laps }, panels: [{ kind: 'overlay', signals: ['odometer'] }] });
  const mergeDrive = (fromS, toS, getMetres) => {
    const timesS = Array.from({ length: 10 * (toS - fromS) }, (_, index) => fromS + (index + 1) / 10);
    const timesUs = timesS.map((timeS) => NOW_US + Math.round(timeS * 1e6));
    const getLap = (timeS) => Math.floor(getMetres(timeS) / LAP_M + 1e-9);
    const signals = [
      { name: 'odometer', columns: createColumns(timesUs, timesS.map(getMetres)) },
      { name: 'lap', columns: createColumns(timesUs, timesS.map(getLap)) },
    ];
    act(() => app.session.merge({ vehicle: 'kestrel', clock: { offsetUs: 0, segments: [] }, signals }));
  };
  // Lap 1 takes 6 s. Lap 2 starts at -4 s, at half the speed.
  mergeDrive(-12, 0, (timeS) => 2 * LAP_M + (timeS + 4) * (timeS < -4 ? 20 : 10));
  await waitFor(() => expect(getTexts('.overlay-delta')).toEqual(['+2.00 s']));
  // An added lap is read where the running lap is: 40 m into lap 1.
  await userEvent.selectOptions(screen.getByLabelText('Add a lap'), 'The lap before (lap 1, 0:06.000)');
  await waitFor(() => expect(Number(getTexts('.overlay-extra [data-text]')[1])).toBeCloseTo(160, 0));
  act(() => app.session.view.showSpan({ fromUs: NOW_US - 10e6, toUs: NOW_US }));
  Object.assign(app.liveSource, {
    nowUs: () => NOW_US + 6e6,
    getAvailableRange: () => ({ fromUs: NOW_US - 20e6, toUs: NOW_US + 6e6 }),
  });
  mergeDrive(0, 6, (timeS) => 2 * LAP_M + 40 + timeS * 40);
  await within(screen.getByLabelText('Lap')).findByRole('option', { name: 'kestrel, lap 3, 0:03.000' });
  expect(screen.getByLabelText('Reference').selectedOptions[0].textContent).toBe('Best (lap 1, 0:06.000)');
  act(() => app.session.view.placeCursor(NOW_US - 2e6));
  await waitFor(() => expect(getTexts('.overlay-delta')).toEqual(['+1.00 s']));
  act(() => app.session.view.setState({ cursorUs: undefined }));
  await waitFor(() => expect(getTexts('.overlay-delta')).toEqual(['+2.00 s']));
});

test('a signal that a compared log has in another unit is converted to that of the main one', async () => {
  const app = renderApp({
    panels: [
      { kind: 'strip', signals: ['seconds'] },
      { kind: 'xy', signals: ['seconds', 'odometer'] },
    ],
  });
  const metric = await addLog(app, 'metric', { startUs: 1e15, speedMps: 30, unit: 'km/h' });
  await addLog(app, 'si', { startUs: 2e15, speedMps: 30, unit: 'm/s', mode: 'compare' });
  act(() => metric.view.placeCursor(1e15 + 10e6));
  await waitFor(() =>
    expect(getLegend('strip')).toEqual([
      ['metric · seconds', 10],
      ['si · seconds', 36],
    ]),
  );
  expect(getTexts('.legend .readout-unit')).toEqual(['km/h', 'km/h']);
  await waitFor(() => expect(getTexts('.scatter .readout-value').map(Number)).toEqual([10, 390, 36, 390]));
});

test("a compared log's notes give a condition in its display unit, and name a math channel with a converted input", async () => {
  const app = renderApp({
    layout: {
      styles: [{ pattern: 'seconds', displayUnits: ['mph'] }],
      channels: [{ name: 'double', expression: '2 * seconds' }],
    },
  });
  await addLog(app, 'metric', { startUs: 1e15, speedMps: 30, unit: 'km/h' });
  await addLog(app, 'si', { startUs: 2e15, speedMps: 30, unit: 'm/s', mode: 'compare' });
  const span = { fromUs: 1e15, toUs: 1e15 + 30e6 };
  const getOverlay = () => app.signalStyles.comparison.getState().overlays[0];
  await waitFor(() =>
    expect(getOverlay().describeMissingData(['odometer', 'double'], span)).toBe(
      'double is computed from seconds in another unit',
    ),
  );
  const overlay = getOverlay();
  const { vehicle } = overlay;
  const trace = { overlay, vehicle, series: vehicle.signals.get('odometer'), style: { label: '', unit: '' } };
  const settings = { conditionSignal: 'seconds', conditionSide: 'above', conditionValue: 16.09344, bump: 'none' };
  const { curves } = computeHistogramPlot([{ trace, span }], settings, app.signalStyles.resolver.getState());
  expect(curves[0].note).toMatch(/^2[56].* s with seconds above 10 mph$/);
});

test('the axis continues to the end of a compared run, for as long as that overlaps the main one', async () => {
  const app = renderApp({ panels: [{ kind: 'strip', signals: ['seconds'] }] });
  const main = await addLog(app, 'main', { startUs: 1e15, speedMps: 30 });
  const other = await addLog(app, 'other', { startUs: 2e15, speedMps: 30, mode: 'compare' });
  const getViewEndS = () => Math.round((main.view.getSpan().toUs - 1e15) / 1e6);
  await screen.findByRole('region', { name: 'Compared runs' });
  act(() => app.sessions.updateRun(other, { offsetUs: 20e6 }));
  await userEvent.click(screen.getByRole('button', { name: /^Whole log/ }));
  expect(getViewEndS()).toBe(50);
  act(() => main.view.placeCursor(1e15 + 45e6));
  await waitFor(() => expect(getLegend('strip')[1]).toEqual(['other · seconds', 25]));
  // The main run's last value must not look current after its end.
  expect(getPanel('strip').querySelector('.legend li').textContent).toContain('15 s old');

  act(() => app.sessions.updateRun(other, { alignment: 'clock' }));
  expect(getViewEndS()).toBe(30);
  act(() => app.sessions.updateRun(other, { alignment: 'start' }));
  act(() => main.view.pan(1));
  expect(getViewEndS()).toBe(50);
  act(() => app.sessions.close(other));
  expect(getViewEndS()).toBe(30);
});

test("a log's math channels are taken from the live car's sample budget once they are computed", async () => {
  const app = renderApp({ layout: { channels: [{ name: 'double', expression: '2 * seconds' }] } });
  await addLog(app, 'main', { startUs: 1e15, speedMps: 30 });
  app.liveSource.setSampleBudget = vi.fn();
  await addLog(app, 'other', { startUs: 2e15, speedMps: 30, mode: 'compare' });
  await waitFor(() => expect(app.liveSource.setSampleBudget).toHaveBeenLastCalledWith(20e6 - 2 * 4 * 301));
  const { layout } = app.workspace.getState();
  act(() => app.workspace.setState({ layout: { ...layout, channels: [] } }));
  await waitFor(() => expect(app.liveSource.setSampleBudget).toHaveBeenLastCalledWith(20e6 - 2 * 3 * 301));
});
