import { screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { answerConfirmation, fillField, findDialog, openDialog, renderApp } from '../support/render-app';

const SIGNALS = { temp: () => 55, speed: () => 30 };
const RULE = { id: 'hot', name: 'Hot', severity: 'warning', kind: 'limit', signal: 'temp', above: 50 };

const isUnloadPrevented = () => !window.dispatchEvent(new Event('beforeunload', { cancelable: true }));

test('a duplicated rule gets a critical level, and unloading asks only until it is added', async () => {
  const app = renderApp({ signals: SIGNALS, layout: { alarms: [RULE] } });
  const dialog = await openDialog(app, 'Alarm rules');
  await userEvent.click(dialog.getByRole('button', { name: /^Hot/ }));
  expect(isUnloadPrevented()).toBe(false);
  await userEvent.click(dialog.getByRole('button', { name: 'Duplicate' }));
  await fillField(dialog.getByLabelText('Critical above'), '40');
  dialog.getByText('Critical above must be higher than 50.');
  expect(isUnloadPrevented()).toBe(true);
  await fillField(dialog.getByLabelText('Critical above'), '60');
  await userEvent.click(dialog.getByRole('button', { name: 'Add the rule' }));
  expect(app.getLayout().alarms).toEqual([
    RULE,
    { ...RULE, id: expect.not.stringMatching(/^hot$/), name: 'Hot copy', critical: { above: 60 } },
  ]);
  expect(isUnloadPrevented()).toBe(false);
});

test("a rule made from a panel has the chosen signal and the panel's limits", async () => {
  const limits = [{ value: 50, severity: 'warning' }, { value: 60 }, { value: 99, signal: 'speed' }];
  const app = renderApp({
    signals: SIGNALS,
    panels: [{ kind: 'number', signals: ['speed', 'temp'], settings: { limits } }],
  });
  await userEvent.click(await screen.findByRole('button', { name: 'Add an alarm rule' }));
  await userEvent.click(await screen.findByRole('menuitem', { name: 'Alarm on temp' }));
  await userEvent.click((await findDialog('Alarm rules')).getByRole('button', { name: 'Add the rule' }));
  expect(app.getLayout().alarms).toMatchObject([
    { signal: 'temp', severity: 'warning', above: 50, critical: { above: 60 } },
  ]);
});

test('renaming a channel rewrites its rule, and asks about a wildcard and then about logged alarms', async () => {
  const layout = { channels: [{ name: 'hot_a', expression: 'temp' }], alarms: [{ ...RULE, signal: 'hot_a' }] };
  const app = renderApp({ signals: SIGNALS, layout, panels: [{ kind: 'number', signals: ['hot_*'] }] });
  await waitFor(() =>
    expect(app.session.analysis.getState().results.get('kestrel').analysis.getAlarmEvents()).toHaveLength(1),
  );
  const dialog = await openDialog(app, 'Math channels');
  await userEvent.click(dialog.getByRole('button', { name: /^hot_a/ }));
  await fillField(dialog.getByLabelText('Name'), 'warm');
  await fillField(dialog.getByLabelText('Expression'), 'temp + 1');
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  expect(await answerConfirmation('Rename')).toMatch(/will lose the channel: 1 panel on the page/);
  await answerConfirmation('Change the channel');
  expect(app.getLayout()).toMatchObject({ channels: [{ name: 'warm' }], alarms: [{ signal: 'warm' }] });
});
