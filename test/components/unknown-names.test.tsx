import { act, screen, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { fillField, NOW_US, openDialog, renderApp } from '../support/render-app';

const signals = { ecu_speed: () => 80, tyre_fl_temp: () => 60, tyre_fr_temp: () => 61 };
const SUGGESTION = 'No known signal is named “ecu_sped”. Did you mean ecu_speed?';

function renderListedApp(options = {}) {
  const app = renderApp({ signals, ...options });
  const catalogue = {
    signals: Object.keys(signals).map((name) => ({ name, value: 0, rateHz: 10, ageUs: 0 })),
    fetchedAtUs: NOW_US,
  };
  act(() => app.session.telemetry.setState({ catalogues: new Map([['kestrel', catalogue]]) }));
  return app;
}

test('panels, the address and the alarm strip name a mistyped signal', async () => {
  renderListedApp({
    query: 'vehicle=kestrel&collect=tyre_{fl,fr}_temp',
    panels: [
      { kind: 'table', signals: ['tyre_fl_temp', 'ecu_sped'] },
      { kind: 'table', signals: ['sped*'] },
    ],
    layout: { alarms: [{ id: 'a', name: 'Fast', severity: 'warning', kind: 'limit', signal: 'ecu_sped', above: 1 }] },
  });
  await screen.findByText(SUGGESTION);
  await screen.findByText('No known signal matches “sped*”. Did you mean ecu_speed?');
  await screen.findByText(/^Check the address\. Braces are not wildcards/);
  await screen.findByText('Fast is not being checked: kestrel has no signal ecu_sped');
});

test('a channel with a mistyped name has a warning, and can be saved', async () => {
  const app = renderListedApp();
  const dialog = await openDialog(app, 'Math channels');
  await fillField(dialog.getByLabelText('Name'), 'twice');
  await fillField(dialog.getByLabelText('Expression'), 'ecu_sped * 2');
  dialog.getByText(SUGGESTION, { selector: '.warning' });
  await userEvent.keyboard('{Enter}');
  expect(app.getLayout().channels).toMatchObject([{ expression: 'ecu_sped * 2' }]);
  await within(dialog.getByRole('list', { name: 'The channels' })).findByText(SUGGESTION);
});

test.each(['Signal or wildcard', 'Only while'])("a rule's field “%s” warns of a mistyped name", async (label) => {
  const dialog = await openDialog(renderListedApp(), 'Alarm rules');
  await fillField(dialog.getByLabelText(label), 'ecu_sped');
  dialog.getByText(SUGGESTION, { selector: '.warning' });
});

test('the badge tells an unknown car from a silent one, and says what is lost', () => {
  const { session } = renderApp({ signals });
  const badge = screen.getByRole('status', { name: 'Connection' });
  const setStatus = (status, coverage = []) =>
    act(() =>
      session.telemetry.setState({
        coverage,
        connection: { ...status, vehicles: [{ vehicle: 'kestrel', ...status }], warnings: [] },
      }),
    );
  setStatus({ state: 'car-silent', detail: 'It has pw01.', unknownName: 'vehicle' });
  expect(badge.textContent).toBe('Unknown car It has pw01.');
  setStatus({ state: 'car-silent', detail: 'Check the id.', isVehicleUnconfirmed: true });
  expect(badge.textContent).toBe('No data yet Check the id.');
  const spans = [{ kind: 'lost', fromUs: NOW_US - 15e6, toUs: NOW_US - 3e6 }];
  setStatus({ state: 'live', detail: '' }, [{ vehicle: 'kestrel', pattern: '*', spans }]);
  expect(badge.textContent).toBe('Live 12 s of data lost');
});

test('the style editor names the rule that overrides a field, until the rules are reordered', async () => {
  const styles = [
    { pattern: 'tyre_*_temp', label: 'Tyre' },
    { pattern: '*_fl_*', label: 'Front left' },
  ];
  const app = renderApp({ signals, layout: { styles } });
  const dialog = await openDialog(app, 'Signal styles');
  await userEvent.click(dialog.getByRole('button', { name: 'tyre_*_temp' }));
  expect(dialog.getByRole('list', { name: 'Other rules that apply' }).textContent).toBe(
    'Label is overridden by *_fl_* for tyre_fl_temp',
  );
  await userEvent.click(dialog.getByRole('button', { name: 'Move the rule down' }));
  expect(app.getLayout().styles).toEqual(styles.toReversed());
  expect(dialog.queryByRole('list', { name: 'Other rules that apply' })).toBeNull();
});
