import { act, screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test, vi } from 'vitest';
import { readLog } from '../../src/logs/read-log';
import { createColumns } from '../../src/series/columns';
import { captureDownloads, expectNoDialog, fillField, NOW_US, openDialog, renderApp } from '../support/render-app';
import '../../src/app/features/export/worker';

vi.mock('comlink', () => import('../support/in-process-comlink'));

const SIGNALS = { speed: (timeS) => Math.round((timeS + 20) * 10), rpm: () => 9_000 };

const getDownloadButton = () => screen.getByRole('button', { name: 'Download' });

async function downloadLines(): Promise<string[]> {
  const blobs = captureDownloads();
  await userEvent.click(getDownloadButton());
  await waitFor(() => expect(blobs).toHaveLength(1));
  return (await blobs[0].text()).trim().split('\n');
}

test('exports selected signals between the cursors, with one column per signal at a valid rate', async () => {
  const app = renderApp({ signals: SIGNALS, layout: { styles: [{ pattern: 'speed', unit: 'km/h' }] } });
  act(() => app.session.view.setState({ referenceUs: NOW_US - 10e6, cursorUs: NOW_US - 8e6 }));
  const dialog = await openDialog(app, 'Export as CSV or Parquet', 'Export');
  expect(dialog.getByLabelText('Span').value).toBe('cursors');
  await userEvent.selectOptions(dialog.getByLabelText('Signals'), dialog.getByRole('option', { name: /…$/ }));
  dialog.getByText('No samples to export');
  await userEvent.click(dialog.getByRole('checkbox', { name: 'speed' }));
  await userEvent.selectOptions(dialog.getByLabelText('Format'), 'One column per signal');
  await fillField(dialog.getByLabelText('Rate (Hz)'), '0');
  expect(getDownloadButton().disabled).toBe(true);
  await fillField(dialog.getByLabelText('Rate (Hz)'), '1');
  const [header, ...rows] = await downloadLines();
  expect(header).toContain('km/h');
  expect(rows).toEqual([`kestrel,${NOW_US - 10e6},100`, `kestrel,${NOW_US - 9e6},110`, `kestrel,${NOW_US - 8e6},120`]);
});

test("exports the page's signals with one row per sample, and closes", async () => {
  const app = renderApp({ signals: SIGNALS, panels: [{ kind: 'number', signals: ['rpm'] }] });
  const dialog = await openDialog(app, 'Export as CSV or Parquet', 'Export');
  dialog.getByText('402 samples of 2 signals');
  await userEvent.selectOptions(dialog.getByLabelText('Signals'), 'page');
  dialog.getByText('201 samples of 1 signal');
  const [header, ...rows] = await downloadLines();
  expect(header).toBe('vehicle,signal,timestamp_us,value');
  expect([rows.length, rows.at(-1)]).toEqual([201, `kestrel,rpm,${NOW_US},9000`]);
  await waitFor(expectNoDialog);
});

test("loads the server's other signals before it exports all of them", async () => {
  const app = renderApp({ signals: SIGNALS });
  const { telemetry, subscriptions } = app.session;
  const signals = ['speed', 'rpm', 'oil_temp'].map((name) => ({ name, value: 0, rateHz: 10, ageUs: 0 }));
  const dialog = await openDialog(app, 'Export as CSV or Parquet', 'Export');
  act(() => telemetry.setState({ catalogues: new Map([['kestrel', { signals, fetchedAtUs: NOW_US }]]) }));
  dialog.getByRole('option', { name: 'Those already loaded (2 of 3)' });
  dialog.getByText('Download first loads 1 signal from the server.');

  const requestedRanges = [];
  subscriptions.rangeRequests.subscribe((range) => requestedRanges.push(range));
  const download = downloadLines();
  await waitFor(() => expect(subscriptions.getPatterns()).toContain('oil_temp'));
  expect(requestedRanges).toEqual([{ fromUs: NOW_US - 20e6, toUs: NOW_US }]);
  expect(getDownloadButton().disabled).toBe(true);
  act(() => {
    const oilTemp = { name: 'oil_temp', columns: createColumns([NOW_US], [90]) };
    app.session.merge({ vehicle: 'kestrel', clock: { offsetUs: 0, segments: [] }, signals: [oilTemp] });
    const spans = [{ ...requestedRanges[0], kind: 'backfilled' }];
    telemetry.setState({
      coverage: subscriptions.getPatterns().map((pattern) => ({ vehicle: 'kestrel', pattern, spans })),
    });
  });
  expect(await download).toContain(`kestrel,oil_temp,${NOW_US},90`);
  await waitFor(() => expect(subscriptions.getPatterns()).not.toContain('oil_temp'));
});

const openExportDialog = (app) => openDialog(app, 'Export as CSV or Parquet', 'Export');

