import { screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { captureDownloads, fillField, openDialog, renderApp } from '../support/render-app';

test('a display unit applies to the lap table, alarms and typed ranges, and not to rules or exports', async () => {
  const rule = { id: 'hot', name: 'Hot', severity: 'warning', kind: 'expression', expression: 'oil > 90' };
  const app = renderApp({
    signals: { oil: () => 100, lap: (timeS) => Math.floor((timeS + 21) / 6) },
    panels: [{ kind: 'laps', signals: [] }],
    layout: {
      alarms: [rule],
      laps: { source: { kind: 'counter', signal: 'lap' }, figures: [{ signal: 'oil', statistic: 'max' }] },
    },
  });
  const dialog = await openDialog(app, 'Signal styles');
  await fillField(dialog.getByLabelText('Name or wildcard'), 'oil');
  await fillField(dialog.getByLabelText('Unit'), 'degC');
  await userEvent.selectOptions(dialog.getByLabelText('Show temperature in'), '°F');
  await fillField(dialog.getByLabelText('Range minimum (°F)'), '32');
  await fillField(dialog.getByLabelText('Range maximum (°F)'), '140');
  await userEvent.click(dialog.getByRole('button', { name: 'Done' }));
  expect(app.getLayout()).toMatchObject({
    alarms: [rule],
    styles: [{ pattern: 'oil', unit: 'degC', displayUnits: ['°F'], range: { min: expect.closeTo(0, 14), max: 60 } }],
  });
  await screen.findByText(/peak 212(\.0)? °F/);
  await waitFor(() => expect(screen.getByRole('table').textContent).toMatch(/max, °F.*212/));

  const downloads = captureDownloads();
  await userEvent.click(await screen.findByRole('button', { name: 'Save as CSV' }));
  expect(await downloads[0].text()).toMatch(/oil max \[degC\].*,100,/s);
});