async function downloadBlob(buttonName: string): Promise<Blob> {
  const blobs = captureDownloads();
  await waitFor(() => expect(screen.getByRole('button', { name: buttonName }).disabled).toBe(false));
  await userEvent.click(screen.getByRole('button', { name: buttonName }));
  await waitFor(() => expect(blobs).toHaveLength(1));
  return blobs[0];
}

const readBlob = async (blob: Blob) => (await readLog([new Uint8Array(await blob.arrayBuffer())])).log;
const downloadRows = async (buttonName: string) => (await (await downloadBlob(buttonName)).text()).trim().split('\n');

test('exports the chosen car as Parquet with units and state names, and remembers the choices', async () => {
  const styles = [{ pattern: 'rpm', unit: '1/min', states: [[0, 'Off']] }];
  const app = renderApp({ query: 'vehicle=kestrel,merlin', signals: SIGNALS, layout: { styles } });
  const merlinSignals = [{ name: 'rpm', columns: createColumns([NOW_US], [1]) }];
  act(() => app.session.merge({ vehicle: 'merlin', clock: { offsetUs: 0, segments: [] }, signals: merlinSignals }));
  const dialog = await openExportDialog(app);
  await userEvent.click(dialog.getByRole('checkbox', { name: 'merlin' }));
  await userEvent.selectOptions(dialog.getByLabelText('Format'), 'Parquet');
  const log = await readBlob(await downloadBlob('Download'));
  expect(log).toMatchObject({
    format: 'parquet',
    vehicles: [{ id: 'kestrel', signals: [{ name: 'rpm', unit: '1/min', states: [[0, 'Off']] }, { name: 'speed' }] }],
  });
  await waitFor(expectNoDialog);
  const reopened = await openExportDialog(app);
  expect(reopened.getByLabelText('Format').value).toBe('parquet');
  expect(reopened.getByRole('checkbox', { name: 'merlin' }).checked).toBe(false);
});

const LAP_APP = {
  signals: { elapsed: () => 7, counter: (timeS) => Math.floor((timeS + 21) / 6) + 3 },
  layout: {
    laps: {
      source: { kind: 'counter', signal: 'counter' },
      minimumLapS: 1,
      figures: [{ signal: 'elapsed', statistic: 'max' }],
    },
  },
};

test('wide CSV with elapsed seconds and the lap number reads back with its signals and laps', async () => {
  const dialog = await openExportDialog(renderApp(LAP_APP));
  await waitFor(() => expect(dialog.getByRole('button', { name: 'Lap table as CSV' }).disabled).toBe(false));
  await userEvent.selectOptions(dialog.getByLabelText('Format'), 'wide');
  await userEvent.click(dialog.getByLabelText('Add elapsed seconds'));
  await userEvent.click(dialog.getByLabelText('Add the lap number'));
  const blob = await downloadBlob('Download');
  const [header, ...rows] = (await blob.text()).trim().split('\n');
  expect([header, rows[0], rows[99], rows[100]]).toEqual([
    'vehicle,timestamp_us,elapsed (2) [s],lap,counter,elapsed',
    `kestrel,${NOW_US - 20e6},0,3,3,7`,
    `kestrel,${NOW_US - 15.05e6},4.95,3,3,7`,
    `kestrel,${NOW_US - 15e6},5,4,4,7`,
  ]);
  const [vehicle] = (await readBlob(blob)).vehicles;
  expect(vehicle.signals.map(({ name }) => name).sort()).toEqual(['counter', 'elapsed', 'elapsed (2)', 'lap']);
  expect(vehicle.lapMarksUs).toEqual([-15e6, -9e6, -3e6].map((offsetUs) => NOW_US + offsetUs));
});

test("the lap table, the alarm log and markers are saved as CSV, in which users' text stays text", async () => {
  const alarms = [{ id: 'a', name: '=cmd()', severity: 'warning', kind: 'limit', signal: 'counter', below: 4 }];
  const app = renderApp({ ...LAP_APP, layout: { ...LAP_APP.layout, alarms } });
  act(() => app.session.view.setState({ markers: [{ id: 'm', atUs: NOW_US, note: '-2 clicks, "soft"' }] }));
  await openExportDialog(app);
  const timePattern = /\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:\d\d/g;
  const downloadTable = async (name: string) =>
    (await downloadRows(`${name} as CSV`)).map((row) =>
      row.replace(timePattern, (time) => `${Date.parse(time) / 1e3 - NOW_US / 1e6}s`),
    );
  expect(await downloadTable('Lap table')).toEqual([
    'vehicle,lap,start,time [s],to best [s],elapsed max,notes',
    'kestrel,3,-20s,,,7,',
    'kestrel,4,-15s,6,0,7,best',
    'kestrel,5,-9s,6,0,7,',
    'kestrel,6,-3s,,,7,unfinished',
  ]);
  expect((await downloadTable('Alarm log'))[1]).toBe("kestrel,'=cmd(),warning,counter,-20s,-15s,5,3,,");
  expect(await downloadTable('Markers')).toEqual(['marker,time,note', `M1,0s,"'-2 clicks, ""soft"""`]);
});
